"""Work out which branches of a script file run, from the arguments that it was given."""

import re
from fnmatch import fnmatchcase

from tree_sitter import Node

from jevk.points._shared.shell import words
from jevk.points._shared.shell.chains import Pipeline
from jevk.points._shared.shell.state import Shell
from jevk.points._shared.shell.words import source

_TEST = re.compile(r"\[\[? +(?:(-[nz]) +)?(\S+)(?: +(==?|!=) +(\S+))? +\]\]?")


def chosen_cases(node: Node, value: str) -> list[Node]:
    """The first item that fits, or all of them when the value is not known."""
    items = [child for child in node.named_children if child.type == "case_item"]
    if "$" in value:
        return items
    for item in items:
        if any(
            fnmatchcase(value, source(each).strip("\"'")) for each in item.children_by_field_name("value")
        ):
            return [item]
    return []


def _holds(test: Node | None, shell: Shell) -> bool | None:
    """The result of a plain comparison of known words. None for anything else."""
    match = _TEST.fullmatch(source(test)) if test else None
    if not match:
        return None
    left, right = (words.fill((text or "").strip("\"'"), shell.variables) for text in (match[2], match[4]))
    if re.search(r"[$*`]", left + right):
        return None
    return (left == right) == (match[3] != "!=") if match[3] else bool(left) == (match[1] != "-z")


def chosen_branches(nodes: list[Node], shell: Shell) -> tuple[list[Node], bool]:
    """The parts of an `if` that may run, and whether they surely do."""
    others = [node for node in nodes if node.type in ("elif_clause", "else_clause")]
    holds = _holds(nodes[1], shell) if len(nodes) > 3 and nodes[2].type in (";", "then") else None
    if holds is not False:
        return [node for node in nodes if not (holds and node in others)], bool(holds)
    if others and others[0].type == "elif_clause":
        return chosen_branches([*others[0].children, *others[1:]], shell)
    return [child for node in others for child in node.children], True


def chosen_pipelines(chain: list[Pipeline], shell: Shell) -> list[Pipeline]:
    """`[ "$1" = --reset ] && dropdb` is an `if` too."""
    holds = _holds(chain[0].stages[0].node, shell) if len(chain) == 2 and chain[0].stages else None
    if holds is None:
        return chain
    runs = holds == (chain[1].after == "&&")
    shell.ended = runs and any(ends(stage.node) for stage in chain[1].stages)
    return chain if runs else []


def ends(node: Node | None) -> bool:
    return bool(node and re.fullmatch(r"(?s)(\{.*[;\n]\s*)?exit( \d+)?[;\s}]*", source(node)))
