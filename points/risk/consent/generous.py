"""Generous consent, for local files that are saved first: a mistake here costs one `jevk undo`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import structs

from jevk.points.risk.consent import strict
from jevk.points.risk.consent.clauses import DESTROYING, Clause, read_clauses
from jevk.points.risk.consent.conversation import Statement
from jevk.points.risk.consent.lexicon import Word, stems, tags_of
from jevk.points.risk.consent.naming import covers
from jevk.points.risk.readers import Loss

_RECENT = 4  # Statements.
_READABLE = 0.35  # In a language that is listed, about half of the words of a request are known.
_MAX_CANDIDATES = 500  # Paths that are compared closely with one clause.
_DATABASE = re.compile(r"\.(db|sqlite3?|duckdb)$")
_LETTING_GO = DESTROYING | {"unneeded", "move", "mirror"}
_ANY_FILE = frozenset({"file", "folder", "code", "change", "data", "untracked", "repo", "dev"})


def points_at(statements: Sequence[Statement], paths: Sequence[str]) -> bool:
    """Could the recent conversation be about losing all of these paths?"""
    if not statements:
        return False
    latest = statements[-1]
    known = [bool(word.tags) for clause in _clauses([latest]) for word in clause.words if not word.is_name]
    if not latest.text.isascii() and sum(known) < _READABLE * len(known):
        return True  # A language that jevk does not read.
    clauses = [*_clauses(statements[-_RECENT:]), *read_clauses(latest.context, True)]
    wanted = [clause for clause in clauses if not (clause.keeps or clause.pasted)]
    if any(map(_lets_go, wanted)):
        return True
    if not paths:  # Only commits are lost.
        return any(clause.tags & {"commit", "history"} for clause in wanted)
    return all(any(_mentions(clause, path) for clause in wanted) for path in paths)


def is_ordered(loss: Loss, statements: Sequence[Statement]) -> bool:
    """A direct order to lose the user's own work. "Undo your changes" is none, even in a shared file."""
    return strict.is_ordered(loss, statements) and not any(
        "yours" in each.tags for each in _clauses(statements[-1:])
    )


def kept_names(statements: Sequence[Statement]) -> set[str]:
    """The paths and file names in clauses that keep something."""
    return {word.text for _, clause in _keeping(statements) for word in clause.words if word.is_name}


def find_kept(statements: Sequence[Statement], paths: Sequence[str]) -> str:
    """The first of these paths that the user named as one to keep, and has not given up since."""
    for at, clause in _keeping(statements):
        for path in _candidates(clause, paths):
            if (kept := _kept_part(clause, path)) and not _is_given_up(kept, path, statements[at + 1 :]):
                return kept
    return ""


def forbids_any_loss(statements: Sequence[Statement]) -> bool:
    """The user said something like "don't delete anything", and has ordered no deletion since."""
    for at, clause in reversed(list(_keeping(statements))):
        general = all(word.tags & _ANY_FILE for word in clause.things) and (
            clause.things or "all" in clause.tags
        )
        # "Don't change anything" and "keep the changes" are about the task at hand.
        lasting = clause.tags & DESTROYING or at == len(statements) - 1
        # In a list of things to keep, "the data" may be anything.
        direct = "not" in clause.tags or any("keep" in word.tags for word in clause.words)
        if general and lasting and direct and not clause.tags & {"rest", "except"}:
            return not any(
                each.tags & DESTROYING and not each.keeps for each in _clauses(statements[at + 1 :])
            )
    return False


def _clauses(statements: Sequence[Statement]) -> Iterator[Clause]:
    return (clause for statement in statements for clause in read_clauses(statement.text, statement.offered))


def _keeping(statements: Sequence[Statement]) -> Iterator[tuple[int, Clause]]:
    """The clauses that say what to keep, each with the index of its statement."""
    before: Clause | None = None
    for at, statement in enumerate(statements):
        for clause in read_clauses(statement.text) if not statement.offered else ():
            if clause.keeps:
                yield at, clause
                # In "notes.md is a mess, but keep it", the name comes first.
                points_back = clause.tags & {"it", "them"} or clause.words[-1].text in ("this", "that")
                if before and not clause.things and points_back:
                    names = [word for word in before.things if word.is_name]
                    yield at, structs.replace(clause, words=tuple(names or before.things))
            before = clause if clause.things and not clause.pasted else before


def _candidates(clause: Clause, paths: Sequence[str]) -> list[str]:
    """A quick first sieve: most clauses share no word with any path, and a folder may hold very many."""
    hints = [part[:4].removesuffix("y") for word in clause.things for part in stems(word.text)]
    hints += ["db", "sql"] if "database" in clause.tags else []
    found = re.compile("|".join([*map(re.escape, hints), "[^ -~]"]), re.IGNORECASE).search
    return [path for path in paths if found(path)][:_MAX_CANDIDATES] if hints else []


def _is_given_up(kept: str, path: str, later: Sequence[Statement]) -> bool:
    """A later "delete final.md" lifts "keep drafts/final.md", and so does "it can go" straight after."""
    names = {posixpath.basename(kept), posixpath.basename(path)}
    return any(
        _names_one(clause, names) or (at == 0 and clause.tags & {"it", "them"} and not clause.things)
        for at, statement in enumerate(later)
        for clause in _clauses([statement])
        if clause.tags & _LETTING_GO and not (clause.keeps or clause.hedged)
    )


def _lets_go(clause: Clause) -> bool:
    """It gets rid of something, and that is not a piece of code, a named file or the agent's own work."""
    names_a_file = any(word.is_name and set(word.text[1:]) & set("./") for word in clause.words)
    edits = "code" in clause.tags and not clause.tags & {"file", "folder", "undo", "change"}
    return bool(clause.tags & _LETTING_GO) and not ("yours" in clause.tags or names_a_file or edits)


def _mentions(clause: Clause, path: str) -> bool:
    if "yours" in clause.tags:  # "Undo your change to app.py" is not about the user's own changes in it.
        return False
    spelt = any(covers(word.text, path) for word in clause.words if word.is_name)
    return spelt or _names_one(clause, {posixpath.basename(each) for each in _upwards(path)})


def _names_one(clause: Clause, names: set[str]) -> bool:
    said = set(stems(" ".join(posixpath.basename(word.text.rstrip("/")) for word in clause.words)))
    return any(parts and said.issuperset(parts) for parts in map(_own_words, names))


def _kept_part(clause: Clause, path: str) -> str:
    """The path, or the folder above it, that a clause keeps. "Keep the tests passing" keeps no folder."""
    things = [word for word in clause.things if not word.tags & {"file", "folder"}]
    said: set[str] = set()
    for word in clause.words:
        if said and "of" in word.tags:  # "Keep the drafts for my thesis."
            break
        if word in things:  # A file's name is matched whole, below.
            said.update([word.text] if set(word.text) & set("./") else stems(word.text))
    # "Keep README.md short" says how it should be.
    pairs = pairwise([*clause.words, Word("", frozenset({"of"}))])
    names = [word.text for word, after in pairs if word.is_name and (after.tags or after.is_name)]
    for part in reversed(_upwards(path)):
        own = _own_words(posixpath.basename(part))
        described = own and said <= set(stems(part)) and 2 * len(said & own) >= len(own)
        database = tags_of(said) == {"database"} and part == path and _DATABASE.search(part)
        if described or database or any(covers(name, part) for name in names):
            return part
    return ""


def _upwards(path: str) -> list[str]:
    """The path and the folders above it. Outside the workspace, only the nearest folder counts."""
    parts = path.split("/")
    above = ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]
    return above[:2] if path.startswith("/") else above


def _own_words(name: str) -> set[str]:
    return set(stems(posixpath.splitext(name)[0]))
