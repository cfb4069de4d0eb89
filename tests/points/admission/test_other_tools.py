import json
import pydoc

import pytest

from jevk.kernel.events import ToolResult
from tests.points.admission.outputs import RED, thin
from tests.scripted import Rig


@pytest.mark.parametrize("tool", ["mcp__ci__job_log", "WebFetch", "Agent", "TaskOutput", "PowerShell"])
def test_a_log_is_thinned_whichever_tool_brings_it(tool):
    [view] = Rig(mode="active").send(ToolResult(tool=tool, input={"id": "7"}, output=RED))
    assert "E       assert 2374 == 2375" in view.text and len(view.text) < len(RED) / 10


def test_a_report_that_quotes_a_traceback_is_not_read_as_a_failed_run():
    prose = pydoc.render_doc(json).split("\n")
    report = "\n".join([*prose[:60], "Traceback (most recent call last):", "KeyError: 'sku'", *prose[60:200]])
    assert thin(report, tool="Agent", command="Explore", exit_code=0).text == report


def test_a_page_loses_its_repetition_and_keeps_what_was_asked():
    rows = [f"| 2026-03-{day % 28 + 1:02} | release 4.{day} | routine maintenance |" for day in range(300)]
    rows[140] = "| 2026-03-09 | release 4.140 | drops support for Postgres 12 |"
    view = thin("\n".join(rows), tool="WebFetch", command="https://example.com/log Postgres", exit_code=0)
    assert view.gaps and rows[140] in view.text
