"""The extension points, used as docs/plugins.md describes them."""

import pytest

from jevk.kernel.effects import Alert, Note, Notice, Save
from jevk.kernel.events import Prompt, ToolCall, ToolEvent, ToolResult, TurnEnd
from jevk.kernel.plugins import Plugins, hookimpl
from jevk.kernel.point import Point, Subject, Verdict
from tests.scripted import Rig


class Step(Subject, frozen=True):
    tool: str
    request: str


class OnlyRules(Point[Step, Verdict]):
    name = "test.only-rules"
    events = (ToolEvent,)

    def rules(self, step):
        return Verdict(rule=f"{step.tool} for {step.request}")


def offering(*points):
    class Plugin:
        @hookimpl
        def jevk_points(self):
            return points

    return Plugin()


def test_a_point_with_only_rules_hears_the_subclasses_of_its_event():
    rig = Rig(plugins=[offering(OnlyRules)])
    rig.send(Prompt(text="tea"), ToolCall(tool="Boil"), ToolResult(tool="Pour"))
    assert [record.rule for record in rig.verdicts(OnlyRules.name)] == ["Boil for tea", "Pour for tea"]


def test_a_point_hears_only_its_tools_and_hosts_are_told_which():
    class Narrow(OnlyRules):
        tools = {ToolCall: ("Edit", "mcp__*")}

    rig = Rig(plugins=[offering(Narrow)])
    rig.send(ToolCall(tool="Read"), ToolCall(tool="mcp__db__query"))
    assert [record.rule for record in rig.verdicts(Narrow.name)] == ["mcp__db__query for "]
    assert Plugins(offering(Narrow), installed=False).tools == {
        ToolCall: ("Edit", "mcp__*"),
        ToolResult: ("*",),
    }


def test_wrappers_see_and_change_the_results_of_a_hook():
    heard = []

    class Wrapper:
        @hookimpl(wrapper=True)
        def jevk_points(self):
            return [*(yield), [OnlyRules]]

        @hookimpl(hookwrapper=True)
        def jevk_recorded(self, record):
            heard.append(record.point)
            yield

    rig = Rig(plugins=[Wrapper()], recording=True)
    rig.decide(OnlyRules.name, tool="Boil", request="tea")
    assert heard == [OnlyRules.name] and not rig.kernel.plugins.problems


@pytest.mark.parametrize("early", [True, False])
def test_a_wrapper_that_raises_costs_no_point(early):
    class Wrapper:
        @hookimpl(wrapper=True)
        def jevk_points(self):
            if not early:
                yield
            raise RuntimeError("oops")

    plugins = Plugins(Wrapper())
    assert "tool.risk" in plugins.points and "oops" in plugins.problems[0]


@pytest.mark.parametrize(("effect", "now", "later"), [(Alert, [Note], [Notice]), (Save, [], [])])
def test_an_alert_reaches_the_user_when_the_host_can_show_it_and_a_save_is_silent(effect, now, later):
    class Teller(OnlyRules):
        def effect(self, step, verdict):
            return effect("Lost \x1b[2Jnotes.txt")

    rig = Rig(mode="active", plugins=[offering(Teller)], honours=(Note,))
    effects = rig.send(ToolResult(tool="Pour"))
    assert [type(each) for each in effects] == now and not any("\x1b" in each.text for each in effects)
    rig.honours = (Notice,)
    assert [type(each) for each in rig.send(TurnEnd())] == later
    assert [(record.action, record.applied) for record in rig.verdicts(Teller.name)] == [
        (effect.action, True)
    ]
