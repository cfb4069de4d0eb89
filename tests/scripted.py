"""A scripted judge in place of a model, and a real kernel to drive with events."""

import os

from msgspec import structs

from jevk.hosts.bootstrap import installed_plugins, site_at
from jevk.kernel import effects
from jevk.kernel.core import Kernel, Runtime
from jevk.kernel.dispatch import dispatch
from jevk.kernel.judge import Traits
from jevk.kernel.plugins import Plugins
from jevk.kernel.questions import Answer, Choice, Noul, Reply, Usage
from jevk.kernel.records import OutcomeRecord, VerdictRecord
from jevk.kernel.session import Session
from jevk.ledger.content.store import FileStore

EVERY_EFFECT = tuple(effects.Effect.__subclasses__())


class ScriptedJudge:
    """`script(id, question)`, or a dict by id, gives P(yes), a winning label or level, a whole
    distribution, or None to leave the question unanswered."""

    def __init__(self, script, name="scripted", **traits):
        self.traits = Traits(name=name, **traits)
        self.asked = []
        self._script = (lambda key, _: script.get(key)) if isinstance(script, dict) else script

    def ask(self, ask, deadline):
        self.asked.append(ask)
        given = {key: self._script(key, question) for key, question in ask.questions.items()}
        answers = {
            key: _answer(ask.questions[key], value) for key, value in given.items() if value is not None
        }
        return Reply(answers, "script-1", Usage(requests=1, tokens=10))


def _answer(question, value):
    if isinstance(question, Noul):
        return Answer.noul(value)
    kind = "choice" if isinstance(question, Choice) else "score"
    labels = list(question.options) if kind == "choice" else [str(n) for n in range(len(question.levels))]
    given = {str(k): p for k, p in value.items()} if isinstance(value, dict) else {str(value): 1.0}
    assert given.keys() <= set(labels)
    return Answer(kind, {label: given.get(label, 0.0) for label in labels})


class Rig:
    """One session of a kernel with the given judges as its tiers. It keeps the records that are made."""

    def __init__(self, *judges, mode=None, plugins=None, honours=EVERY_EFFECT, recording=False):
        plugins = Plugins(*plugins) if plugins else installed_plugins()
        site = site_at(env=os.environ | ({"JEVK_MODE": mode} if mode else {}), plugins=plugins)
        assert not site.errors
        self.records, self.faults = [], []
        self.session, self.honours = Session(remember=plugins.remember), honours
        self.kernel = Kernel(
            site,
            plugins,
            FileStore.of(site),
            lambda names, explicit: [
                judge for judge in judges if names is None or judge.traits.name in names
            ],
            Runtime(record=None if recording else self.records.append, fault=self.faults.append),
        )

    def decide(self, point, /, **subject):
        return self.kernel.call(point, subject).verdict

    def send(self, *events, faults=False):
        """The effects of the last event."""
        for event in events:
            result = dispatch(self.kernel, structs.replace(event, session="s"), self.honours, self.session)
        assert faults or not self.faults, self.faults
        return result

    def verdicts(self, point):
        return [
            record for record in self.records if isinstance(record, VerdictRecord) and record.point == point
        ]

    def outcomes(self, point):
        return [
            record for record in self.records if isinstance(record, OutcomeRecord) and record.point == point
        ]
