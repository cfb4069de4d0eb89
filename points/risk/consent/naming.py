"""Do some words name a target? "The old notes" name docs/old-notes, and src/old.py does not name src."""

import posixpath
import re
from collections.abc import Set
from fnmatch import fnmatchcase
from itertools import pairwise

from jevk.points.risk.consent.vocabulary import heads, stems, word_list

# A file, path or identifier, as against a plain word. Hyphens alone do not tell, and are split.
_NAME = re.compile(r"(?<![\w./*~@:-])(?=[\w@:-]*+(?:[./*~][\w*]|/)|[\w-]*_|[a-z]+[-:][\w:-]*\d)[\w./*~@:-]+")
_EXTENSION = re.compile(r"(?<=[^.*])\.\w{1,5}$")


def names_in(text: str) -> list[str]:
    return [posixpath.normpath(name.rstrip(".:")) for name in _NAME.findall(text)]


def words_in(text: str) -> list[str]:
    """The plain words that say something."""
    return [
        word for word in stems(_NAME.sub(" ", text)) if word not in word_list("filler", "pronouns", "totals")
    ]


def is_inside(path: str, name: str) -> bool:
    """Is the path the thing that has this name, or does it lie below it?"""
    name = re.sub(r"^\w+:/+|/\*$", "", name)
    qualified = path.endswith((f".{name}", f":{name}", f"*{name}"))
    return f"/{name}/" in f"/{path}/" or qualified or fnmatchcase(posixpath.basename(path), name[:100])


class Target:
    def __init__(self, text: str, is_file: bool, exact: bool = False) -> None:
        self.path = re.sub(r"^\w+://|^:|(/\*+|/)$", "", text.lower())
        self.is_file = is_file
        self._enough = 1.0 if exact or "*." in text else 0.5  # shop_postgres_data is "the postgres volume".
        self.is_glob = "*" in text
        # An id or a variable says nothing that a user's words could be held against.
        self.is_opaque = bool(re.fullmatch(r"\$.*|(\w+[-_])?(?=[a-f]*\d)[0-9a-f-]{6,}|\d+", self.path))
        self._name = posixpath.basename(text.rstrip("/*"))

    def share(self, words: Set[str]) -> float:
        """How much of its own name is among the words."""
        name = (
            _EXTENSION.sub("", self._name) if self.is_file else re.sub(r"^\w+\.(?=[a-z_]+$)", "", self._name)
        )
        own = set(stems(name))
        telling = own - heads("things") - word_list("filler", "plain") or own
        return len(telling & words) / len(telling) if telling else 0.0

    def is_spelt_in(self, text: str) -> bool:
        return any(is_inside(self.path, name) for name in names_in(text))

    def is_named_in(self, text: str) -> bool:
        if self.is_spelt_in(text) or self._name.lower() in text.split():
            return True
        own = set(stems(_EXTENSION.sub("", self._name)))
        whole = set(stems(self.path))
        # A sibling, or something inside it: "feature-old" is not "feature-new", though half of it is.
        for name in (*names_in(text), *re.findall(r"\b\w++(?:-\w++)+", text)):
            if own.intersection(parts := stems(name)) and not whole.issuperset(parts):
                return False
        words = set(stems(_NAME.sub(" ", text))) - word_list("filler")
        words.update(stems(" ".join(map("".join, pairwise(re.findall("[a-z]+", text))))))  # "High scores".
        if self.share(words) >= self._enough:
            return True
        folder = Target(posixpath.dirname(self.path), is_file=False)
        described = set(words_in(text)) - heads("things") - word_list("plain")
        return self.is_file and folder.share(words) == 1 and whole.issuperset(described)
