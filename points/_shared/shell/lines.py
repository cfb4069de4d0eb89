"""Fix line ends and take out heredocs before parsing.

tree-sitter-bash ends a heredoc at any line that starts like its delimiter, loses what follows a heredoc's
opening, and joins the line after a pipeline of three to its last command. Any of these hides a command, or
makes one out of data. So heredocs are lifted out here, and such lines get a semicolon.
"""

import re

from msgspec import Struct

from jevk.points._shared.shell.script import Limit

HEREDOC = "/dev/heredoc/"  # With its number, the file that a command is made to read in a heredoc's place.
_MAX_PARTS = 50_000

_IN_CODE = re.compile(
    r"""\\.|\$'(?:\\.|[^\\'])*+'|'[^']*+'|\$?\(\([^()\n]*+\)\)|(?<![^\s;&|(])\#[^\n]*+|<<<|\|\||["()|\n]"""
    r"""|<<(?P<tabs>-?)[ \t]*+(?P<delimiter>(?:'[^'\n]*+'|"[^"\n]*+"|[^\s;&|<>()'"`])++)""",
    re.DOTALL,
)
_IN_QUOTES = re.compile(r'\\.|\$\(|"', re.DOTALL)
_UNFINISHED = re.compile(r"(?:[|&;({]|(?<![^\s;])(?:do|then|else|in))$")


class Heredoc(Struct, frozen=True):
    text: str
    expands: bool


def prepare(text: str, heredocs: list[Heredoc]) -> str:
    """The text for the grammar. Its heredocs are added to the list."""
    text = text.replace("\r\n", "\n") + "\n"
    parts: list[str] = []
    within: list[str] = []  # The quotes and brackets that are open.
    opened: list[re.Match[str]] = []
    at = pipes = 0
    while token := (_IN_QUOTES if within[-1:] == ['"'] else _IN_CODE).search(text, at):
        if len(parts) > _MAX_PARTS:
            raise Limit("it has too many words and lines outside heredocs")
        word = token[0]
        if before := text[at : token.start()]:
            parts.append(before)
        at = token.end()
        if word == '"' and within[-1:] == ['"']:
            within.pop()
        elif word in ('"', "(", "$("):
            within.append(word)
        elif word == ")":
            pipes *= bool(within)  # Those of a `case` pattern are no pipes.
            del within[-1:]
        elif word == "|":
            pipes += 1
        elif word.startswith("#"):
            continue
        elif token.lastgroup:
            word = f"< {HEREDOC}{len(heredocs) + len(opened)}"
            opened.append(token)
        elif word == "\n":
            for opening in opened:
                at = _lift(text, at, opening, heredocs)
            opened.clear()
            last = "".join(parts[-2:]).rstrip(" \t")[-8:]
            if last and not last.endswith("\n") and not _UNFINISHED.search(last):
                word = " ;\n" if pipes > 1 or text.startswith("\\", at) else word
                pipes = 0
        parts.append(word)
    heredocs += [Heredoc("", False)] * len(opened)
    return "".join([*parts, text[at:]])


def _lift(text: str, start: int, opening: re.Match[str], heredocs: list[Heredoc]) -> int:
    """Take one body, and give the position after its last line."""
    delimiter = re.sub(r"""['"\\]""", "", opening["delimiter"])
    indent = r"\t*+" if opening["tabs"] else ""
    end = re.compile(rf"^{indent}{re.escape(delimiter)}(?:\n|(?=\)))", re.MULTILINE).search(text, start)
    heredocs.append(Heredoc(text[start : end.start() if end else None], delimiter == opening["delimiter"]))
    return end.end() if end else len(text)
