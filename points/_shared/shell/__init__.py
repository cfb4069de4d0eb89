"""Parse shell text into the commands that it would run. All points use this parser.

>>> [command.argv for command in parse("cd app && sudo rm -rf 'old logs'").commands]
[('cd', 'app'), ('rm', '-rf', 'old logs')]
"""

from functools import lru_cache

from jevk.points._shared.shell.script import Command, Script, Write

__all__ = ["Command", "Script", "Write", "parse"]

_CACHED_CHARACTERS = 20_000


def parse(text: str) -> Script:
    """The simple commands that the text would run, in order. It never raises, and runs nothing."""
    return _cached(text) if len(text) <= _CACHED_CHARACTERS else _read(text)


def _read(text: str) -> Script:
    from jevk.points._shared.shell.reader import read  # Loading the grammar is left until a command needs it.

    return read(text)


# A command is read when it is proposed, when its result arrives, and again when the turn ends.
_cached = lru_cache(maxsize=256)(_read)
