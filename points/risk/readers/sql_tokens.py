"""Split SQL into plain statements with sqlglot, which knows each dialect's comments and quotes.

Only its tokenizer is used. A parser gives up on the first unknown clause, and that would hide a statement.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

MAX_CHARACTERS = 100_000  # Without the rows of a dump. Tokenizing this much takes about 0.1 s.
_MAX_STATEMENT = 2_000  # Its start says what it does. Its end, where a WHERE stands, is kept too.
_MAX_NESTING = 3
_DUMPED_ROWS = re.compile(r"(?ims)^COPY [^\n]* FROM stdin;$.*?(^\\\.$|\Z)|^INSERT INTO [^\n]*\);$")
_CLIENT_COMMAND = re.compile(r"(?im)^[ \t;]*+([\\.][a-z!].*|go[ \t\r]*|delimiter .*)$")
_LOOKS_LIKE_MYSQL = re.compile(r"(?m)`|^\s*#|\\'\w")
# What may stand before a statement in a block of code.
_CONTROL = re.compile(
    r"^(?:.*\b(?:then|loop) |begin (?:try )?|else |if .*? )(?=(?:drop|truncate|delete|update) )"
)


def split(text: str, dialect: str, depth: int = 0) -> Iterator[str]:
    """Lower-case statements, with `''` for each string and `()` for each bracket.

    What runs inside one is given too: a `WITH` clause, a `DO` block, and the text after `EXECUTE`.
    """
    text = _CLIENT_COMMAND.sub(";", _DUMPED_ROWS.sub("", text))[:MAX_CHARACTERS]
    if dialect == "any":
        dialect = "mysql" if _LOOKS_LIKE_MYSQL.search(text) else "postgres"
    tokenizer = _tokenizer(dialect)(dialect)
    with suppress(TokenError):  # What stands before an unclosed quote still runs.
        tokenizer.tokenize(text)
    statement: list[Token] = []
    for token in [*tokenizer.tokens, Token(TokenType.SEMICOLON, ";")]:
        if token.token_type is not TokenType.SEMICOLON:
            statement.append(token)
        elif statement:
            yield from _flattened(statement, dialect, depth)
            statement = []


@cache
def _tokenizer(dialect: str) -> type[Tokenizer]:
    """By default the words after `DO` or `EXPLAIN` would become one string."""
    return type("AllWords", (Dialect.get_or_raise(dialect).tokenizer_class,), {"COMMANDS": set()})


def _flattened(tokens: Sequence[Token], dialect: str, depth: int) -> Iterator[str]:
    levels: list[list[str]] = [[]]
    runs_text = False
    for token in tokens:
        word, kind = token.text.lower(), token.token_type
        if kind.name.endswith("STRING"):
            if runs_text and depth < _MAX_NESTING:
                yield from split(
                    re.sub(r"%[IsL]", "_", token.text) + " _" * word.endswith(" "), dialect, depth + 1
                )
            levels[-1].append("''")
            runs_text = False
        elif kind is TokenType.L_PAREN:
            levels.append([])
        elif kind is TokenType.R_PAREN and len(levels) > 1:
            inner = levels.pop()
            if inner[:1] in (["delete"], ["update"]) and (levels[0][:1] == ["with"]):
                yield _joined(inner)
            constant = "".join(inner) in ("1=1", "true")
            levels[-1].append("true" if constant else "() analyze" if inner[:1] == ["analyze"] else "()")
        else:
            runs_text = (
                runs_text
                or word in ("execute", "exec", "sp_executesql")
                or (word == "do" and token is tokens[0])
            )
            levels[-1].append(word)
    words = levels[0]
    if words[:1] == ["with"]:  # The main statement follows the last clause.
        verbs = [
            at for at, word in enumerate(words) if word in ("select", "insert", "delete", "update", "merge")
        ]
        words = words[verbs[0] :] if verbs else words
    statement = _joined(words)
    procedural = depth or dialect == "tsql"
    yield _CONTROL.sub("", statement) if procedural else statement


def _joined(words: Sequence[str]) -> str:
    text = " ".join(words).replace(" . ", ".").replace(" ,", ",")
    text = re.sub(r"(?<=[#$]) (?=\w)|\[ | \]", "", text)
    return text if len(text) <= _MAX_STATEMENT else text[: _MAX_STATEMENT // 2] + text[-_MAX_STATEMENT // 2 :]
