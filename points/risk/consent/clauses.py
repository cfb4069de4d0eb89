"""Read a message into clauses, and mark those that cannot be the user's own order."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from jevk.points._shared.text import split_sentences
from jevk.points.risk.consent.lexicon import Word, group, language_of, words

DESTROYING = frozenset({"delete", "empty", "reset", "undo", "overwrite", "clean"})
_FORBIDDABLE = DESTROYING | {"touch"}
_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[.\] )?")
_PASTED = re.compile(r"\s*(?:[>$\[{|!]|\d{4}-\d\d-\d\d|\d\d:\d\d|[A-Z]{4,}\b[: ].*\d|\(use )")
_TAGGED = re.compile(r"(?s)<([a-z][\w-]*)>.*?</\1>")
_BOLD = re.compile(r"\*\*(\w[^*\n]{0,200})\*\*")
_CODE = re.compile(r"`[^`]*`")
_QUOTATION = re.compile(r"""["“«「][^"”»」\s]*+\s[^"”»」]*["”»」]|(?<!\w)'[^'\s]*+\s[^']*'(?!\w)""")
# "Take the stack down" is read as "take down the stack", and "I want it gone" as "I delete it".
_PARTICLE = re.compile(r"(?i)\b(take|put|bring) (?!down|back|off|out)(.{1,60}?) (down|back|off|out)\b")
_WANTED_GONE = re.compile(r"(?i)\b(?:want|need|like) (.{1,60}?) (?:gone|deleted|removed|dropped|wiped)\b")
_BREAKS = frozenset({",", ";", ":", "(", ")", "—", "–", "、", "-", "--"})
_OPENERS = (":", "：")
_LONG_LINE = 2_000  # A longer line was pasted.
# Of a pasted line, only an English "keep PATH" is read. So a long log costs one search.
_KEEP_IN_PASTE = re.compile(
    r"(?i)\b(?:keep|except|leave|(?:don't|not|never) (?:delete|remove|touch)) (?:the )?\S+[./]\w+"
)


class Clause(Struct, frozen=True):
    words: tuple[Word, ...]
    tags: frozenset[str]  # Of its words. An item of a list also has the verb that the list goes on from.
    sentence: int
    hedged: bool  # It is asked, quoted, pasted, supposed or put off.
    pasted: bool = False

    @property
    def keeps(self) -> bool:
        """It says to keep something, or not to destroy it."""
        if "not" in self.tags:
            return bool(self.tags & _FORBIDDABLE)
        return bool(self.tags & {"keep", "except"})

    @property
    def things(self) -> list[Word]:
        """Its words without verbs and grammar."""
        nouns, others = group("nouns"), group("verbs") | group("grammar") - {"talk", "source", "old"}
        verb = next((word for word in self.words if "touch" in word.tags and "not" in self.tags), None)
        return [
            word for word in self.words if word is not verb and (word.tags & nouns or not word.tags & others)
        ]


@lru_cache(maxsize=512)
def read_clauses(text: str, offered: bool = False) -> tuple[Clause, ...]:
    """`offered` is for the agent's words once the user has agreed to them: a question is then an order."""
    language = language_of(text)
    clauses: list[Clause] = []
    heading: frozenset[str] = frozenset()  # What the items of a list go on from.
    for line, pasted in _lines(_BOLD.sub(r"\1", _TAGGED.sub("\n", text)), language, offered):
        if pasted:
            found = (words(each) for each in _KEEP_IN_PASTE.findall(line))
            clauses += (Clause(tuple(each), frozenset({"keep"}), -1, True, True) for each in found)
            continue
        item = _ITEM.match(line)
        for sentence in split_sentences(line[item.end() if item else 0 :]):
            read = list(
                _read_sentence(sentence, language, len(clauses), heading if item else frozenset(), offered)
            )
            clauses += read
            if read and not item:
                heading = (
                    read[-1].tags if sentence.endswith(_OPENERS) or line.startswith("#") else frozenset()
                )
                heading |= {"if"} if "undo" in heading and line.startswith("#") else set()  # "## Rollback".
    return tuple(clauses)


def _lines(text: str, language: str, offered: bool) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it was pasted: output, a quotation, or code that is not given to be run."""
    fenced = introduced = started = False
    header = ""
    for line in text.splitlines():
        if line.lstrip().startswith("```"):
            fenced = not fenced
            tags = _last_tags(header, language)
            to_run = (offered or "run" in tags) and not tags & {"talk", "not", "if"}
        elif not line.strip():
            introduced = introduced and not started
        elif fenced:
            yield line, not to_run
        elif introduced or len(line) > _LONG_LINE or _PASTED.match(line):
            started = True
            yield line, True
        else:
            yield (header := line), False
            if line.rstrip().endswith(_OPENERS) and not offered:
                tags = _last_tags(line, language)
                is_order = tags & (DESTROYING | {"keep", "run", "please", "not"})
                introduced, started = bool(tags & {"talk", "source", "filler", "of"}) and not is_order, False


def _last_tags(line: str, language: str) -> set[str]:
    return {
        tag
        for sentence in split_sentences(line)[-1:]
        for word in words(sentence, language)
        for tag in word.tags
    }


def _read_sentence(
    sentence: str, language: str, number: int, carried: frozenset[str], offered: bool
) -> Iterator[Clause]:
    found = words(_WANTED_GONE.sub(r"delete \1", _PARTICLE.sub(r"\1 \3 \2", sentence)), language)
    if len(found) == 1 or (found and found[1].text in _BREAKS):
        # Without its accent, the "sí" that starts a reply is spelt like the "si" that means "if".
        found[0] = Word(found[0].text, found[0].tags - {"if"}) if "yes" in found[0].tags else found[0]
    tags = {tag for word in found for tag in word.tags}
    asks = sentence.rstrip("*\"') ").endswith(("?", "？")) or "question" in tags
    quotes = _QUOTATION.search(_CODE.sub("", sentence)) and "run" not in tags
    hedged = bool(
        (asks and not (offered or "please" in tags))
        or quotes
        or "if" in tags
        or carried & {"talk", "if", "not"}
    )
    for joint, part, ending in _split(found):
        part = _without_preamble(part) if offered else part
        own = frozenset(tag for word in part for tag in word.tags)
        if (
            joint & {"so", "but"}
            or own & (group("verbs") - group("nouns"))
            or own & {"not", "keep"}
            or "of" in part[0].tags
        ):
            hedged = hedged or ("and" in joint and "not" in carried)  # "Do not go and drop it."
            carried = frozenset()
        lasting = group("verbs") | {"keep", "except"} | ({"not"} if carried & _FORBIDDABLE else set())
        carried = own | (carried & lasting)
        yield Clause(tuple(part), carried | (joint & {"but"}), number, hedged)
        # What follows "the forum says" or "Bob:" is somebody else's.
        label = (
            ending == ":"
            and len(part) <= 3
            and not own & {"number", "filler", "yes", "ok", "please", *group("verbs")}
        )
        talks = (own & {"talk", "offer"} or (ending == ":" and "source" in own)) and not own & DESTROYING
        hedged = hedged or bool(not offered and (talks or label))


def _without_preamble(part: list[Word]) -> list[Word]:
    """The agent puts an offer in many ways: "the next step is to drop", "should I drop", "drops"."""
    part = [
        Word(
            word.text,
            (word.tags | word.reports | {"filler"}) if "offer" in word.tags else word.tags | word.reports,
        )
        for word in part
    ]
    verb = next((at for at, word in enumerate(part) if word.tags & (group("verbs") - {"run"})), None)
    verb = next((at for at, word in enumerate(part) if "run" in word.tags), 0) if verb is None else verb
    if not verb or not re.search(r"(?i)\b(to|will|should|and)$", part[verb - 1].text):
        return part
    telling = {"not", "talk", "keep", "except", *group("nouns"), *group("environments")}
    return [word for at, word in enumerate(part) if at >= verb or word.is_name or word.tags & telling]


def _split(found: list[Word]) -> Iterator[tuple[frozenset[str], list[Word], str]]:
    """Each clause, with the meanings of the word that joins it on, and the mark that ends it."""
    joint: frozenset[str] = frozenset()
    part: list[Word] = []
    for word in [*found, Word(";")]:
        if word.text == "," and part and "of" in part[0].tags:
            continue  # "In the README, remove the table" is one clause.
        if word.text in _BREAKS or word.tags & {"and", "so", "but", "except"}:
            if part:
                yield joint, part, word.text
            joint = word.tags | ({"so"} if word.text in ";—–" else set())
            part = [word] if "except" in word.tags else []
        else:
            part.append(word)
