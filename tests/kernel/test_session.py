"""What a session remembers, however long it grows and across a restart."""

from msgspec import Struct

from jevk.kernel.effects import Note
from jevk.kernel.events import Event, Prompt, ToolResult, TurnEnd
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.session import MAX_EVENTS, MAX_IN_GROUP, Session
from jevk.ledger.content.journal import FileJournal
from tests.scripted import Rig


class Deployed(Event, frozen=True, kw_only=True):
    stage: str


class Nothing(Subject, frozen=True):
    pass


class Seen(Struct):
    turns: int = 0


class TwoTurns(Point[Nothing, Verdict]):
    name = "test.two-turns"
    events = (Deployed,)
    clue = Seen

    def rules(self, subject):
        return Verdict()

    def effect(self, subject, verdict):
        return Note("Deployed.")

    def watch(self, subject, verdict):
        return Seen()

    def outcome(self, watch, later):
        watch.clue.turns += isinstance(later, TurnEnd)
        return Outcome("confirmed", "two-turns") if watch.clue.turns == 2 else None


class Plugin:
    @hookimpl
    def jevk_points(self):
        return [TwoTurns]


def test_an_updated_clue_and_a_plugins_own_event_survive_a_restart(tmp_path):
    rig = Rig(mode="active", plugins=[Plugin()])
    for event in (Deployed(stage="test"), TurnEnd(), TurnEnd()):
        rig.session = Session(FileJournal(tmp_path / "journal"))
        rig.send(event)
    assert [outcome.why for outcome in rig.outcomes(TwoTurns.name)] == ["two-turns"]
    assert rig.session.history().events[0] == Deployed(session="s", stage="test")


def test_prompts_and_named_groups_outlast_any_number_of_other_events(tmp_path):
    def remember(event):
        return [event.tool] if getattr(event, "tool", "") in ("Edit", "Bash") else []

    request = "Delete drafts\n" + "log\n" * 20_000 + "but keep drafts/final.md\n" + "log\n" * 20_000
    session = Session(FileJournal(tmp_path / "journal"), remember)
    session.add(Prompt(text=request))
    for tool in ["Edit", *["Bash"] * 1000, *["Grep"] * 1000]:
        session.add(ToolResult(tool=tool, output="x" * 3000))
    for history in (session.history(), Session(FileJournal(tmp_path / "journal"), remember).history()):
        assert history.request == request
        assert [event.tool for event in history.turn()] == [
            "Edit",
            *["Bash"] * MAX_IN_GROUP,
            *["Grep"] * MAX_EVENTS,
        ]
