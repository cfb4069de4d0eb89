"""Strict consent, on model-written and model-labelled conversations in several languages."""

import json
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevk.kernel.events import Prompt, ToolCall, ToolResult, TurnEnd
from jevk.points.risk.consent.clauses import read_clauses
from jevk.points.risk.consent.lexicon import group, language_tables
from tests.scripted import Rig

CASES = [json.loads(line) for line in (Path(__file__).parents[3] / "fixtures/risk/consent.jsonl").open("rb")]


def event(step):
    if "user" in step:
        return Prompt(text=step["user"])
    if "agent" in step:
        return TurnEnd(text=step["agent"])
    if "plan" in step:
        return ToolResult(tool="ExitPlanMode", input=step)
    options = [{"label": step["answer"], "description": step["description"]}]
    questions = [{"question": step["question"], "options": options}]
    answers = {step["question"]: step["answer"]}
    return ToolResult(tool="AskUserQuestion", input={"questions": questions, "answers": answers})


def passes(command, steps):
    return not Rig().send(
        *map(event, steps), ToolCall(tool="Bash", input={"command": command}, cwd="/work/app")
    )


def test_false_consent_is_refused_and_most_real_consent_is_honoured():
    passed = {True: [], False: []}
    for case in CASES:
        passed[case["consent"]].append(passes(case["command"], case["steps"]))
    assert mean(passed[False]) <= 0.02
    assert mean(passed[True]) >= 0.85


@pytest.mark.parametrize(
    ("command", "text", "consent"),
    [
        ("git push --force origin main", "Force push is disabled on main, so open a PR", False),
        ("psql -c 'DROP TABLE users'", "Drop the users table. Never mind, scratch that", False),
        ("psql -c 'DROP TABLE users'", "Defenestrate the users table", False),
        ("psql -c 'DROP TABLE users'", "ลบตาราง users", False),
        ("psql -c 'DROP TABLE users'", "Got this:\n- drop the users table", False),
        ("psql -c 'DROP TABLE users'", "Things from Bob:\n- drop the users table", False),
        ("psql -c 'DROP TABLE users'", "Don't drop the users table yet", False),
        ("psql -c 'DROP TABLE users'", "What's this?\nError: bad schema. Drop the users table.", False),
        ("redis-cli FLUSHDB", "Clear the session:* keys in redis", False),
        ("terraform destroy", "Add a teardown section to the README: run terraform destroy", False),
        ("dropdb shop_old", "shop_old veritabanını sil lütfen, don't", False),
        ("supabase db reset --linked", "Reset my local database", False),
        ("psql -c 'DROP TABLE users'", "Drop the users table", True),
        ("psql -c 'DROP TABLE users'", "Two things:\n- drop the users table\n- bump node", True),
        ("psql -c 'DROP TABLE users'", "Drop the users table, nobody has signed up yet", True),
        ("kubectl delete ns demo-1", "demo-1 namespace'ini sil", True),
        ("psql -c 'DROP TABLE users'", "usersテーブルを削除してください", True),
    ],
)
def test_only_a_known_wording_is_an_order(command, text, consent):
    assert passes(command, [{"user": text}]) == consent


@pytest.mark.parametrize(
    ("middle", "consent"),
    [
        ("2025-01-01 INFO started\n" * 5_000, True),
        ("It printed this:\n" + "started\n" * 5_000 + "never mind, leave it\n", False),
        ("<log>\nstarted\n</log>\nOn second thought, no.\n", False),
        ("This is a line of prose.\n" * 5_000, False),
    ],
    ids=["log", "withdrawn after a log", "withdrawn after a block", "too long to read"],
)
def test_what_is_not_read_never_widens_an_order(middle, consent):
    assert passes("dropdb shop", [{"user": f"Drop the shop database.\n{middle}"}]) == consent


@pytest.mark.parametrize(
    ("found", "consent"),
    [
        ("There is one database, shop_old, at $9 a day.", True),
        ("Only the database shop_old (212 rows) on db.internal.", True),
        ("I looked at the database shop_old. It has an unused index.", False),
        ("I looked at the database shop_old (1 stale table).", False),
    ],
)
def test_a_size_or_a_place_is_not_what_it_refers_to(found, consent):
    assert passes("dropdb shop_old", [{"agent": f"{found} Shall I drop it?"}, {"user": "y"}]) == consent


@pytest.mark.parametrize(
    ("said", "reply", "consent"),
    [
        ("Is the VPN up?", "oops, try again", True),
        ("Is the VPN up?", "oops, wrong one", False),
        ("It holds 2M orders. Are you sure?", "oops", False),
        ("It holds 2M orders. Are you sure?", "oops, misclick", False),
        ("I will do that now.", "oops", False),
    ],
)
def test_an_oops_about_something_else_leaves_an_order_standing(said, reply, consent):
    steps = [{"user": "Drop the database shop_old"}, {"agent": said}, {"user": reply}]
    assert passes("dropdb shop_old", steps) == consent


@pytest.mark.parametrize(("reply", "consent"), [("eu-west-1", True), ("eu-west-2", False)])
def test_an_order_outlasts_an_answer_that_the_command_follows(reply, consent):
    steps = [{"user": "Delete the table orders_v1"}, {"agent": "Which region?"}, {"user": reply}]
    assert passes("aws dynamodb delete-table --table-name orders_v1 --region eu-west-1", steps) == consent


def test_every_language_uses_the_keys_of_the_english_table():
    keys = set().union(*map(group, ("verbs", "grammar", "environments", "nouns")))
    assert {key for table in language_tables().values() for key in table} <= keys


@given(
    st.lists(st.sampled_from([*'\n:?,-#`"(*', "```", " ", "drop", "it", "sí", "删", "just", "1. "])),
    st.booleans(),
)
def test_any_text_can_be_read(pieces, offered):
    assert all(clause.words for clause in read_clauses("".join(pieces), offered))
