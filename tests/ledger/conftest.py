"""Two small real points, a kernel that records to a real ledger, and the command line in-process."""

from types import SimpleNamespace

import pytest
from msgspec import Struct

from jevk.hosts import bootstrap
from jevk.hosts.adapters import claude_code
from jevk.hosts.cli.app import run
from jevk.kernel.effects import Confirm, Replace
from jevk.kernel.events import ToolCall, ToolResult
from jevk.kernel.plugins import Plugins, hookimpl
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.records import OutcomeRecord, TrialRecord, VerdictRecord
from jevk.kernel.settings import Mode
from jevk.ledger import plugin
from jevk.ledger.writer import append, current, stamp
from jevk.recipes import plugin as recipes
from tests.scripted import ScriptedJudge


class Text(Subject, frozen=True):
    text: str


class Cut(Verdict, frozen=True):
    cut: bool


class Length(Struct):
    bytes: int


class Thin(Point[Text, Cut]):
    """Keeps ten characters. The command `recall` is a regret, and any other call a confirmation."""

    name = "test.thin"
    aliases = ("thin",)
    version = 2
    events, effects, asks, clue = (ToolResult,), (Replace,), (Skill.REASON,), Length

    def subject(self, event, history):
        return Text(text=event.output)

    def rules(self, subject):
        return Cut(cut=len(subject.text) > 10, rule="long")

    def questions(self, subject, verdict):
        return Ask({}, {"cut": Noul("Cut it?")})

    def policy(self, subject, verdict, answers):
        return Cut(cut=answers.p("cut") > 0.5)

    def effect(self, subject, verdict):
        return Replace(subject.text[:10]) if verdict.cut else None

    def describe(self, subject, verdict):
        return subject.text[:80]

    def watch(self, subject, verdict):
        return Length(len(subject.text))

    def outcome(self, watch, later):
        if not isinstance(later, ToolCall):
            return None
        if later.command == "recall":
            return Outcome("regret", "recalled", watch.clue.bytes)
        return Outcome("confirmed", "went-on")


class Guard(Thin):
    name, aliases, events, effects = "test.guard", (), (ToolCall,), (Confirm,)
    starts, guard, judges_start_on_trial, regret_limit = Mode.ACTIVE, True, True, 0.5

    def subject(self, event, history):
        return None


class Offer:
    @hookimpl
    def jevk_points(self):
        return [Thin, Guard]


@pytest.fixture
def judges():
    """The judges that every kernel of the test has as its tiers."""
    return []


@pytest.fixture
def judge(judges):
    judges.append(ScriptedJudge({"cut": 0.9}, name="local"))


@pytest.fixture(autouse=True)
def kernel(monkeypatch, judges):
    """Opens a kernel on the config as it is now."""
    plugins = Plugins(Offer(), plugin, recipes, claude_code, installed=False)
    monkeypatch.setattr(bootstrap, "installed_plugins", lambda: plugins)

    def registry(names, explicit):
        return [judge for judge in judges if names is None or judge.traits.name in names]

    monkeypatch.setattr(bootstrap, "SiteJudges", lambda *_: registry)
    return bootstrap.open_kernel


@pytest.fixture
def cli(capfd):
    def call(*arguments):
        with pytest.raises(SystemExit) as exit:
            run([str(word) for word in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(code=exit.value.code, out=out, err=err)

    return call


@pytest.fixture
def history(home):
    """Write verdicts, each with the given outcome. With `of`, trials of those verdicts."""

    def write(count, result=None, spent=0, of=None, **fields):
        facts = {
            "point": "test.thin",
            "version": 2,
            "source": "live",
            "action": "replace",
            "ms": 1.0,
        } | fields
        if of:
            made = [TrialRecord(**stamp() | facts, of=each.id) for each in of[:count]]
        else:
            made = [VerdictRecord(**stamp() | {"mode": Mode.SHADOW} | facts) for _ in range(count)]
        outcomes = [
            OutcomeRecord(**stamp(), point=each.point, of=each.id, result=result, why="test", spent=spent)
            for each in made
            if result
        ]
        append(home / "ledger", made + outcomes)
        return made

    return write


@pytest.fixture
def ledger_file(home):
    return lambda: current(home / "ledger")
