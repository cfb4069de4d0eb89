"""The embedded judge on each tool's labelled set, and on any others.

    python -m tests.benchmarks.embedded [FOLDER]

FOLDER is what tests/training/embedded/real_sets.py wrote. The embedded model must be pulled.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.replay import evaluation
from jevk.hosts.replay.tool_exam import ToolExam, bundled_set

TOOLS = ("ask", "classify", "decide", "find", "rerank", "findings", "recipe")


def report(kernel, tool, path):
    point = kernel.plugins.points.find(tool)
    exam = ToolExam(point)
    groups = defaultdict(list)
    for name, case in evaluation.read_cases(kernel, exam, [path]):
        groups[tool].append((name, case))
        if part := getattr(case.subject, "recipe_id", ""):
            groups[f"  {part}"].append((name, case))
    for title, cases in groups.items():
        score = evaluation.score(exam, evaluation.contestants(kernel, point, exam)["embedded"], cases, 0)
        counts = (
            f"{name} {round(each.mean * each.cases)}/{each.cases}" for name, each in score.measures.items()
        )
        print(f"{title}: {', '.join(counts)}")


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["JEVK_HOME"] = home
        for tool in (f"judge.{name}" for name in TOOLS):
            paths = [Path(folder, f"{tool}.jsonl") for folder in sys.argv[1:]] or [bundled_set(tool)]
            for path in filter(Path.is_file, paths):
                report(open_kernel(), tool, path)
