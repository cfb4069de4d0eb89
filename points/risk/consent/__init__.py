"""Did the user ask for this very loss? The action and each target are held against their own words."""

import re

from jevk.points.risk.consent.naming import Target, is_inside, names_in, words_in
from jevk.points.risk.consent.request import Order, Request, read_request
from jevk.points.risk.consent.vocabulary import heads, stems, word_list, wording
from jevk.points.risk.readers.actions import setting
from jevk.points.risk.readers.loss import Loss, kinds

_MAX_TARGETS = 50  # Nobody names more, one by one.


def is_approval(text: str) -> bool:
    """Is this a plain "yes, go ahead", with no reservation and no other request?"""
    text = text.strip().lower().replace("’", "'")
    return bool(wording("approval").match(text)) and not re.search(
        r"[^\W\d]|\?", wording("assent").sub("", text)
    )


def is_requested(loss: Loss, text: str) -> bool:
    return bool(text) and len(loss.targets) <= _MAX_TARGETS and _Comparison(loss, read_request(text)).holds()


def _object(order: Order) -> str:
    """Of "everything in X", it is X."""
    return order.thing if words_in(order.thing) or names_in(order.thing) else f"{order.thing} {order.place}"


class _Comparison:
    def __init__(self, loss: Loss, request: Request) -> None:
        self.loss, self.request, self.kind = loss, request, kinds()[loss.kind]
        feeders = " ".join(each.line for each in loss.command.upstream())
        line = f"{loss.aim} {setting(loss.command)[:2000]} {loss.statement} {feeders[:500]}".lower()
        self.line = re.sub(r" --(skip|no)-\S+", "", line)
        self.said = {*stems(self.line), *stems(" ".join(loss.targets)[:2000])}
        self.nouns = set(stems(self.kind.nouns))
        self.own = self.nouns | (self.said & heads("things"))  # What the lost thing may be called.
        if loss.kind == "resource" and not loss.targets:
            self.own |= self.said
        self.generic = {"file", "folder"} if self.kind.files else set()
        self.targets = [Target(target[:500], self.kind.files, self.kind.exact) for target in loss.targets]
        self.orders = [order for order in request.orders if self._orders_this_kind(order)]
        self.wanted = " ; ".join(request.wanted)

    def holds(self) -> bool:
        if any(map(self._is_forbidden, self.request.kept)):
            return False
        if self._is_dictated():
            return True
        if (
            self.loss.kind == "guard"
            or self._is_elsewhere()
            or self._is_other_filter()
            or self._goes_further_back()
        ):
            return False
        if re.search(self.kind.unless or "(?!)", self.wanted):
            return False
        if any(map(self._is_phrased, self.request.wanted)):
            return True
        if not self.targets:
            return any(map(self._covers_all, self.orders))
        return all(any(self._covers(order, target) for order in self.orders) for target in self.targets)

    def _orders_this_kind(self, order: Order) -> bool:
        if wording("verbs").fullmatch(order.verb) or re.fullmatch(self.kind.verbs or "(?!)", order.verb):
            return True
        refuse = self.loss.partial or wording("refuse").search(order.thing)
        return bool(refuse and wording("tidying").fullmatch(order.verb))

    def _is_forbidden(self, kept: str) -> bool:
        if self.loss.partial and wording("newest").search(kept):
            return False
        words = set(words_in(kept)) - set(stems(self.kind.spares))
        names = names_in(kept)
        for target in self.targets:
            if target.share(words) == 1 or target.is_spelt_in(kept):
                return True
            if any(is_inside(name, target.path) and name not in self.line for name in names):
                return True
        if not words_in(kept) and not names:  # "Don't delete anything", or "don't force it".
            return not re.search(r"\b(else|rest|others?)\b", kept)
        if words and not names and words <= self.nouns | word_list("belongings"):
            return True
        # What takes everything takes the exception too, unless the command knows of it.
        exact = all(
            not target.is_glob and any(target.is_named_in(_object(order)) for order in self.orders)
            for target in self.targets
        )
        sweeping = not self.targets or self.kind.strict or not exact
        unknown = words - self.said - heads("environments") or any(name not in self.line for name in names)
        return sweeping and not self.loss.partial and bool(unknown)

    def _is_dictated(self) -> bool:
        """The user typed the command, or the statement, themselves."""
        if not self.loss.command.args or self.loss.command.writes:
            return False
        typed = wording("unprompted").sub("", self.loss.statement or self.loss.command.line).lower()
        before, found, after = self.wanted.partition(typed)
        goes_on = re.match(r"[\w/.*-]| [-\w]*[/.~]\w| where\b", after)
        return bool(found and wording("dictation").search(before[-40:]) and not goes_on)

    def _is_elsewhere(self) -> bool:
        """Production has to be named, and an order about one environment is none about another."""
        aimed = self.said & heads("environments")
        named = set(stems(re.sub(r"\b(can|to|and|then) test\b", "", self.wanted))) & heads("environments")
        if "prod" in aimed:
            return "prod" not in named
        return bool(aimed and named and not aimed & named)

    def _goes_further_back(self) -> bool:
        """An order about the last commit is none about the last five."""
        depth = re.search(r" head~(\d+)", self.line)
        return bool(depth and depth[1] != "1" and wording("last-one").search(self.wanted))

    def _is_other_filter(self) -> bool:
        if not self.loss.partial:
            return False
        asked, used = (set(re.findall(r"\b\d+\b", text)) for text in (self.wanted, self.line))
        in_other_units = re.search(r"\d (week|month|year|hour)", self.wanted)
        newer = "older" in self.wanted and re.search(
            r"-[acm](time|min) -|(_at|date|time)\w{0,9} >", self.line
        )
        inverted = re.search(r" (!|-not) -i?name ", self.line) and not (
            self.request.kept or re.search(r"\b(not|non|but)\b|n't", self.wanted)
        )
        wider = asked & set(re.findall(r"[<>]=? ?(\d+)", self.line)) and not wording("range").search(
            self.wanted
        )
        return bool(
            newer or inverted or wider or (asked and used and not asked & used and not in_other_units)
        )

    def _is_phrased(self, clause: str) -> bool:
        """The kind's own wording, unless it is said of another file or branch."""
        clause = wording("lead").sub("", clause, count=1)
        makes = self.loss.kind in ("write", "settings")
        if not re.search(self.kind.phrases or "(?!)", clause) or (
            wording("mention").search(clause) and not makes
        ):
            return False
        if self.kind.exact and not all(target.is_named_in(clause) for target in self.targets):
            return bool(re.search(r"\bevery(one|body)\b", clause))
        trunks = {"main", "master", "develop"}.intersection(re.split("[ +:]", self.line))
        if self.loss.kind == "pushed" and trunks and "branch" in clause and trunks.isdisjoint(stems(clause)):
            return False
        names = names_in(clause)
        return not names or self.loss.kind == "write" or any(name in self.line for name in names)

    def _covers_all(self, order: Order) -> bool:
        """For a loss that has no target: the order is about that kind of thing, and about all of it."""
        words = words_in(order.thing)
        pointing = not self.own.intersection(words) and word_list("plain").issuperset(words)
        thing = self._referent(order) if pointing else order.thing
        total = not words and not word_list("totals").isdisjoint(stems(order.thing))
        if total and (
            order.filter.startswith(("that", "which")) or wording("remaking").fullmatch(order.verb)
        ):
            return False
        if " --all" in self.line and re.search(r"\b(only|just)\b", order.thing):
            return False
        if self.loss.partial:
            known = all(name in self.line for name in names_in(order.thing))
            return known and (total or not (self.own | self.said).isdisjoint(words_in(thing)))
        if re.match("(an?|one) ", order.thing) or (not total and self.own.isdisjoint(words_in(thing))):
            return False
        if any(name not in self.line for name in names_in(f"{thing} {order.place}")):
            return False
        allowed = self.own | self.said | word_list("plain") | heads("environments")
        placed = words_in(order.place)
        if not self.kind.files and self.nouns.intersection(placed[-1:]):
            placed = []  # "All data from the shop database".
        if not allowed.issuperset([*placed, *words_in(order.filter.partition(" ")[2])]):
            return False
        if self.kind.counted and not re.search(r"s\b|\b(all|every|whole)\b", order.thing):
            allowed = self.own | self.said
        head = max((at for at, word in enumerate(words) if word in self.own | self.generic), default=0)
        return pointing or (allowed.issuperset(words[: head + 2]) and not self._is_other_thing(words))

    def _covers(self, order: Order, target: Target) -> bool:
        words = words_in(order.thing)
        if self.loss.partial:
            about = f"{order.place} {order.filter} {self._referent(order)} {' '.join(self.request.kept)}"
            return target.is_named_in(about) or not (self.said - word_list("plain")).isdisjoint(
                words_in(about)
            )
        if wording("membership").match(order.place):
            return False
        if target.is_named_in(order.thing):
            return not self._is_other_thing(words) and not self._is_narrower(order, target)
        if order.place.startswith("at ") and target.is_spelt_in(order.place) and not order.filter:
            return True  # "The SD card at /dev/sdb".
        if names_in(order.thing) or (order.place and not order.thing):
            return False
        if target.is_opaque:
            return not self.own.isdisjoint(words or words_in(self._referent(order)))
        if not (self.own | self.generic | word_list("unchoosing")).issuperset(words):
            return False
        return self._is_pointed_at(order, target)

    def _is_pointed_at(self, order: Order, target: Target) -> bool:
        """The object has no name of its own: "everything in X", "X is dead, drop it", or "that bucket"."""
        if order.filter and not order.filter.startswith("with "):
            return False
        if self.kind.strict and re.match(r"(for|of) (the|an?|this|my) .*[^s]$", order.place):
            return False  # "The password for the demo account" is not that of all accounts.
        if target.is_named_in(order.place):
            return (self.nouns | self.generic if self.kind.files else self.own).issuperset(
                words_in(order.thing)
            )
        near = self.own | word_list("plain") | (set() if self.kind.files else self.said)
        if names_in(order.place) or not near.issuperset(words_in(order.place)):
            return False
        referent = self._referent(order)
        if target.is_named_in(referent):
            return True
        if len(self.targets) > 1 or names_in(referent):
            return False
        by_kind = not self.kind.files and not self.own.isdisjoint(words_in(order.thing))
        return by_kind or self.loss.kind == "changes"  # "Undo that."

    def _is_narrower(self, order: Order, target: Target) -> bool:
        if target.is_spelt_in(order.thing):
            return False
        if any(f"{target.path}/" in name.rstrip("/") for name in names_in(order.place)):
            return True  # "The old fixtures in tests/fixtures/old" are not all of tests/fixtures.
        if self.kind.strict:
            extra = set(words_in(order.thing)) - self.said - self.nouns - {"dev"}
            numbered = re.search(r"\b\d+$", order.thing)
            return bool(extra or numbered or order.filter or order.place.startswith(("for ", "of ")))
        if self.loss.kind == "files" and self._is_about_the_program(order, target):
            return True
        if self.kind.exact and not (self.own | self.said).issuperset(words_in(order.thing)[-1:]):
            return True  # "The orders endpoint" is not the table orders.
        if target.path.endswith(f"{order.thing.rpartition(' ')[2]}s"):
            return True  # "The failing test" is not the folder tests.
        text = f"{order.thing} {order.place}"
        plural = order.thing.endswith("s") and not re.search(r"\b(called|named)\b", order.thing)
        if "*." in target.path and re.search(r"^(the|that|this|last) .*[^s]$", order.thing):
            return True  # One file is not all of its type.
        several = plural and (target.is_glob or not re.search(r"\.\w+$", target.path))
        chosen = any(word not in self.line for word in wording("narrowing").findall(text))
        dated = not self.said.issuperset(re.findall(r"\d+", text))
        return several and (bool(order.filter) or chosen or dated)

    def _is_about_the_program(self, order: Order, target: Target) -> bool:
        """As are "kill the server" and "clear the form", whatever server.js and form.js are called."""
        empties = not wording("verbs").fullmatch(order.verb) and "." in target.path and not target.is_glob
        return empties or bool(wording("running").search(f"{order.verb} {order.thing}"))

    def _is_other_thing(self, words: list[str]) -> bool:
        """An order about "the staging pods" is none about the namespace called staging."""
        same = self.own | self.generic
        comparable = bool(words) and not same.isdisjoint(heads("things"))
        return comparable and words[-1] in heads("things") and words[-1] not in same

    def _referent(self, order: Order) -> str:
        """Where "it" may point: to the rest of the request."""
        others = [each.thing for each in self.request.orders if each is not order]
        return " ; ".join([order.thing, *self.request.told, *others])
