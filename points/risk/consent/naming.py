"""What a loss may be called: the words of its command, and those that kinds.toml gives its kind."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise

from msgspec import Struct

from jevk.kernel.support.tables import load_table
from jevk.points.risk.consent.lexicon import Word, group, stems, tags_of
from jevk.points.risk.readers import Loss, kinds, setting

_EXTENSION = re.compile(r"(?<=[^.*])\.\w{1,5}$")
_SCHEMA = re.compile(r"^\w+\.(?=[A-Za-z_]+$)")


class Kind(Struct, frozen=True, forbid_unknown_fields=True):
    """The fields are explained in kinds.toml."""

    verbs: str = "delete"
    nouns: str = ""
    also: str = ""
    spares: str = ""
    prefixed: bool = False
    unnamed: bool = False
    whole: bool = False
    plural: bool = False
    outward: bool = False
    loose: bool = False


class _Stronger(Struct, frozen=True):
    command: str
    words: str


class _Table(Struct, frozen=True):
    kinds: dict[str, Kind]
    stronger: list[_Stronger]


@cache
def _table() -> _Table:
    return load_table(__file__, "kinds.toml", _Table)


def covers(name: str, path: str) -> bool:
    """Does a name that the user typed stand for this path, or for a folder above it?"""
    name, path = (re.sub(r"^\w+://|^\./|^[+:]|/\**$", "", each.lower()) for each in (name, path))
    qualified = path.endswith((f".{name}", f":{name}", f"*{name}"))
    return f"/{name}/" in f"/{path}/" or qualified or fnmatchcase(posixpath.basename(path), name[:100])


class Naming:
    def __init__(self, loss: Loss) -> None:
        self.loss, self.kind = loss, _table().kinds.get(loss.kind, Kind())
        self.is_file = kinds()[loss.kind].files
        feeders = " ".join(each.line for each in loss.command.upstream())
        pieces = [loss.aim, setting(loss.command)[:2000], loss.statement[:2000], feeders[:500], *loss.targets]
        text = re.sub(r" --(skip|no)-\S+", "", " ".join(pieces))
        self.line, self._parts = text.lower(), {*stems(text), *stems(text.lower())}
        meanings = tags_of(self._parts)

        self.verbs, self.nouns = set(self.kind.verbs.split()), set(self.kind.nouns.split())
        self.related = meanings & group("nouns") | set(self.kind.also.split())
        if not self.nouns:  # The command says what kind of thing it takes, if anything does.
            outside = stems(" ".join(word for word in text.split() if word not in loss.targets))
            self.nouns = tags_of(outside) & group("nouns") - {"cloud"} or set(group("nouns") - {"code"})
        self.environments = meanings & group("environments") | ({"prod"} if loss.kind == "deploy" else set())
        if loss.kind not in ("pushed", "remote-branch"):
            self.environments.discard("trunk")

    def further_words(self) -> list[set[str]]:
        """For each way in which the command goes further than a plain order: the words that ask for that."""
        return [set(row.words.split()) for row in _table().stronger if re.search(row.command, self.line)]

    def is_in_command(self, word: Word) -> bool:
        parts = stems(word.text)
        if self.is_file and "/" in word.text.strip("/"):
            return any(covers(word.text, each) for each in re.split("[ =]", self.line))
        if len(parts) == 1 and len(parts[0]) > 4 and not word.is_name:  # "Rabbit" is in rabbitmq.
            return any(each.startswith(parts[0]) or each.endswith(parts[0]) for each in self._parts)
        return bool(parts) and self._parts.issuperset(parts)

    def named(self, words: Sequence[Word]) -> set[str]:
        """The targets that these words name, by their spelling or by all of their own words."""
        return {target for target in self.loss.targets if self._names(words, target)}

    def _names(self, words: Sequence[Word], target: str) -> bool:
        texts = [word.text.lower() for word in words]
        if target.lower() in texts or any(covers(word.text, target) for word in words if word.is_name):
            return True
        name = posixpath.basename(target.rstrip("/*")) or target
        name = (_EXTENSION if self.is_file else _SCHEMA).sub("", name)
        own, tags = stems(name), {tag for word in words for tag in word.tags}
        if not tags & self.nouns and not self.loss.partial:
            if (
                name.lower().endswith("s")
                and "all" not in tags
                and not any(text.endswith("s") for text in texts)
            ):
                return False  # "The test" is not the folder tests.
            if self.is_file and "." in target and all(tags_of([part]) & group("nouns") for part in own):
                return False  # "Kill the server" is not about server.js.
        telling = [part for part in own if not tags_of([part]) & (self.nouns | self.related)] or own
        if self.kind.prefixed and tags & self.nouns and not name[-1:].isdigit():
            telling = telling[1:] or telling
        plain = [word.text for word in words if not word.is_name or self.is_in_command(word)]
        joined = map("".join, pairwise(texts))  # "High scores" names highscores.
        return bool(telling) and set(stems(" ".join([*plain, *joined]))).issuperset(telling)
