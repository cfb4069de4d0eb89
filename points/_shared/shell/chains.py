"""Regroup a statement into pipelines, as the shell would.

The grammar hangs a redirection on the whole of `a && b > f`, and makes `a && b > f | c` a pipe out of both.
So a statement is flattened into stages and operators, and grouped again here.
"""

from msgspec import Struct
from tree_sitter import Node

_GROUPINGS = ("list", "pipeline", "redirected_statement", "negated_command")
REDIRECTS = ("file_redirect", "herestring_redirect")
ARGUMENTS = {
    *("word", "number", "string", "raw_string", "ansi_c_string", "translated_string", "concatenation"),
    *("simple_expansion", "expansion", "arithmetic_expansion", "brace_expression"),
    *("command_substitution", "process_substitution"),
}


class Stage(Struct):
    node: Node | None  # None for a bare redirection.
    extras: list[Node] = []  # Its redirections.


class Pipeline(Struct):
    after: str = ""
    negated: bool = False
    stages: list[Stage] = []


def pipelines(statement: Node) -> list[Pipeline]:
    chain = [Pipeline()]
    waiting = [statement]  # A stack, as a chain of a thousand `&&` nests a thousand deep.
    piped = False
    while waiting:
        node = waiting.pop()
        kind, stages = node.type, chain[-1].stages
        if kind in _GROUPINGS:
            waiting += reversed(node.children)
        elif kind in ("&&", "||"):
            chain.append(Pipeline(after=kind))
        elif kind in ("|", "|&"):
            piped = True
        elif kind == "!":
            chain[-1].negated = True
        elif kind in REDIRECTS:
            if piped or not stages:
                stages.append(Stage(None))
            stages[-1].extras.append(node)
            piped = False
        elif node.is_named and kind != "comment":
            stages.append(Stage(node))
            piped = False
    return chain
