"""Find the shell text behind a make target, a just recipe, or a script of package.json or composer.json."""

import json
import re
import shlex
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
    seen: set[str] = set()

    def visit(name: str) -> Iterator[Task]:
        if name in seen or name not in rules or len(seen) == MAX_TARGETS:
            return
        seen.add(name)
        for needed in _expand(" ".join(rules[name].needs), variables).split():
            yield from visit(needed)
        lines = [_expand(line.lstrip("@-+ \t"), variables | {"@": name}) for line in rules[name].lines]
        # Each line has a shell of its own, so a `cd` ends with its line.
        body = "\n".join(f"( {line}\n)" if "cd " in line else line for line in lines)
        if body:
            yield Task(f"the {command.program} target {name}", body, directory, overrides)

    for goal in goals:
        yield from visit(goal)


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
