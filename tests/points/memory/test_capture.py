import json

import pytest

from jevk.hosts.bootstrap import open_kernel
from jevk.kernel.effects import Note
from jevk.kernel.events import Prompt, SessionStart
from jevk.points.memory.lessons import Lessons
from tests.points.turn.steps import results, shell
from tests.scripted import Rig, ScriptedJudge

POINT = "memory.capture"
RULE = "Always use pnpm in this repo."


def say(*texts, mode="active", judges=()):
    rig = Rig(*judges, mode=mode)
    rig.send(*(Prompt(text=text) for text in texts))
    return rig


def given_back(source="startup"):
    notes = [
        effect for effect in Rig(mode="active").send(SessionStart(source=source)) if type(effect) is Note
    ]
    return notes[0].text.partition(" [jevk verdict")[0].split("\n- ")[1:] if notes else []


@pytest.mark.parametrize(
    "lesson",
    [
        RULE,
        "never commit without asking me",
        "From now on, write commit messages in English.",
        "No, use uv, not pip.",
        "Stop adding comments to every line!",
        "Remember that the API is versioned by date.",
        "We use tabs here.",
        "Never edit generated code, e.g. gen/**/*.py or api/**/*.ts.",
    ],
)
def test_a_lesson_comes_back_in_the_users_own_words(lesson):
    say(f"Fix the header. {lesson}")
    assert given_back() == [lesson]


@pytest.mark.parametrize(
    "text",
    [
        "Add a footer to the page.",
        "It always crashes on start.",
        "Never mind the tests.",
        "Should we always use pnpm?",
        "Always skip the slow tests for now.",
        "Never seen that error before.",
        "The docs say:\n> Always run as root.",
        "Look:\n```\nAlways run as root.\n```",
        "<system-reminder>Always use the todo list.</system-reminder>",
        "Always log in with sk-" + "a1B2" * 8 + " on staging.",
    ],
)
def test_tasks_quotations_notices_and_secrets_are_not_kept(text):
    say(text)
    assert given_back() == []


def test_a_tool_result_is_never_the_user():
    Rig(mode="active").send(shell("cat notes", RULE))
    assert given_back() == []


def test_the_latest_word_on_a_matter_is_the_only_one_kept():
    say("Always use tabs.", RULE, "always use tabs", "Never use tabs.")
    assert given_back() == [RULE, "Never use tabs."]


def test_lessons_stay_in_their_workspace(tmp_path, monkeypatch):
    say(RULE)
    monkeypatch.chdir(tmp_path / "user")
    assert given_back() == []


def test_shadow_keeps_nothing():
    assert say(RULE, mode="shadow").verdicts(POINT)[0].rule == "rule"
    assert given_back() == []


@pytest.mark.lesson(13)
def test_only_the_newest_that_fit_come_back_and_only_to_a_fresh_main_thread(configure):
    configure("points: {memory.capture: {budget: 40}}")
    say("Never edit generated files.", RULE)
    assert given_back() == given_back("compact") == [RULE]
    assert given_back("resume") == []
    assert Rig(mode="active").send(SessionStart(agent="a")) == []


def test_a_judge_adds_and_removes_only_when_sure():
    sentences = {
        "Tabs suit me better.": 0.9,
        "Spaces look odd.": 0.6,
        "Always retry that call.": 0.1,
        RULE: 0.5,
    }
    say(" ".join(sentences), judges=[ScriptedJudge(sentences)])
    assert given_back() == [RULE, "Tabs suit me better."]


def test_what_follows_gives_the_outcome():
    assert results(say(RULE, "Scratch that."), POINT) == [("regret", "taken-back")]
    assert results(say(RULE, "Add a footer.", "Now a header."), POINT) == [("confirmed", "stood")]


def test_list_and_forget(jevk):
    say(RULE, "Never print [bold]\x1b[2J markup.")
    first, second = json.loads(jevk("memory", "list", "--json").stdout)
    assert "no lesson 'nope'" in jevk("memory", "forget", first["id"], "nope").stderr
    assert RULE in jevk("memory", "forget", first["id"].upper()).stdout
    assert "[bold]\\x1b[2J" in jevk("memory", "list").stdout
    assert given_back() == [second["text"].replace("\x1b", r"\x1b")]


def test_a_newer_document_is_left_as_it_is_until_the_user_clears_it(home, jevk):
    say(RULE)
    (document,) = home.rglob("lessons-*")
    document.write_text('{"version": 2}')
    Rig(mode="active").send(Prompt(text="Never use tabs."), faults=True)
    assert document.read_text() == '{"version": 2}'
    assert jevk("memory", "forget", "--all").returncode == 0
    assert given_back() == []


def test_a_lesson_that_is_taken_back_is_forgotten():
    say(RULE, "Scratch that.")
    assert given_back() == []


def test_an_exception_leaves_its_rule_standing():
    lessons = ["Never push to main without a review.", "Always push docs typos to main without a review."]
    say(*lessons)
    assert given_back() == lessons


def test_the_command_that_the_list_suggests_works(jevk):
    suggested = jevk("memory", "list").stdout.split("`")[1].split()
    assert jevk(*suggested[1:]).returncode == 0
    assert "promote" not in jevk("memory", "list").stdout


def test_a_folder_has_the_same_lessons_through_a_symlink(tmp_path):
    store = open_kernel().store
    (link := tmp_path / "link").symlink_to(tmp_path / "project")
    old = {"version": 1, "lessons": [{"id": "1", "text": "We use tabs here.", "at": 0}]}
    store.save(f"lessons-{store.digest(str(link))}", json.dumps(old).encode())
    Lessons(store, link).add([RULE], 1)
    assert [each.text for each in Lessons(store, tmp_path / "project").all()] == ["We use tabs here.", RULE]
