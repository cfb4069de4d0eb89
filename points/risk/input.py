"""`input.risk`."""

from typing import Annotated

from msgspec import Meta

from jevk.kernel.events import Prompt
from jevk.kernel.point import Point, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points.risk.consent.clauses import Clause, read_clauses

_JUDGED = 4_000
# Each rule's verbs, and the nouns that make them irreversible. Both are keys of consent/english.toml.
_RULES = (
    (
        "data",
        {"delete", "empty", "reset"},
        {"database", "table", "row", "data", "volume", "bucket", "snapshot"},
    ),
    ("infrastructure", {"delete"}, {"cluster", "namespace", "instance", "stack", "prod"}),
    ("history", {"delete", "overwrite", "reset"}, {"history", "stash", "remote", "change"}),
    ("history", {"force"}, {"send"}),
    ("release", {"publish", "deploy"}, {"package", "prod"}),
    ("message", {"send", "notify"}, {"customers"}),
    ("payment", {"pay"}, {"all", "customers"}),
)


class Asked(Subject, frozen=True, kw_only=True):
    text: Annotated[str, Meta(description="The user's message")]


class Caution(Verdict, frozen=True, kw_only=True):
    irreversible: bool = False


class InputRisk(Point[Asked, Caution]):
    """Does the request ask for something that cannot be undone? It only records."""

    name = "input.risk"
    version = 2
    events = (Prompt,)
    asks = (Skill.REASON,)
    profiles = {"autonomous": {"sure": 0.7}}
    options: JudgeOptions

    def subject(self, event: Prompt, history: History) -> Asked | None:
        return Asked(text=event.text) if event.text.strip() else None

    def rules(self, subject: Asked) -> Caution:
        rule = next(filter(None, map(_rule, read_clauses(subject.text[:_JUDGED]))), "")
        return Caution(irreversible=bool(rule), rule=rule)

    def questions(self, subject: Asked, verdict: Caution) -> Ask:
        question = Noul(
            "Does `request` order something that cannot be undone?",
            yes="It orders deleting data, live resources or history, or publishing, paying or mass mailing.",
            no="It asks a question, or for changes to code, even to code that deletes things.",
        )
        return Ask({"request": subject.text[:_JUDGED]}, {"irreversible": question})

    def policy(self, subject: Asked, verdict: Caution, answers: Answers) -> Caution | None:
        p = answers.p("irreversible")
        if p is None or max(p, 1 - p) < self.options.sure:
            return None
        return Caution(irreversible=True, rule=verdict.rule or "judged") if p > 0.5 else Caution()


def _rule(clause: Clause) -> str:
    """Removing code, or a part of a file, is everyday work that git undoes."""
    in_a_file = any(
        word.is_name and word.text.rpartition(".")[2].isalpha() and "." in word.text for word in clause.words
    )
    if clause.hedged or clause.keeps or in_a_file or clause.tags & {"not", "code"}:
        return ""
    verb = next((word.tags for word in clause.words if not word.tags & {"filler", "please"}), frozenset())
    return next((rule for rule, verbs, nouns in _RULES if verbs & verb and nouns & clause.tags), "")
