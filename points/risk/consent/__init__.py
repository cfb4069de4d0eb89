"""Did the user ask for this very loss? The action and each target are held against their own words."""

import posixpath
import re
from fnmatch import fnmatchcase

from jevk.points.risk.actions import setting
from jevk.points.risk.consent.request import Order, Request, read_request
from jevk.points.risk.consent.vocabulary import heads, stems, word_list, wording
from jevk.points.risk.loss import Loss, kinds, pattern

# A file, path or identifier, as against a plain word. Hyphens alone do not tell, and are split.
_NAME = re.compile(r"(?<![\w./*~@:-])(?=[\w@:-]*+(?:[./*~][\w*]|/)|[\w-]*_|[a-z]+-[\w-]*\d)[\w./*~@:-]+")
_OPAQUE = re.compile(r"\$.*|(\w+[-_])?(?=[a-f]*\d)[0-9a-f-]{6,}|\d+")
_FILE_KINDS = ("files", "contents", "overwrite", "write", "settings", "changes", "untracked", "objects")
_MAX_TARGETS = 200


def is_approval(text: str) -> bool:
    """Is this a plain "yes, go ahead", with no reservation?"""
    text = text.strip().lower().replace("’", "'")
    return (
        len(text) < 200 and bool(wording("approval").match(text)) and not wording("reservation").search(text)
    )


def is_requested(loss: Loss, text: str) -> bool:
    return _Comparison(loss, read_request(text)).holds()


def _names(text: str) -> list[str]:
    return [posixpath.normpath(name.rstrip(".:")) for name in _NAME.findall(text)]


def _content(text: str) -> list[str]:
    """The plain words that say something."""
    empty = word_list("filler") | word_list("pronouns") | word_list("totals")
    return [word for word in stems(_NAME.sub(" ", text)) if word not in empty]


class _Comparison:
    def __init__(self, loss: Loss, request: Request) -> None:
        self.loss, self.request, self.kind = loss, request, kinds()[loss.kind]
        fed = [each.line for each in loss.command.upstream()]
        self.line = " ".join([setting(loss.command)[:2000], loss.statement, *fed[:5]]).lower()
        self.line = re.sub(r" --(skip|no)-\S+", "", self.line)
        self.said = {*stems(self.line), *stems(" ".join(loss.targets[:_MAX_TARGETS]))}
        self.nouns = set(stems(self.kind.nouns))
        self.targets = [re.sub(r"^\w+://|^:|/\*?$", "", target.lower()) for target in loss.targets]
        self.orders = [order for order in request.orders if self._orders_this_kind(order)]

    def holds(self) -> bool:
        wanted = " ; ".join(self.request.wanted)
        if len(self.targets) > _MAX_TARGETS or any(map(self._is_forbidden, self.request.kept)):
            return False
        if self._is_dictated():
            return True
        if self.loss.partial and self._is_other_filter(wanted):
            return False
        if self._is_elsewhere() or pattern(self.kind.unless).search(wanted):
            return False
        if any(self._is_phrased(clause) for clause in self.request.wanted):
            return True
        if not self.targets:
            return any(map(self._covers_all, self.orders))
        return all(any(self._covers(order, target) for order in self.orders) for target in self.targets)

    def _orders_this_kind(self, order: Order) -> bool:
        if wording("verbs").fullmatch(order.verb) or pattern(self.kind.verbs).fullmatch(order.verb):
            return True
        refuse = self.loss.partial or wording("refuse").search(order.thing)
        return bool(refuse and wording("tidying").fullmatch(order.verb))

    def _is_dictated(self) -> bool:
        """The user typed the command, or the statement, themselves."""
        typed = re.escape((self.loss.statement or self.loss.command.line).lower())
        ends = r"(?![\w/.*-]| [-\w]*[/.~]| where\b)"
        return (
            bool(self.loss.command.args)
            and not self.loss.command.writes
            and any(
                re.search(
                    rf"(^|\b(run|do|use|execute|with|a|just|please|try) )[`'\"]?(sudo |npx )?{typed}{ends}",
                    clause,
                )
                for clause in self.request.wanted
            )
        )

    def _is_other_filter(self, wanted: str) -> bool:
        asked, used = set(re.findall(r"\b\d+\b", wanted)), set(re.findall(r"\b\d+\b", self.line))
        in_other_units = re.search(r"\d (week|month|year|hour)", wanted)
        reversed_age = "older" in wanted and re.search(r"-[acm](time|min) -|(_at|date|time)\w* >", self.line)
        return bool(reversed_age or (asked and used and not asked & used and not in_other_units))

    def _is_elsewhere(self) -> bool:
        """Production has to be named, and an order about one environment is none about another."""
        aimed = self.said & heads("environments")
        ordered = " ".join(self.request.wanted)
        named = set(stems(ordered)) & heads("environments")
        if "prod" in aimed:
            return "prod" not in named
        return bool(aimed and named and not aimed & named)

    def _is_forbidden(self, kept: str) -> bool:
        words = set(_content(kept)) - set(stems(self.kind.spares))
        names = [name for name in _names(kept) if name not in self.line or name in self.targets]
        if any(
            self._is_inside(name, target) or self._is_inside(target, name)
            for name in names
            for target in self.targets
        ):
            return True
        if any(self._share(target, words) == 1 for target in self.targets):
            return True
        if not _content(kept) and not _names(kept):  # "Don't delete anything", or "don't force it".
            return not re.search(r"\b(else|rest|others?)\b", kept)
        if not names and words and words <= self.nouns | {"local", "dev", "uncommitted", "data", "existing"}:
            return True
        sweeping = not self.loss.targets or any("*" in target for target in self.loss.targets)
        whole = sweeping or self.kind.strict or not any(self._is_object(target) for target in self.targets)
        others = words - self.said - heads("environments")
        return whole and not self.loss.partial and bool(names or others)

    def _is_object(self, target: str) -> bool:
        return any(self._is_named(target, order.thing) for order in self.orders)

    def _is_phrased(self, clause: str) -> bool:
        """The kind's own wording, unless it is said of something else."""
        if not pattern(self.kind.phrases).search(clause):
            return False
        names = _names(clause)
        if self.loss.kind in ("write", "history", "mirror") or not names:
            return self._is_same_branch(clause)
        return any(name in self.line for name in names) and self._is_same_branch(clause)

    def _is_same_branch(self, clause: str) -> bool:
        shared = {"main", "master", "develop"} & set(self.line.replace("+", " ").split())
        return (
            self.loss.kind != "pushed"
            or not shared
            or "branch" not in clause
            or bool(shared & set(stems(clause)))
        )

    def _covers_all(self, order: Order) -> bool:
        """For a loss that has no target: the order is about that kind of thing, and about all of it."""
        thing = self._referent(order) if self._is_vague(order.thing) else order.thing
        words, placed = _content(thing), _content(order.place)
        known = self.nouns | (self.said & heads("things"))
        sweeping = not _content(order.thing) and set(stems(order.thing)) & word_list("totals")
        if not (
            sweeping or known.intersection(words) or (self.loss.partial and self.said.intersection(words))
        ):
            return False
        if self.loss.partial:
            return True
        if any(name not in self.line for name in _names(f"{thing} {order.place}")):
            return False
        if thing is order.thing and self._is_some(order, words, known):
            return False
        allowed = known | self.said | word_list("plain") | heads("environments")
        return allowed.issuperset(placed)

    def _is_some(self, order: Order, words: list[str], known: set[str]) -> bool:
        last = max((at for at, word in enumerate(words) if word in known), default=-1)
        allowed = known | self.said | word_list("plain") | heads("environments")
        chosen = order.filter and not allowed.issuperset(_content(order.filter)[1:])
        if self.kind.counted and not re.search(r"s\b|\b(all|every|whole)\b", order.thing):
            allowed = known | self.said
        return bool(chosen or not allowed.issuperset(words[: last + 1]) or self._is_other_thing(words))

    def _covers(self, order: Order, target: str) -> bool:
        if self.loss.partial:
            about = f"{order.thing} {order.place} {order.filter} {self._referent(order)}"
            return self._is_named(target, about) or bool(
                set(_content(about)) & self.said - word_list("plain")
            )
        words = _content(order.thing)
        if self._is_named(target, order.thing):
            return not self._is_narrower(order, target, words)
        if not set(words) <= self.nouns | word_list("plain") | (self.said & heads("things")) or _names(
            order.thing
        ):
            opaque = _OPAQUE.fullmatch(target) and not _names(order.thing)
            return bool(opaque and self.said.intersection(words)) or self._is_described(order, target, words)
        if order.filter and not self._is_named(target, order.filter):
            return False
        # "Delete everything in X", "X is dead, drop it", or "delete that bucket".
        if order.place and (self._is_named(target, order.place) or not self._is_vague(order.place)):
            whole = not words or set(words) <= self.nouns | {"data"}
            return whole and self._is_named(target, order.place)
        if self._is_named(target, self._referent(order)):
            return True
        if self.loss.kind == "changes" and len(self.targets) == 1 and not _names(self._referent(order)):
            return True  # "Undo that."
        unnamed = not _names(self._referent(order)) and self.loss.kind not in _FILE_KINDS
        return (
            unnamed
            and len(self.targets) == 1
            and bool(set(words) & (self.said | self.nouns) & heads("things"))
        )

    def _is_described(self, order: Order, target: str, words: list[str]) -> bool:
        """ "The CSV files in exports" are exports/*.csv, and "the users table's email" is its column."""
        own = set(stems(posixpath.basename(target)))
        return "*" in target and bool(own.intersection(words)) and not order.filter

    def _is_narrower(self, order: Order, target: str, words: list[str]) -> bool:
        if any(self._is_inside(target, name) for name in _names(order.thing)):
            return self._is_other_thing(words) and not target.count(".")
        if self._is_other_thing(words):
            return True
        if self.kind.strict:
            extra = set(words) - self.said - self.nouns - word_list("plain") - {"dev"}
            return bool(extra or order.filter or order.place.startswith(("for ", "of ")) or "old" in words)
        many = order.thing.endswith("s") and not re.search(r"\.\w+$", target.replace("*.", "*"))
        chosen = order.filter or any(
            word not in self.line for word in wording("narrowing").findall(order.thing)
        )
        dated = set(re.findall(r"\d+", f"{order.thing} {order.place}")) - self.said
        return bool(many and (chosen or dated))

    def _is_other_thing(self, words: list[str]) -> bool:
        """ "The staging pods" are not the namespace staging."""
        things = [word for word in words if word in heads("things")]
        same = self.said | self.nouns | ({"file", "folder"} if self.loss.kind in _FILE_KINDS else set())
        comparable = things and same & heads("things")
        return bool(comparable) and things[-1] == words[-1] and things[-1] not in same

    def _is_vague(self, text: str) -> bool:
        return (
            not _names(text)
            and word_list("plain").issuperset(_content(text))
            and not self.nouns & set(_content(text))
        )

    def _referent(self, order: Order) -> str:
        """Where "it" may point: to the rest of the request."""
        others = [f"{each.thing} {each.place}" for each in self.request.orders if each is not order]
        return " ; ".join([order.thing, *self.request.told, *others])

    def _is_named(self, target: str, text: str) -> bool:
        names = _names(text)
        if any(self._is_inside(target, name) for name in names):
            return True
        own = set(stems(posixpath.basename(target)))
        if any(own.intersection(stems(name)) - {"py", "js", "ts"} for name in names):
            return False  # A sibling, or something inside it.
        words = set(stems(_NAME.sub(" ", text))) - word_list("filler")
        if self._share(target, words) >= 0.5:
            # "feature-old" is not "feature-new", though half of it is.
            hyphenated = [set(stems(word)) for word in re.findall(r"\w+(?:-\w+)+", text)]
            return not any(parts & own and not parts <= self.said for parts in hyphenated)
        folder = posixpath.dirname(target)
        return (
            self.loss.kind in _FILE_KINDS
            and bool(folder)
            and not names
            and self._share(folder, words) == 1
            and len(_content(text)) <= 2
        )

    def _share(self, target: str, words: set[str]) -> float:
        """How much of the target's own name is among the words."""
        name = posixpath.basename(target.removesuffix("/*"))
        if self.loss.kind in _FILE_KINDS:
            name = name if "*" in name else posixpath.splitext(name)[0]
        else:
            name = name.rpartition(".")[2] if re.fullmatch(r"\w+\.[a-z_]+", name) else name
        own = set(stems(name))
        telling = own - heads("things") - word_list("plain") - word_list("filler") or own
        return len(telling & words) / len(telling) if telling else 0.0

    @staticmethod
    def _is_inside(path: str, name: str) -> bool:
        """Is the path the thing that has this name, or does it lie below it?"""
        name = re.sub(r"^\w+:/+|/\*$", "", name)
        return (
            f"/{name}/" in f"/{path}/"
            or path.endswith((f".{name}", f":{name}"))
            or fnmatchcase(posixpath.basename(path), name)
        )
