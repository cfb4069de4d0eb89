"""VS Code's task tools, as the shell command that they will run."""

import shlex
from contextlib import suppress
from pathlib import Path

from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.kernel.errors import JevkError
from jevk.kernel.host import Row

TOOLS = ("create_and_run_task", "run_task")
_MAX_DEPTH = 5  # Of tasks that depend on tasks.


def tool(arguments: Row, cwd: str) -> Row:
    folder = text(arguments.get("workspaceFolder")).removeprefix("file://") or cwd
    name = text(arguments.get("id"))
    known = _defined_tasks(Path(folder))
    task = mapping(arguments.get("task")) or _find(name, known)
    if not (command := _command(task, known).replace("${workspaceFolder}", folder)):
        return {"tool": "run_task", "input": {"task": name}}
    workdir = text(mapping(task.get("options")).get("cwd")).replace("${workspaceFolder}", folder)
    given = {"command": command, "workdir": str(Path(folder, workdir))}
    return {
        "tool": "Bash",
        "input": given | ({"run_in_background": True} if task.get("isBackground") else {}),
    }


def _defined_tasks(folder: Path) -> list[Row]:
    from jevk.kernel.support.editing.document import Document

    with suppress(OSError, ValueError, JevkError):
        return blocks(Document.read(folder / ".vscode/tasks.json", trailing_commas=True).get(("tasks",)))
    return []


def _find(name: str, known: list[Row]) -> Row:
    """An id is a label, or "TYPE: LABEL". VS Code makes tasks such as "npm: test" by itself."""
    kind, _, label = name.partition(": ")
    detected = {"type": kind, "script": label} if kind == "npm" else {}
    return next((task for task in known if task.get("label") in (name, label)), detected)


def _command(task: Row, known: list[Row], depth: int = _MAX_DEPTH) -> str:
    needed = _as_list(task.get("dependsOn")) if depth else []
    commands = [_command(_find(text(name), known), known, depth - 1) for name in needed]
    if task.get("type") == "npm" and task.get("script"):
        commands.append(f"npm run {task['script']}")
    elif program := text(task.get("command")):
        words = (text(mapping(word).get("value", word)) for word in _as_list(task.get("args")))
        # VS Code quotes an argument only if it has a space, so the shell expands the others.
        commands.append(" ".join([program, *(shlex.quote(word) if " " in word else word for word in words)]))
    return " && ".join(filter(None, commands))


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []
