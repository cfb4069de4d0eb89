"""Read a message into clauses, and mark those that cannot be the user's own order."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct, structs

from jevk.points._shared.text import split_sentences
from jevk.points.risk.consent.lexicon import Word, group, language_of, words

DESTROYING = frozenset({"delete", "empty", "reset", "undo", "overwrite", "clean"})
_FORBIDDABLE = DESTROYING | {"touch"}
_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[.\] )?")
_PASTED = re.compile(
    r"\s*(?:[>$\[{|!]|\d{4}-\d\d-\d\d|\d\d:\d\d|[A-Z]{4,}\b[: ].*\d|\(use "
    r"|[\w.]*(?i:error|exception|fatal)(?: ?[\[(][\w .-]{1,40}[\])])?: )"
)
_OPENING_TAG, _CLOSING_TAG = re.compile(r"\s*<([a-z][\w-]*)[ >]"), re.compile(r"</[\w-]+>")
_HEDGE = frozenset({"if"})
_BOLD = re.compile(r"\*\*(\w[^*\n]{0,200})\*\*")
_CODE = re.compile(r"`[^`]*`")
_QUOTATION = re.compile(r"""["“«「][^"”»」\s]*+\s[^"”»」]*["”»」]|(?<!\w)'[^'\s]*+\s[^']*'(?!\w)""")
# "Take the stack down" is read as "take down the stack", and "I want it gone" as "I delete it".
_PARTICLE = re.compile(
    r"(?i)\b(take|put|start) (?!down|back|off|out|over)(.{1,60}?) (down|back|off|out|over)\b"
)
_WANTED_GONE = re.compile(r"(?i)\b(?:want|need|like) (.{1,60}?) (?:gone|deleted|removed|dropped|wiped)\b")
_BREAKS = frozenset({",", ";", ":", "(", ")", "—", "–", "、", "-", "--"})
_OFFER_FRAME = re.compile(r"(?i)\b(i|we|me|step|this)\b.*\b(to|will|should|and)$")
# "The simplest fix is to drop it" and "I recommend `make reset`" propose what follows.
_PROPOSAL = re.compile(
    r"(?i)^(?:(?:the|my) (?:(?:simpl|easi|quick|fast|clean|saf)est |best |only |usual )?"
    r"(?:fix|solution|option|way(?: out| forward)?|plan|suggestion)(?: here)? (?:is|would be)"
    r"|I(?:'d| would)? (?:suggest|recommend|propose)) (?:to |we |running )?"
)
_HEADINGS = frozenset({"filler", "yes", "ok", "please", "run", "number", "of", "prod", "staging", "dev"})
_PLAN_TITLE = re.compile(
    r"(?i)(?:# (?!.*(?:back|contingen|alternat|option|plan b\b)).*"
    r"|\W*(?:the |my |implementation )?)\bplan\b(?! b\b)"
)
_TASKS = re.compile(r"(?i)\b(?:things|tasks|chores|jobs)\b")  # As in "A few things:".
_OPENERS = (":", "：")
_MAX_READ = 30_000  # Characters that are not pasted output. A message with more orders nothing.
_LONG_LINE = 2_000  # A longer line was pasted.
# It is not always clear where pasted text ends, so a limit in it still counts. Only English is searched for,
# which keeps a long log quick to read.
_LIMIT = re.compile(r"(?i)(but|actually|wait|oh|no|never ?mind|scratch that|on second thought)\b.{0,200}$")
_KEEP_IN_PASTE = re.compile(
    r"(?i)\b(?:keep|except|leave|(?:don't|not|never) (?:delete|remove|touch)) (?:the )?\S+[./]\w+"
)


class Clause(Struct, frozen=True):
    words: tuple[Word, ...]
    tags: frozenset[str]  # Of its words. An item of a list also has the verb that the list goes on from.
    sentence: int
    hedged: bool  # It is asked, quoted, pasted, supposed or put off.
    asks: bool = False
    pasted: bool = False

    @property
    def keeps(self) -> bool:
        """It says to keep something, or not to destroy it."""
        if self.tags & {"not", "without"}:
            return bool(self.tags & _FORBIDDABLE) and not (self.asks or "denies" in self.tags)
        return bool(self.tags & {"keep", "except"}) and "unneeded" not in self.tags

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
    room = _MAX_READ
    for line, pasted in _lines(_BOLD.sub(r"\1", text), language, offered):
        if room < 0 or (pasted and not _LIMIT.match(line[:_LONG_LINE])):
            found = (tuple(words(each)) for each in _KEEP_IN_PASTE.findall(line))
            clauses += (Clause(each, frozenset({"keep"}), -1, hedged=True, pasted=True) for each in found)
            continue
        room -= len(line)
        item = _ITEM.match(line)
        inherited = _HEDGE if pasted else heading if item else frozenset()
        for sentence in split_sentences(line[item.end() if item else 0 : _LONG_LINE]):
            read = list(_read_sentence(sentence, language, len(clauses), inherited, offered))
            clauses += read
            if read and not item:
                title = line.startswith("#")
                heading = read[-1].tags if title or sentence.endswith(_OPENERS) else frozenset()
                if offered and _PLAN_TITLE.match(line):  # Once it is approved, a plan is no mere talk.
                    heading -= {"talk"}
                heading |= _HEDGE if title and "undo" in heading else frozenset()  # As in "## Rollback".
    if room < 0:  # The part that was not read might take everything back.
        return tuple(structs.replace(clause, hedged=True) for clause in clauses)
    return tuple(clauses)


def _lines(text: str, language: str, offered: bool) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it was pasted: output, a quotation, or code that is not given to be run."""
    introduced = started = to_run = False
    header = closer = ""
    closing_tags = set(_CLOSING_TAG.findall(text))
    for line in text.splitlines():
        tag = _OPENING_TAG.match(line)
        if closer:
            closer = "" if closer in line else closer
            yield line, not (to_run and closer)
        elif line.lstrip().startswith("```") and line.count("```") == 1:
            tags = _last_tags(header, language)
            closer, to_run = "```", (offered or "run" in tags) and not tags & {"talk", "not", "if"}
        elif tag and (end := f"</{tag[1]}>") in closing_tags:
            closer, to_run = "" if end in line else end, False
            yield line, True
        elif not line.strip():
            introduced = introduced and not started
        elif introduced or len(line) > _LONG_LINE or _PASTED.match(line):
            started = True
            yield line, True
        else:
            yield (header := line), False
            if line.rstrip().endswith(_OPENERS) and not offered:
                tags = _last_tags(line, language)
                is_order = tags & (DESTROYING | {"keep", "run", "please", "not"}) or (
                    _TASKS.search(line) and not tags & {"talk", "source", "of"}
                )
                introduced, started = bool(tags & {"talk", "source", "filler", "of"}) and not is_order, False


def _last_tags(line: str, language: str) -> set[str]:
    return {
        tag
        for sentence in split_sentences(line)[-1:]
        for word in words(sentence, language)
        for tag in word.tags
    }


def _read_sentence(
    sentence: str, language: str, number: int, heading: frozenset[str], offered: bool
) -> Iterator[Clause]:
    if offered and (proposal := _PROPOSAL.match(sentence)):
        proposed = sentence[proposal.end() :]
        sentence = f"run {proposed}" if proposed.startswith("`") else proposed
    found = words(_WANTED_GONE.sub(r"delete \1", _PARTICLE.sub(r"\1 \3 \2", sentence)), language)
    if found and "yes" in found[0].tags and (len(found) == 1 or found[1].text in _BREAKS):
        # Without its accent, the "sí" that starts a reply is spelt like the "si" that means "if".
        found[0] = Word(found[0].text, found[0].tags - {"if"})
    tags = {tag for word in found for tag in word.tags}
    asks = sentence.rstrip("*\"') ").endswith(("?", "？")) or "question" in tags
    asks = asks and not offered and "please" not in tags
    quotes = "run" not in tags and _QUOTATION.search(_CODE.sub("", sentence))
    hedged = bool(asks or quotes or tags & {"if", "or"} or heading & {"talk", "if", "not"})
    carried = heading
    for joint, part, ending in _split(found):
        part = _as_offer(part) if offered else part
        own = frozenset(tag for word in part for tag in word.tags)
        spares = carried & DESTROYING or any(word.is_name for word in part[1:2])
        if part[0].text.lower() == "not" and spares and not own & group("verbs"):
            own = own - {"not"} | {"except"}  # "Delete the junk, not the notes."
        hedged = hedged or "purpose" in joint
        starts_anew = (
            own & (group("verbs") - group("nouns") | {"not", "keep", "without"}) or "of" in part[0].tags
        )
        if starts_anew or joint & {"so", "purpose", "but"}:
            hedged = hedged or ("and" in joint and "not" in carried)  # "Do not go and drop it."
            carried = frozenset()
        lasting = group("verbs") | {"keep", "except"} | ({"not"} if carried & _FORBIDDABLE else set())
        carried = own | (carried & lasting)
        yield Clause(tuple(part), carried | (joint & {"but"}), number, hedged, asks)
        # What follows "the forum says" or "from Bob:" is somebody else's.
        introduces = len(part) < 5 or own & {"source", "of", "to"}
        label = ending == ":" and introduces and not all(word.tags & _HEADINGS for word in part)
        talks = "talk" in own or (not offered and (label or "offer" in own))
        hedged = hedged or (talks and not _destroys(part))


def _destroys(part: list[Word]) -> bool:
    """In "add a teardown section", the word is no verb."""
    pairs = pairwise([Word(""), *part])
    return any(
        word.tags & DESTROYING and before.text.lower() not in ("a", "an", "the") for before, word in pairs
    )


def _as_offer(part: list[Word]) -> list[Word]:
    """The agent has more ways to put it: "drops", "should I drop", "the next step is to drop"."""
    part = [Word(word.text, word.tags | word.reports) for word in part]
    verbs = (
        at
        for kinds in (group("verbs") - {"run"}, {"run"})
        for at, word in enumerate(part)
        if word.tags & kinds
    )
    verb = next(verbs, 0)
    frame = _OFFER_FRAME.search(" ".join(word.text for word in part[:verb]))
    telling = {"not", "talk", "keep", "except", *group("nouns"), *group("environments")}
    kept = [
        word for at, word in enumerate(part) if not frame or at >= verb or word.is_name or word.tags & telling
    ]
    return [word for word in kept if "offer" not in word.tags] or kept


def _split(found: list[Word]) -> Iterator[tuple[frozenset[str], list[Word], str]]:
    """Each clause, with the meanings of the word that joins it on, and the mark that ends it."""
    joint: frozenset[str] = frozenset()
    part: list[Word] = []
    for word in [*found, Word(";")]:
        if word.text == "," and part and "of" in part[0].tags:
            continue  # "In the README, remove the table" is one clause.
        if word.text in _BREAKS or word.tags & {"and", "so", "purpose", "but", "except", "without"}:
            if part:
                yield joint, part, word.text
            joint = word.tags | ({"so"} if word.text in ";—–" else set())
            part = [word] if word.tags & {"except", "without"} else []
        else:
            part.append(word)
