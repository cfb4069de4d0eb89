"""Strict consent, for what cannot be undone: did the user order this very loss?

An order has a fitting verb and names the target. Each of its other words must be known to change nothing,
or must be in the command too. So "drop the discount column from the PDF" is no order about a database,
and neither is any wording that the word lists do not hold.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from jevk.points._shared.shell import Command
from jevk.points.risk.consent.clauses import DESTROYING, Clause, read_clauses
from jevk.points.risk.consent.conversation import Statement
from jevk.points.risk.consent.lexicon import Word, group, stems, tags_of
from jevk.points.risk.consent.naming import Naming, covers
from jevk.points.risk.readers import REMOTE_HOST, Loss

STANDING = 5  # Statements. An order survives a few asides, and not a whole day's work.
_MAX_TARGETS = 50  # Nobody names more, one by one.
_MAX_WORDS = 60  # Of a clause that is an order.
_NEAR = 10  # Clauses around an order, in which an "it" or an environment is looked for.
_NEUTRAL = frozenset(
    {"filler", "please", "of", "to", "with", "it", "them", "all", "only", "yes", "ok", "run"}
)
_PLACES = frozenset({"database", "instance", "cluster", "namespace", "project", "repo", "stack"})
_FILTERS = frozenset({"range", "old", "last", "number"})
_UNPROMPTED = re.compile(r"--?(auto-approve|y|yes|no-?input|q|quiet)")
# A filter that takes the newest, or all but the named, is nearly always the wrong way round.
_BACKWARDS = re.compile(r"-[acm](time|min) -|(_at|date|time)\w{0,9} >| (!|-not) -i?name ")
_AMOUNT = re.compile(r"(?i)[~$]*[\d.]+(?:[kmgt]i?b?|/\w+)?")
_OPAQUE = re.compile(r"\$.*|(\w+[-_])?(?=[a-f]*\d)[0-9a-f-]{6,}")


def is_ordered(loss: Loss, statements: Sequence[Statement]) -> bool:
    """A recent statement orders this loss, and no later one casts doubt on that."""
    if len(loss.targets) > _MAX_TARGETS:
        return False
    matcher = _Matcher(loss)
    for statement in reversed(statements[-STANDING:]):
        if statement.spent or not statement.whole:
            return False
        if matcher.orders(statement):
            return True
        if matcher.doubts(statement):
            return False
    return False


class _Matcher(Naming):
    def orders(self, statement: Statement) -> bool:
        clauses = read_clauses(statement.text, statement.offered)
        if any(self._forbids(clause) for clause in clauses if clause.keeps):
            return False
        context = read_clauses(statement.context, True)
        wanted = set(self.loss.targets or [""])
        commands = [each for each in (self.loss.command, self.loss.caller) if each]
        # From the end, since nothing counts that stands before a change of mind.
        for at in reversed(range(len(clauses))):
            clause, nearby = clauses[at], clauses[max(0, at - _NEAR) : at + _NEAR]
            if self._takes_back(clause) and not statement.offered:
                break
            if clause.hedged or clause.keeps or "not" in clause.tags or len(clause.words) > _MAX_WORDS:
                continue
            sentence = [each for each in nearby if each.sentence == clause.sentence and not each.keeps]
            if any("but" in each.tags for each in clauses[at + 1 : at + _NEAR] if each in sentence):
                continue
            if any(self._is_typed(clause, command) for command in commands):
                return True
            if self._has_verb(clause):
                before = [*context[-_NEAR:], *clauses[max(0, at - _NEAR) : at]]
                wanted -= self._ordered_targets(clause, before, sentence)
        return not wanted

    def doubts(self, statement: Statement) -> bool:
        """Could a message that orders nothing be a change of mind? One with no known word could."""
        clauses = [each for each in read_clauses(statement.text, statement.offered) if not each.pasted]
        doubting = {"not", "withdraw", "keep", "except", "move"} | (self.nouns & group("nouns")) | {"data"}
        # A bare name from the command answers a question such as "which region?".
        names = [word.is_name and self.is_in_command(word) for clause in clauses for word in clause.words]
        known = any(clause.tags for clause in clauses) or bool(names and all(names))
        if statement.context.rstrip().endswith("?") and any("run" in each.tags for each in clauses):
            # In "oops, try again", the "oops" is about the agent's question.
            clauses = [each for each in clauses if each.words[0].text.lower() != "oops" or each.words[1:]]
        return not known or any(clause.tags & doubting or self.named(clause.words) for clause in clauses)

    def _is_typed(self, clause: Clause, command: Command) -> bool:
        """The clause is the command itself, with at most a "please run" around it."""
        statement = self.loss.statement if command is self.loss.command else ""
        typed = [
            word for word in (statement or command.line)[:2000].split() if not _UNPROMPTED.fullmatch(word)
        ]
        if (
            not typed
            or len(clause.words) < min(2, len(typed))
            or len(parts := set(stems(" ".join(typed)))) < 2
        ):
            return False
        texts = [word.text for word in clause.words]
        return (
            parts <= set(stems(" ".join(texts)))
            and all(word in texts for word in typed if re.fullmatch(r"--?\w[\w-]*", word))
            and all(
                word.tags & _NEUTRAL or parts.issuperset(stems(word.text)) or self.is_in_command(word)
                for word in clause.words
            )
        )

    def _has_verb(self, clause: Clause) -> bool:
        """A part of the command counts too, as in "run db:reset"."""
        quoted = [word.text for word in clause.words if "run" in clause.tags and self.is_in_command(word)]
        return bool((clause.tags | tags_of(stems(" ".join(quoted)))) & self.verbs)

    def _ordered_targets(
        self, clause: Clause, before: Sequence[Clause], sentence: Sequence[Clause]
    ) -> set[str]:
        everything = set(self.loss.targets or [""])
        if self.kind.loose:
            return everything
        words = self._without_reason(clause.words)
        named = self.named(words)
        # "Remove tags" is more likely about a feature than about the table of that name.
        vague = (
            self.loss.statement
            and not self.loss.partial
            and all(map(str.isalpha, named))
            and not clause.tags & self.nouns
        )
        if named and vague and any(word.text.lower() == "remove" for word in words):
            return set()
        referent = None if named else self._referent(before, singular="it" in clause.tags)
        meanings = _meanings([*sentence, referent] if referent else sentence)
        if not (
            self._is_plain(words, named)
            and self._is_same_place(meanings, bool(named))
            and self._goes_no_further(meanings)
        ):
            return set()
        if referent:
            several = clause.tags & {"them", "plural"}
            named = {
                target for each in (before if several else [referent]) for target in self._subjects(each)
            }
            other = any(word.is_name and not self.is_in_command(word) for word in referent.words)
            if not named and other and not self.kind.outward:
                return set()
        if "trunk" in self.environments and not named and "trunk" not in _meanings([clause]):
            return set()
        return named or (everything if self._needs_no_name(clause, referent) else set())

    def _without_reason(self, words: Sequence[Word]) -> Sequence[Word]:
        """Cut what only explains: "delete it | to save money", "replace .env | with the example"."""
        for at in range(2, len(words) - 1):
            start, word, following = words[:at], words[at], words[at + 1]
            tags = {tag for each in start for tag in each.tags}
            replaces = (
                self.is_file
                and tags & {"overwrite", "undo", "reset"}
                and word.tags & {"of", "to", "with", "talk"}
            )
            purpose = "to" in word.tags and following.tags <= {"make", "clean"} and not following.is_name
            if replaces and self.loss.targets and len(self.named(start)) == len(self.loss.targets):
                return start
            if purpose and "delete" in tags and not (self.kind.whole or self.loss.partial):
                return start
        return words

    def _is_plain(self, words: Sequence[Word], named: set[str]) -> bool:
        """No word of the order could make it about something else, or about less."""
        one = any(word.text.lower() in ("a", "an") or word.tags == {"row"} for word in words)
        if self.kind.whole and one and not any("all" in word.tags for word in words):
            return False
        verb = next((at for at, word in enumerate(words) if word.tags & self.verbs), -1)
        starts = [0, *(at for at, word in enumerate(words) if at and word.tags & {"of", "to"}), len(words)]
        exact = not self.kind.whole and not any("*" in target for target in named)
        for start, end in pairwise(starts):
            phrase = words[start:end]
            has_target, has_noun = bool(self.named(phrase)), any(word.tags & self.nouns for word in phrase)
            for at, word in enumerate(phrase, start):
                # In "the useless coupons table", the name and the noun leave no doubt what is meant.
                leads = at > verb and any(
                    each.tags & self.nouns or self.named([each]) for each in words[at + 1 : end]
                )
                describes = "old" in word.tags or (
                    has_noun and leads and not word.is_name and not word.tags & {"last", "rest"}
                )
                adjective = (
                    word.tags and word.tags <= DESTROYING and verb + 1 < at < len(words) - 1
                )  # "The empty files".
                if not (
                    self.is_in_command(word)
                    or (self._is_neutral(word) and not adjective)
                    or (exact and has_target and describes)
                    or (not start <= verb < end and word.tags & _PLACES and (has_noun or not has_target))
                    or (self.kind.outward and 0 <= verb < at and self._says_what_is_sent(word, words[at:]))
                ):
                    return False
        return True

    def _is_neutral(self, word: Word) -> bool:
        neutral = _NEUTRAL | self.verbs | self.nouns | self.related | {"cloud", "thanks", "question"}
        neutral |= group("environments") - {"trunk"}
        return bool(word.tags & neutral or (self.loss.partial and word.tags & _FILTERS))

    def _says_what_is_sent(self, word: Word, rest: Sequence[Word]) -> bool:
        """`npm publish` does not say what it publishes, so the order may. It may not give another number."""
        if word.is_name:
            numbered = any(map(str.isdigit, "".join(self.loss.targets))) and any(map(str.isdigit, word.text))
            return self.kind.unnamed and not numbered
        destination = any(each.tags & {"package", "prod"} for each in rest)
        return destination and not word.tags & (group("grammar") - {"last"} | {"code"})

    def _referent(self, before: Sequence[Clause], singular: bool) -> Clause | None:
        """The nearest earlier clause that is about a thing, for an order that says "it" or "that bucket"."""
        things = group("nouns") - {"change", "data"}
        for clause in reversed(before):
            if singular and _only_describes(clause) and not self.named(clause.words):
                continue
            has_name = any(word.is_name and not _AMOUNT.fullmatch(word.text) for word in clause.words)
            if clause.tags & things or has_name or self.named(clause.words):
                return clause
        return None

    def _subjects(self, clause: Clause) -> set[str]:
        """The targets that a clause is about. "There is a bad row in users" is about a row."""
        marks = (at for at, word in enumerate(clause.words) if word.tags & {"of", "to"})
        words = clause.words if "all" in clause.words[0].tags else clause.words[: next(marks, None)]
        others = {tag for word in words if not self.is_in_command(word) for tag in word.tags & group("nouns")}
        return (
            self.named(words)
            if others <= self.nouns | self.related | _PLACES and not clause.pasted
            else set()
        )

    def _needs_no_name(self, clause: Clause, referent: Clause | None) -> bool:
        words = [*clause.words, *(referent.words if referent and clause.tags & {"it", "them"} else ())]
        tags = {tag for word in words for tag in word.tags}
        has_verb = any(word.tags & self.verbs for word in clause.words)
        has_noun = bool(tags & self.nouns - (set() if has_verb else {"it", "all"}))
        quoted = {word.text for word in clause.words if self.is_in_command(word) and not word.tags & _NEUTRAL}
        if self.loss.targets and not self.kind.unnamed:
            opaque = all(map(_OPAQUE.fullmatch, self.loss.targets))
            return (self.loss.partial and len(quoted) > 1) or (opaque and has_noun and referent is not None)
        if self.kind.plural and not self.loss.targets and not self.loss.partial:
            return has_noun and bool(tags & {"plural", "all", "data", "empty"})
        return has_noun or (self.loss.command.program in quoted and len(quoted) > 1)

    def _is_same_place(self, meanings: set[str], named: bool) -> bool:
        """Production and the main branch must be named. An order about one environment fits no other."""
        said = meanings & group("environments") - {"trunk"}
        if not self.environments & {"prod", "trunk"} <= meanings:
            return False
        if not said or said & self.environments or self.loss.kind == "pushed":
            return True
        if self.loss.kind == "remote-branch":
            return "remote" in meanings
        # The command names no environment, so it acts on this machine or on the default one.
        fits = said == {"dev"} or (named and "prod" not in said and not self.kind.whole)
        return fits and not self.environments and not REMOTE_HOST.search(self.line)

    def _goes_no_further(self, meanings: set[str]) -> bool:
        backwards = self.loss.partial and _BACKWARDS.search(self.line)
        return not backwards and all(meanings & words for words in self.further_words())

    def _takes_back(self, clause: Clause) -> bool:
        first, tags, words = clause.words[0].tags, clause.tags, clause.words
        bare_no = "not" in tags and all(word.tags & (_NEUTRAL | self.verbs | {"not"}) for word in words)
        has_verb = any(word.tags & self.verbs for word in words)
        narrows = "only" in first and not (clause.keeps or has_verb)
        instead = "lets" in first and "it" in tags and not has_verb
        # "Is she right?" is about the order. "Where is the log?" has a subject of its own.
        wonders = clause.asks and not (tags & group("nouns") or any(word.is_name for word in words))
        return not clause.pasted and ("withdraw" in tags or bare_no or narrows or instead or wonders)

    def _forbids(self, clause: Clause) -> bool:
        """Does a clause that keeps something forbid this loss?"""
        things = clause.things
        inside = any(
            covers(target, word.text) for word in things if word.is_name for target in self.loss.targets
        )
        if clause.pasted:
            return inside
        if self.loss.partial and "last" in clause.tags:  # "Keep the newest five" is what the filter does.
            return False
        if not things:
            return "rest" not in clause.tags
        if all(word.tags & set(self.kind.spares.split()) for word in things):
            return False
        if inside or self.named(things) or "it" in clause.tags:
            return True
        if all(word.tags & (self.nouns | {"data", "dev"}) for word in things):
            return True
        # A bulk delete also removes what the user asked to keep, unless the command excludes it.
        in_folder = self.is_file and any("." in word.text and "/" not in word.text for word in things)
        everything = (
            not self.loss.targets or self.kind.whole or any("*" in each for each in self.loss.targets)
        )
        bulk = everything or in_folder or "except" in clause.tags
        return bulk and not self.loss.partial and not all(map(self.is_in_command, things))


def _only_describes(clause: Clause) -> bool:
    """An "it" cannot mean "212 rows", or the place in "on db1"."""
    nouns = [word for word in clause.words if word.tags & group("nouns")]
    if not nouns:
        return "of" in clause.words[0].tags
    amounts = all(_AMOUNT.fullmatch(word.text) for word in clause.words if word.is_name)
    return amounts and all("plural" in word.tags for word in nouns)


def _meanings(clauses: Sequence[Clause]) -> set[str]:
    """Names count too: shop-prod names production."""
    names = " ".join(word.text for clause in clauses for word in clause.words if word.is_name)
    return tags_of(stems(names)).union(*(clause.tags for clause in clauses))
