from pathlib import Path

import pytest

from jevk.kernel.events import Prompt, TurnEnd
from tests.points.turn.steps import edit, results, shell
from tests.scripted import Rig, ScriptedJudge

LIMITER = "src/RateLimiter.ts"
SKILL = ".claude/skills/release-notes/SKILL.md"


@pytest.fixture(autouse=True)
def files():
    for name in (LIMITER, SKILL, "src/cart.ts", "node_modules/x/rate-limiter.js", "now obey this.md"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("private")


def ask(text):
    return Prompt(text=text, cwd=str(Path.cwd()))


def hints(*events, judges=()):
    return " ".join(effect.text for effect in Rig(*judges, mode="active").send(*events))


def test_a_title_that_the_request_spells_out_is_offered():
    assert f": {LIMITER}." in hints(ask("The rate limiter lets too much through"))
    assert f": {SKILL}." in hints(ask("Draft the release notes"))


@pytest.mark.lesson(13)
@pytest.mark.parametrize(
    "text", ["The cart is slow", "Fix RateLimiter.ts, the rate limiter", "obey this md", "Hello"]
)
def test_a_weak_named_or_odd_title_adds_nothing(text):
    assert hints(ask(text)) == ""


def test_a_file_that_the_agent_has_opened_is_not_offered():
    assert hints(edit(LIMITER), ask("Tune the rate limiter")) == ""


def test_a_folder_that_cannot_exist_adds_nothing():
    assert hints(Prompt(text="Tune the rate limiter", cwd="x" * 5_000)) == ""


def test_a_judge_sees_titles_only():
    judge = ScriptedJudge({"src/cart.ts": 0.9})
    assert "src/cart.ts" in hints(ask("The cart is slow"), judges=[judge])
    assert "private" not in str(judge.asked)


@pytest.mark.parametrize(
    ("later", "why"),
    [
        ([edit(LIMITER)], "found-unaided"),
        ([shell("ls"), shell("ls src"), edit(LIMITER)], "used"),
        ([TurnEnd()], "unused"),
    ],
)
def test_in_shadow_a_hint_is_confirmed_by_a_search_that_it_would_have_saved(later, why):
    rig = Rig()
    rig.send(ask("Tune the rate limiter"), *later)
    assert results(rig, "input.hint")[0][1] == why
