"""Parse shell text into the commands that it would run. All points use this parser.

>>> [command.argv for command in parse("cd app && sudo rm -rf 'old logs'").commands]
[('cd', 'app'), ('rm', '-rf', 'old logs')]
"""

from functools import lru_cache

from jevk.points._shared.shell.script import Command, Dialect, Script, Write

__all__ = ["Command", "Dialect", "Script", "Write", "parse"]

_CACHED_CHARACTERS = 20_000


def parse(
    text: str,
    dialect: Dialect = "sh",
    context: Command | None = None,
    arguments: tuple[str, ...] | None = None,
) -> Script:
    """The simple commands that the text would run, in order. It never raises, and runs nothing.

    For a script file, `context` gives the directory and variables, and `arguments` starts with `$0`.
    """
    if context is None and arguments is None and len(text) <= _CACHED_CHARACTERS:
        return _cached(text, dialect)
    return _read(text, dialect, context, arguments)


def _read(
    text: str, dialect: Dialect, context: Command | None = None, arguments: tuple[str, ...] | None = None
) -> Script:
    from jevk.points._shared.shell.reader import read  # Loading the grammar is left until a command needs it.

    return read(text, dialect, context or Command(), arguments)


# A command is read when it is proposed, when its result arrives, and again when the turn ends.
_cached = lru_cache(maxsize=256)(_read)
