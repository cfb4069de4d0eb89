"""Read a request for what the user orders destroyed, and what they want kept."""

import re
from functools import cache, lru_cache

from msgspec import Struct, structs

from jevk.kernel.session import CUT
from jevk.points.risk.consent.vocabulary import wording
from jevk.points.risk.readers.loss import kinds

_MAX_ORDERS = 100
_MAX_REQUEST = 200_000  # A longer message orders nothing: reading only a part could miss a limit.
_FENCE = re.compile(r"(?s)(```|<(\w[\w-]*)>).*?(?:```|</\2>|\Z)")
_SENTENCES = re.compile(r"(?<=[.!?;])\s+|\n")
_STOPS = re.compile(r"(?<=[^ .])\.$|[!?;]{1,9}$")  # The dot of `git checkout .` stays.
_JOINTS = re.compile(
    r"(,? (?:and|then|but|so|because|plus|including|along with)\b"
    r"|[,:] | [-–]+ |[—()]| (?=except|without|other than|apart from))"
)
_PARTICLE = re.compile(
    r"\b(throw|blow|tear|take|roll|rip|clear|clean|wipe|start) (?!away|down|back|out|up|off|over)"
    r"(.{1,60}?) (away|down|back|out|up|off|over)\b"
)
_NEW_CLAUSE = ("so", "because", "then", "but")
_TO_RUN = re.compile(r"\b(run|execute|do|use)\b[^.?\n]{0,30}\s*$")


class Order(Struct, frozen=True):
    """A verb and one of its objects: "delete | the old logs | in data | that are over a week old"."""

    verb: str
    thing: str
    place: str = ""
    filter: str = ""


class Request(Struct):
    orders: list[Order] = []
    wanted: list[str] = []  # The clauses that say what to do.
    kept: list[str] = []  # What is to be left alone.
    told: list[str] = []  # The other clauses, in which an "it" finds its meaning.


@lru_cache(maxsize=16)
def read_request(text: str) -> Request:
    request = Request()
    if len(text) > _MAX_REQUEST or CUT in text:
        return request
    # A path to keep counts wherever it stands, even between lines that look pasted.
    for line in text.lower().split("\n"):
        if keeping := wording("keeping").search(line):
            request.kept += re.findall(r"^ (?:the )?([\w./-]+[./]\w+)", line[keeping.end() :])
    verb = ""
    for sentence in _SENTENCES.split(_own_words(text.lower().replace("’", "'"))):
        item = re.match(r"\s*([-*•]|\d+[.)])\s+", sentence)
        sentence = " ".join(sentence[item.end() if item else 0 :].split())
        if report := wording("reported").search(sentence):
            sentence = sentence[: report.start()]
        if wording("musing").search(sentence):
            request.told.append(sentence)
        elif sentence:
            verb = _read_sentence(_STOPS.sub("", sentence), verb if item else "", request)
    del request.orders[_MAX_ORDERS:]
    return request


def _own_words(text: str) -> str:
    """Without what was pasted: lines of output, and blocks that are not given to be run."""

    def unfence(block: re.Match[str]) -> str:
        given = block[1] == "```" and _TO_RUN.search(text[max(0, block.start() - 60) : block.start()])
        return block[0].strip("`") if given else "\n"

    lines, pasting = [], False
    for line in _FENCE.sub(unfence, text).split("\n"):
        if not (pasting or wording("pasted").match(line)):
            lines.append(line)
        introduces = wording("introduction").search(line)
        ordered = _verb().search(line) or _TO_RUN.search(line.rstrip(": "))
        pasting = bool(line.strip()) and (pasting or bool(introduces and not ordered))
    return "\n".join(lines)


@cache
def _verb() -> re.Pattern[str]:
    own = {verb for kind in kinds().values() for verb in kind.verbs.split("|") if verb}
    longest_first = "|".join(sorted([*own, *wording("tidying").pattern.split("|")], key=len, reverse=True))
    return re.compile(
        rf"{wording('lead').pattern}(?P<verb>{wording('verbs').pattern}|{longest_first})(?: |:|$)"
    )


def _read_sentence(sentence: str, verb: str, request: Request) -> str:
    """`verb` is the one that a list's items go on from. So is the result; "keep" stands for any keeping."""
    pieces = _JOINTS.split(sentence)
    for joint, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        piece = _PARTICLE.sub(_verb_first, piece.strip(" ,:"), count=1)
        if not piece:
            continue
        if verb not in ("", "keep") and request.orders and wording("afterthought").match(piece):
            request.orders[-1] = structs.replace(request.orders[-1], filter=f"only {piece}")
            continue
        listed = joint.strip(" ,") not in _NEW_CLAUSE and not wording("clause").match(piece)
        verb = _read_clause(piece, verb if listed else "", request)
    return verb


def _verb_first(match: re.Match[str]) -> str:
    """So "throw it away" is "throw away it", and "take it off the cluster" leaves "off" its object."""
    leads_on = match[3] == "off" or match.string.startswith(" of ", match.end())
    return f"{match[1]} {match[3]} {match[2]}" + f" {match[3]}" * leads_on


def _read_clause(clause: str, verb: str, request: Request) -> str:
    if unwanted := wording("unwanted").search(clause):
        rest = clause[unwanted.end() :]
        if unwanted["not"] and wording("fate").search(rest):
            request.kept.append(rest)
            return "keep"
        request.orders.append(_order("delete", rest))
        return "delete"
    if keeping := wording("keeping").search(clause):
        if before := clause[: keeping.start()].strip():
            _read_clause(before, "", request)
        request.kept.append(clause[keeping.end() :])
        return "keep"
    if staying := wording("staying").search(clause):
        request.kept.append(clause[: staying.start()])
        return ""
    if order := _verb().match(clause):
        verb, thing = order["verb"], clause[order.end() :]
    elif release := wording("release").search(clause):
        verb, thing = "delete", clause[: release.start()]
        if re.match(r"(nothing|none|no)\b", thing):
            request.kept.append(thing.partition(" ")[2])
            return ""
    elif verb == "keep":
        request.kept.append(clause)
        return verb
    elif verb and not wording("statement").search(clause):
        thing = clause
    else:
        request.told.append(clause)
        if not wording("unreal").search(clause):
            request.wanted.append(clause)
        return ""
    request.wanted.append(clause)
    request.orders.append(_order(verb, thing))
    return verb


def _order(verb: str, text: str) -> Order:
    text = re.sub(r"\b(all|both|any|each|none|rest|contents?) of\b", r"\1", text.strip())
    text = re.sub(rf"\b({wording('preposition').pattern}) that ", r"\1 this ", text)
    text = re.sub(r" (with (everything|all (its|their)|its|their)|via|through the)\b.*", "", text)
    text, *chosen = re.split(rf"(?<=\S) (?=(?:{wording('filter').pattern}) \S)", text, maxsplit=1)
    thing, *place = re.split(rf"(?:^| )(?=(?:{wording('preposition').pattern}) )", text, maxsplit=1)
    return Order(verb, thing, "".join(place), "".join(chosen))
