"""Turn the syntax of a word into the arguments that a program would get."""

import posixpath
import re
from collections.abc import Callable, Mapping

from tree_sitter import Node

from jevk.points._shared.shell.script import Command

MAX_WORD = 1_000_000  # Doubling a variable in a loop must not fill the memory.
_MAX_ALTERNATIVES = 64
_ESCAPE = re.compile(r"\\(?:\n|(.))")
_QUOTED_ESCAPE = re.compile(r'\\(?:\n|([$`"\\]))')
_BRACES = re.compile(r"(?<!\$)\{([^{},\s]*+(?:,[^{},\s]*+)++)\}")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?([-=?])([^{}]*))?\}")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = ("simple_expansion", "expansion")

# Reads the commands of a substitution, and gives its output where that can be known.
Substitute = Callable[[Node], str | None]


def source(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def expand(node: Node, variables: Mapping[str, str], substitute: Substitute) -> list[str]:
    """One argument, or several after brace expansion or the splitting of an unquoted variable."""
    word = join(node, variables, substitute)
    if node.type in _EXPANSIONS and "$" not in word:
        return word.split()
    if node.type != "concatenation" or "{" not in word or len(word) > 4096:
        return [word]
    words = [word]
    while len(words) < _MAX_ALTERNATIVES and (braces := _BRACES.search(words[0])):
        first = words.pop(0)
        options = braces[1].split(",")[:_MAX_ALTERNATIVES]
        words += [first[: braces.start()] + option + first[braces.end() :] for option in options]
    return words


def join(node: Node, variables: Mapping[str, str], substitute: Substitute) -> str:
    kind, text = node.type, source(node)
    if kind == "word":
        return _ESCAPE.sub(r"\1", text) if "\\" in text else text
    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return _controls(text[2:-1])
    if kind in _SUBSTITUTIONS:
        output = substitute(node)
        return text if output is None else output
    if kind in _EXPANSIONS and "$(" not in text and (variable := _VARIABLE.fullmatch(text)):
        return _value(variable, variables)
    # Anything else is its own text, with the parts that expand put in their places.
    raw, parts, done, size = node.text or b"", [], 0, 0
    for child in node.named_children:
        if child.type != "string_content" and size < MAX_WORD:
            parts.append(_between(raw[done : child.start_byte - node.start_byte]))
            parts.append(join(child, variables, substitute))
            done, size = child.end_byte - node.start_byte, size + len(parts[-1])
    word = "".join([*parts, _between(raw[done:])])
    return (word[1:-1] if kind in ("string", "array") else word)[:MAX_WORD]


def fill(text: str, variables: Mapping[str, str]) -> str:
    """Text with the variables that are known put in."""
    return _VARIABLE.sub(lambda variable: _value(variable, variables), text)


def _value(variable: re.Match[str], variables: Mapping[str, str]) -> str:
    value = variables.get(variable[1] or variable[2])
    if variable[3] in ("-", "="):
        return value or variable[4]
    return variable[0] if value is None or (variable[3] and not value) else value


def printed(command: Command) -> str | None:
    """What a command prints, where its words alone tell."""
    args = command.args
    if command.program == "echo":
        return _controls(" ".join(args[1:] if args and re.fullmatch(r"-[neE]+", args[0]) else args))
    if command.program == "printf" and args:
        return _controls("\n".join(args[1:]) if re.fullmatch(r"%s(\\[n0])?", args[0]) else " ".join(args))
    if command.program == "tee" or (command.program == "cat" and args in ((), ("-",))):
        return command.stdin.rstrip("\n") or None
    if args and (command.program == "which" or command.line.startswith("command -v ")):
        return args[-1]
    if command.program == "dirname" and len(args) == 1 and args[0].startswith("/"):
        return posixpath.dirname(args[0])
    # Stand-ins: the name is unknown, but the place is not.
    return {"pwd": "$PWD", "mktemp": "/tmp/tmp.XXXXXX"}.get(command.program)


def _between(raw: bytes) -> str:
    text = raw.decode("utf-8", "replace")
    return _QUOTED_ESCAPE.sub(r"\1", text) if "\\" in text else text


def _controls(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
