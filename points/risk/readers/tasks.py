"""Find the shell text behind a make target, a just recipe, a task runner's task, or a package's script."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from jevk.points._shared.shell import Command
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points._shared.shell.script import locate
from jevk.points.risk.readers.paths import Tree

MAX_TARGETS = 50
_MAKE_VALUED = ("-C", "-f", "-I", "-o", "-W", "--directory", "--file", "--justfile")
_ASSIGNMENT = re.compile(r"(?:export |override )?(\w+)\s*+([:?+!]*)=\s*(.*)")
_RULE = re.compile(r"@?([^\s:#][^:#]*+)::?(?!=)([^;#]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$\$|\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}|\$(@)")
# For each runner: the words that may come before a task's name, its files, and the keys of its tasks.
_TASK_TABLES = {
    "deno": (("task",), ("deno.json",), ("tasks",)),
    "mise": (("run", "r"), ("mise.toml", ".mise.toml"), ("tasks",)),
    "poe": ((), ("pyproject.toml",), ("tool", "poe", "tasks")),
}
_TASKFILES = ("Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml")
_TASK_IDLE = ("-n", "--dry", "-l", "--list", "-a", "--list-all", "--summary", "--status")
_TASK_VARIABLE = re.compile(r"\{\{ *\.(\w+) *\}\}")
_MAX_TASKFILE = 50_000  # Characters. YAML is slow to read.
_OWN_COMMANDS = (
    "install",
    "i",
    "add",
    "remove",
    "publish",
    "update",
    "ci",
    "why",
    "list",
    "ls",
    "audit",
    "init",
)


class Task(Struct, frozen=True):
    name: str
    text: str
    directory: str
    variables: dict[str, str] = {}


class _Rule(Struct):
    needs: list[str] = []
    lines: list[str] = []
    parameters: list[str] = []  # Of a just recipe.


def run_by(command: Command, tree: Tree) -> Iterator[Task]:
    if command.program in ("make", "just"):
        yield from _targets(command, tree)
    elif command.program in _TASK_TABLES:
        yield from _table_tasks(command, tree)
    elif command.program == "task":
        yield from _taskfile_tasks(command, tree)
    elif command.program in ("npm", "pnpm", "yarn", "bun", "composer", "run-s", "run-p", "npm-run-all"):
        yield from _package_scripts(without_globals(command), tree)


def _package_scripts(command: Command, tree: Tree) -> Iterator[Task]:
    words = operands_of(command.args, ("-w", "-F", "--workspace", "--filter"))
    explicit = words[:1] in (["run"], ["run-script"])
    words = words[explicit:]
    if not words or not flags_of(command.args).isdisjoint(("-w", "-F", "--workspace", "--filter")):
        return  # The script of another package, whose folder is not known.
    if not explicit and (words[0] in _OWN_COMMANDS or command.line.startswith(("bun test", "bun build"))):
        return
    file = "composer.json" if command.program == "composer" else "package.json"
    for directory in (command.path(up) for up in (".", "..", "../..")):
        if text := tree.open(tree.relative(locate(directory, file))):
            break
    scripts = _scripts(text)
    passed = command.args[command.args.index(words[0]) + 1 :]
    extra = shlex.join(word for word in passed if word != "--")
    for name in words if command.program.startswith(("run-", "npm-")) else words[:1]:
        for key, suffix in (
            ((f"pre{name}", ""), (name, extra), (f"post{name}", "")) if name in scripts else ()
        ):
            if key in scripts:
                yield Task(f"the script {key} in {file}", f"{scripts[key]} {suffix}", directory)


@lru_cache(maxsize=16)
def _scripts(text: str) -> dict[str, str]:
    try:
        scripts = json.loads(text)["scripts"].items()
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}
    lines = {
        name: "\n".join(map(str, line)) if isinstance(line, list) else str(line) for name, line in scripts
    }
    return {
        name: re.sub(r"(?m)^@(?!php )", "composer ", line).replace("@php ", "php ")
        for name, line in lines.items()
    }


def _table_tasks(command: Command, tree: Tree) -> Iterator[Task]:
    verbs, files, keys = _TASK_TABLES[command.program]
    words = operands_of(command.args)
    goals = words[1:2] if words and words[0] in verbs else words[:1]
    builtin = command.program == "deno" and words[:1] != ["task"]  # `deno test` is not the task `test`.
    if not goals or builtin or not flags_of(command.args).isdisjoint(("-n", "--dry-run")):
        return
    for file in files:
        rules = _task_table(tree.open(tree.locate(command, file)), file, keys)
        for name in _in_order(goals, rules, {}):
            yield Task(f"the task {name} in {file}", _in_own_shells(rules[name].lines), command.path("."))


@lru_cache(maxsize=16)
def _task_table(text: str, file: str, keys: tuple[str, ...]) -> dict[str, _Rule]:
    try:
        table = json.loads(text) if file.endswith(".json") else tomllib.loads(text)
        for key in keys:
            table = table[key]
        tasks = table.items()
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}

    def values(task: object, *names: str) -> list[str]:
        found = [task.get(name) for name in names] if isinstance(task, dict) else [task]
        return [text for each in found for text in _texts(_as_list(each), "cmd")]

    return {
        name: _Rule(
            values(task, "depends", "dependencies", "deps") if isinstance(task, dict) else [],
            values(task, "run", "command", "cmd", "shell"),
        )
        for name, task in tasks
    }


def _taskfile_tasks(command: Command, tree: Tree) -> Iterator[Task]:
    if not flags_of(command.args).isdisjoint(_TASK_IDLE):
        return
    options = dict(pairwise(command.args))
    directory = command.path(options.get("-d") or options.get("--dir") or ".")
    given = options.get("-t") or options.get("--taskfile")
    texts = (tree.open(tree.relative(locate(directory, name))) for name in ([given] if given else _TASKFILES))
    rules, defaults = _taskfile(next(filter(None, texts), ""))
    words = operands_of(command.args, ("-d", "--dir", "-t", "--taskfile"))
    overrides = dict(word.partition("=")[::2] for word in words if "=" in word)
    goals = [word for word in words if "=" not in word] or ["default"]
    for name in _in_order(goals, rules, {}):
        text = _TASK_VARIABLE.sub(
            lambda match: (defaults | overrides).get(match[1], f"${{{match[1]}}}")[:1000],
            _in_own_shells(rules[name].lines)[:20_000],
        )
        yield Task(f"the task {name}", text, directory)


@lru_cache(maxsize=16)
def _taskfile(text: str) -> tuple[dict[str, _Rule], dict[str, str]]:
    """Its tasks and variables. A task is one command, a list of them, or a map with `cmds` and `deps`."""
    from ruamel.yaml import YAML

    try:
        data = YAML(typ="base").load(text[:_MAX_TASKFILE])  # Every scalar is text, and no tag is followed.
        tasks, variables = data["tasks"].items(), data.get("vars", {}).items()
    except Exception:  # Bad YAML raises many kinds of error. Task itself will refuse the file.
        return {}, {}
    rules = {}
    for name, task in tasks:
        fields = task if isinstance(task, dict) else {"cmds": task}
        steps = _as_list(fields.get("cmds") or fields.get("cmd"))
        needs = _texts(_as_list(fields.get("deps")), "task")
        needs += _texts([step for step in steps if isinstance(step, dict)], "task")
        rules[name] = _Rule(needs, _texts(steps, "cmd"))
    return rules, {name: value for name, value in variables if isinstance(value, str)}


def _as_list(value: object) -> list[object]:
    return value[:MAX_TARGETS] if isinstance(value, list) else [value]


def _texts(items: list[object], key: str) -> list[str]:
    """Each item is a text, or a map that holds one under the key."""
    values = (item.get(key) if isinstance(item, dict) else item for item in items)
    return [value[:20_000] for value in values if isinstance(value, str)]


def _targets(command: Command, tree: Tree) -> Iterator[Task]:
    just = command.program == "just"
    if not flags_of(command.args).isdisjoint(("-n", "-q", "--just-print", "--recon", "--list", "--show")):
        return
    options = dict(pairwise(command.args)) | dict(
        word.partition("=")[::2] for word in command.args if "=" in word
    )
    directory = command.path(options.get("-C") or options.get("--directory") or ".")
    given = options.get("-f") or options.get("--file") or options.get("--justfile")
    usual = ("justfile", "Justfile", ".justfile") if just else ("GNUmakefile", "Makefile", "makefile")

    def text_of(name: str) -> str:
        return tree.open(tree.relative(locate(directory, name)))

    text = next(filter(None, map(text_of, [given] if given else usual)), "")
    text = re.sub(r"(?m)^-?include +(\S+) *$", lambda match: text_of(match[1]), text)
    rules, defaults = _makefile(text, just)
    words = [word for word in operands_of(command.args, _MAKE_VALUED) if not word.isdecimal()]
    overrides = dict(word.partition("=")[::2] for word in words if "=" in word)
    goals = [word for word in words if "=" not in word] or [name for name in rules if name[0] != "."][:1]
    variables = {"MAKE": "make", "CURDIR": ".", "RM": "rm -f"} | defaults | command.assignments | overrides
    if just and goals and goals[0] in rules:
        variables |= dict(zip(rules[goals[0]].parameters, goals[1:], strict=False))
    for name in _in_order(goals, rules, variables):
        lines = [_expand(line.lstrip("@-+ \t"), variables | {"@": name}) for line in rules[name].lines]
        if body := _in_own_shells(lines):
            yield Task(f"the {command.program} target {name}", body, directory, overrides)


def _in_order(goals: list[str], rules: dict[str, _Rule], variables: dict[str, str]) -> Iterator[str]:
    """Each goal once, after those that it needs."""
    seen: set[str] = set()

    def visit(names: list[str]) -> Iterator[str]:
        for name in names:
            if name not in seen and name in rules and len(seen) < MAX_TARGETS:
                seen.add(name)
                yield from visit(_expand(" ".join(rules[name].needs), variables).split())
                yield name

    return visit(goals)


def _in_own_shells(lines: list[str]) -> str:
    """Each line has a shell of its own, so a `cd` ends with its line."""
    return "\n".join(f"( {line}\n)" if "cd " in line else line for line in lines)


@lru_cache(maxsize=16)
def _makefile(text: str, just: bool) -> tuple[dict[str, _Rule], dict[str, str]]:
    """Its rules and variables. Both sides of a conditional are read, and a variable keeps its first value."""
    rules: dict[str, _Rule] = {}
    variables: dict[str, str] = {}
    current: list[_Rule] = []
    for line in re.sub(r"\\\r?\n\s*", " ", text).splitlines():
        if line.startswith(("\t", " ") if just else "\t"):
            for rule in current:
                rule.lines.append(line)
        elif assignment := _ASSIGNMENT.match(line.strip()):
            value = assignment[3].partition(" #")[0].strip()
            variables.setdefault(assignment[1], value.strip("\"'") if just else value)
        elif (head := _RULE.match(line)) and (names := head[1].split()):
            current = [rules.setdefault(name, _Rule()) for name in (names[:1] if just else names)]
            for rule in current:
                rule.needs += [] if "=" in head[2] else head[2].split()
                rule.lines += [head[3]] if head[3] else []
                rule.parameters = [name.partition("=")[0].lstrip("*+$") for name in names[1:]]
    return rules, variables


def _expand(text: str, variables: dict[str, str]) -> str:
    """A variable that is not set here comes from the environment, so it is left for the shell."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2] or match[3]
        return variables.get(name, f"\0{{{name}}}")[:1000] if name else "\0"

    for _ in range(4):
        text = _REFERENCE.sub(value, text[:20_000])
    return text.replace("\0", "$").replace("$(shell ", "$(")
