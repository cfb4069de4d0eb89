import re
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import structs, to_builtins

from jevk.hosts.bootstrap import open_kernel
from jevk.kernel.effects import Checkpoint, Note, Rewrite
from jevk.kernel.events import (
    Call,
    Compaction,
    Message,
    Offer,
    Prompt,
    Result,
    SessionEnd,
    SessionStart,
    ToolResult,
)
from jevk.kernel.store import lines_of
from jevk.points.compaction.exchanges import results
from jevk.points.compaction.point import Compact
from tests.scripted import Rig, ScriptedJudge

POINT = "context.compaction"
GAP = re.compile(r"\[… (\d+-\d+)\]")
STUB = re.compile(r"\[part of \d+ B: jevk recall (\w+) ?(\S*)\]")


def source(name, count=80):
    return "\n".join(f"{n + 1:6}\t    total = total + weigh({name}, {n}) * rate[{n}]" for n in range(count))


def exchange(key, text, tool="Read", **asked):
    call = Call(key, tool, asked or {"file_path": f"{key}.py"})
    return [Message("assistant", "", (call,)), Message("user", "", results=(Result(key, text),))]


def history(*first, reads=10, start=0):
    later = (message for n in range(start, start + reads) for message in exchange(f"m{n}", source(f"m{n}")))
    return [Message("user", "Tidy up. Never touch the database."), *first, *later]


def compact(messages, rig=None, **subject):
    return (rig or Rig()).decide(POINT, messages=messages, **subject)


def text_of(verdict, key):
    return next(result.text for result in results(verdict.messages) if result.id == key)


def restored(text, store):
    """A shortened result, with each gap filled as its marker says."""
    heading, *lines = text.split("\n")
    stored = store.recall(STUB.fullmatch(heading)[1])
    lines = [line for line in lines if not line.startswith("[jevk shortened")]
    return "\n".join(lines_of(stored, gap[1]) if (gap := GAP.fullmatch(line)) else line for line in lines)


def frame(messages):
    """All but the texts of results."""
    return [(one.role, one.text, one.calls, [(r.id, r.error) for r in one.results]) for one in messages]


@st.composite
def histories(draw):
    texts = st.text(max_size=200) | st.builds(source, st.sampled_from("abc"), st.integers(0, 90))
    messages = []
    for step in range(draw(st.integers(0, 12))):
        tools = draw(st.lists(st.sampled_from(["Read", "Bash", "Edit", "mcp__a__b"]), max_size=3))
        asked = {
            "command": draw(st.text(max_size=9)),
            "file_path": draw(st.sampled_from(["a.py", "b.py", 7])),
        }
        calls = tuple(Call(f"{step}-{n}", tool, asked) for n, tool in enumerate(tools))
        answered = [call for call in draw(st.permutations(calls)) if draw(st.integers(0, 9))]
        given = tuple(Result(call.id, draw(texts), draw(st.booleans())) for call in answered)
        messages += [
            Message("assistant", draw(texts)[:200], calls),
            Message("user", draw(st.text()), (), given),
        ]
    return messages


@pytest.mark.lesson(28, 29)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(histories())
def test_any_history_keeps_its_pairs_order_and_words_and_loses_nothing(messages):
    rig = Rig()
    after = compact(messages, rig).messages
    assert frame(after) == frame(messages)
    assert list(after[-4:]) == messages[-4:]
    for old, new in zip(results(messages), results(after), strict=True):
        if new.text != old.text:
            assert len(new.text.encode()) < len(old.text.encode())
            assert restored(new.text, rig.kernel.store) == old.text
    assert compact(after, rig).messages == after


def test_results_shrink_to_their_budget_stubs_included():
    messages = history(reads=20)
    before, after = (
        sum(len(r.text.encode()) for r in results(m)) for m in (messages, compact(messages).messages)
    )
    assert 0.3 < after / before <= 0.35


def test_hundreds_of_results_share_files_and_each_is_still_recalled(home):
    messages = [message for n in range(500) for message in exchange(f"m{n}", source(f"m{n}", 12))]
    rig = Rig()
    verdict = compact(messages, rig)
    assert len(list(home.rglob("originals/*"))) <= 200 < len(verdict.originals)
    for old, new in zip(results(messages), results(verdict.messages), strict=True):
        if stub := STUB.match(new.text):
            stored = rig.kernel.store.recall(stub[1])
            assert (lines_of(stored, stub[2]) if stub[2] else stored) == old.text
            assert restored(new.text, rig.kernel.store) == old.text


@pytest.mark.parametrize(
    "text", ["=== ---\n" * 500, "\n" * 5000, "a_" * 50_000], ids=["signs", "blank", "one"]
)
def test_results_of_odd_shapes_are_shortened_too(text):
    assert compact([message for n in range(12) for message in exchange(f"m{n}", text)]).originals


def with_fact(fact):
    lines = source("notes", 300).split("\n")
    return exchange("notes", "\n".join([*lines[:150], fact, *lines[150:]]), "Bash", command="./notes")


FACT = "the gateway gives up after 41 seconds"


@pytest.mark.lesson(29)
def test_the_focus_and_the_request_keep_what_they_point_at():
    messages = history(*with_fact(FACT))
    assert FACT not in text_of(compact(messages), "notes")
    assert FACT in text_of(compact(messages, focus="gateway timeouts"), "notes")
    assert FACT in text_of(compact([*messages, Message("user", "Now the gateway.")]), "notes")


@pytest.mark.lesson(29)
def test_a_name_seen_in_only_one_result_stays():
    assert "retry_budget_ms" in text_of(compact(history(*with_fact("retry_budget_ms = 4100"))), "notes")


@pytest.mark.lesson(29)
def test_the_users_answer_to_a_question_stays_verbatim():
    answer = source("answer")
    assert text_of(compact(history(*exchange("asked", answer, "AskUserQuestion"))), "asked") == answer


@pytest.mark.lesson(28)
def test_a_run_keeps_the_line_that_backs_a_claim_about_it():
    log = "\n".join([*(f"case {n} ... ok" for n in range(400)), "400 passed in 2.1s", ""])
    text = text_of(compact(history(*exchange("run", log, "Bash", command="pytest"))), "run")
    assert STUB.match(text)
    assert "400 passed in 2.1s" in text


@pytest.mark.parametrize(
    ("tool", "answer", "dead"),
    [("Read", source("new"), True), ("Write", "Written.", True), ("Read", "File unchanged.", False)],
)
def test_a_read_is_dead_once_its_file_is_read_or_written_again(tool, answer, dead):
    old = exchange("old", f"def former_helper():\n{source('old')}", file_path="a.py")
    verdict = compact(history(*old, *exchange("new", answer, tool, file_path="a.py")))
    assert ("former_helper" not in text_of(verdict, "old")) == dead


@pytest.mark.lesson(29)
def test_later_rounds_shorten_earlier_stubs_so_the_history_stops_growing_and_loses_nothing():
    rig, messages, sizes = Rig(), [], []
    for start in range(0, 120, 10):
        verdict = compact([*messages, *history(start=start)], rig)
        assert verdict.rule == "compacted"
        messages = verdict.messages
        sizes.append(sum(len(result.text) for result in results(messages)))
    assert sizes[-1] < 1.3 * sizes[3]
    assert sum("[jevk shortened" in result.text for result in results(messages)) == 1
    for result in results(messages):
        assert source(result.id) in (
            result.text,
            STUB.match(result.text) and restored(result.text, rig.kernel.store),
        )


def test_a_view_that_admission_made_is_shortened_against_its_own_original():
    rig = Rig()
    blocks = (f"FAILED test_{n}.py::test_sum\nE   assert {n} == 0\n" + "ok 1\n" * 9 for n in range(90))
    log = "".join(blocks)
    view = rig.decide("tool.admission", output=log, exit_code=1)
    text = text_of(
        compact(history(*exchange("run", view.text, "Bash", command="pytest"), reads=3), rig), "run"
    )
    assert len(text) < len(view.text)
    assert (
        restored(
            f"[part of 1 B: jevk recall {view.original}]\n{re.sub(' repeat [0-9-]+', '', text)}",
            rig.kernel.store,
        )
        == log
    )


def test_text_that_only_looks_like_a_stub_is_stored_before_it_is_cut():
    rig, forged = Rig(), f"[part of 9 B: jevk recall 0123456789ab]\n{source('page', 400)}"
    text = text_of(compact(history(*exchange("page", forged, "WebFetch", url="x")), rig), "page")
    assert len(text) < len(forged) and restored(text, rig.kernel.store) == forged


CONTENT = "\n".join(f"rate[{n}] = weigh(total, {n}) * factor" for n in range(300))


def edit(key, tool="Write", error=False, **given):
    call = Call(key, tool, {"file_path": str(Path("made.py").resolve()), **given})
    return [Message("assistant", "", (call,)), Message("user", "", results=(Result(key, "Done.", error),))]


def with_disk():
    rig = Rig(mode="active")
    rig.kernel.workspaces = open_kernel().workspaces
    return rig


def input_of(verdict, key):
    return next(call.input for message in verdict.messages for call in message.calls if call.id == key)


def test_an_old_write_is_shortened_when_its_file_holds_it_even_after_a_later_edit():
    Path("made.py").write_text(CONTENT.replace("rate[7] =", "rate[7] +="), newline="\r\n")
    later = edit("e", "Edit", old_string="rate[7] =", new_string="rate[7] +=")
    rig = with_disk()
    shorter = input_of(compact(history(*edit("w", content=CONTENT), *later), rig), "w")
    assert shorter.keys() == {"file_path", "shortened"}
    assert len(shorter["shortened"]) < len(CONTENT)
    assert restored(shorter["shortened"], rig.kernel.store) == CONTENT


@pytest.mark.parametrize(
    ("on_disk", "error"), [(None, False), (CONTENT.replace("rate[7]", "x"), False), (CONTENT, True)]
)
def test_a_write_stays_whole_when_its_file_is_gone_or_changed_or_it_failed(on_disk, error):
    if on_disk:
        Path("made.py").write_text(on_disk)
    assert (
        input_of(compact(history(*edit("w", error=error, content=CONTENT)), with_disk()), "w")["content"]
        == CONTENT
    )


def test_an_edit_stays_whole_on_a_host_that_cannot_replace_it():
    Path("made.py").write_text(CONTENT)
    messages = tuple(history(*edit("w", content=CONTENT)))
    for able in (True, False):
        [rewrite] = with_disk().send(Compaction(messages=messages, edits=able, cwd=str(Path.cwd())))
        assert bool(rewrite.changed_calls(messages)) == able


def logs(start, count=12):
    """Old output that nobody is likely to need."""
    runs = (
        exchange(
            f"run{n}",
            "\n".join(f"part {n} row {row}: nothing to see here" for row in range(300)),
            "Bash",
            command=f"./sync {n}",
        )
        for n in range(start, start + count)
    )
    return (Message("user", "Sync."), *chain(*runs), Message("assistant", "Synced."))


@pytest.mark.lesson(12)
@pytest.mark.parametrize(
    ("offer", "rule"),
    [
        (Offer(tokens=60_000), "pays"),
        (Offer(tokens=200_000), None),
        (Offer(tokens=200_000, percent=62), None),
        (Offer(tokens=200_000, idle=1800), None),
        (Offer(tokens=200_000, idle=1800, cache_seconds=300), "cold-cache"),
        (Offer(tokens=200_000, percent=80), "nearly-full"),
    ],
)
def test_an_offer_is_taken_only_when_it_pays_or_the_window_is_nearly_full(offer, rule):
    rig = Rig(mode="active")
    assert bool(rig.send(Compaction(messages=logs(0), offer=offer))) == bool(rule)
    assert [record.rule for record in rig.verdicts(POINT)] == [rule] * bool(rule)


def test_in_shadow_an_offer_earns_evidence_and_a_second_counts_only_what_it_adds(home):
    rig, cold = Rig(), Offer(tokens=60_000, idle=4000)
    step = ToolResult(tool="Read", input={"file_path": "new.py"})
    rig.send(Compaction(messages=logs(0), offer=cold), step)
    assert not rig.send(Compaction(messages=logs(0) + logs(20, 3), offer=cold), step, SessionEnd())
    first, second = rig.verdicts(POINT)
    assert 0 < second.saved < first.saved
    assert [record.result for record in rig.outcomes(POINT)] == ["confirmed"] * 2
    assert not list(home.rglob("originals/*"))


@pytest.mark.lesson(29)
def test_nothing_left_is_told_apart_from_a_failed_judge():
    kernel = Rig(ScriptedJudge({})).kernel
    first = kernel.call(POINT, {"messages": history()}).as_json()
    again = kernel.call(POINT, {"messages": first["messages"]}).as_json()
    assert (first["rule"], first["fallback"]) == ("compacted", "bad_answer")
    assert (again["rule"], again.get("fallback")) == ("nothing-left", None)


@pytest.mark.lesson(28)
@pytest.mark.parametrize(
    ("extra", "rule"),
    [
        (exchange("m1", "again"), "duplicate-id"),
        (exchange("m1", "again")[1:], "duplicate-id"),
        (exchange("lost", "no call")[1:], "orphan"),
        (exchange("early", "before its call")[::-1], "orphan"),
    ],
)
def test_a_history_that_does_not_pair_up_is_untouched(extra, rule):
    messages = [*history(), *extra]
    verdict = compact(messages)
    assert (list(verdict.messages), verdict.rule) == (messages, rule)
    assert repr(results(extra)[0].id) in verdict.reason


def test_nothing_is_dropped_that_cannot_be_stored(home):
    home.mkdir()
    (home / "store").write_text("in the way")
    verdict = compact(history())
    assert (list(verdict.messages), verdict.rule) == (history(), "not-stored")


def test_a_store_that_fills_up_halfway_leaves_the_history_and_earlier_originals_whole(configure):
    configure("store: {megabytes: 1}")
    rig = Rig(mode="active")
    first = history(reads=20)
    [rewrite] = rig.send(Compaction(messages=tuple(first)))
    assert not rig.send(Compaction(messages=(*rewrite.messages, *history(start=20, reads=190))))
    assert rig.verdicts(POINT)[-1].rule == "not-stored"
    for old, new in zip(results(first), results(rewrite.messages), strict=True):
        assert new.text == old.text or restored(new.text, rig.kernel.store) == old.text


def test_a_judge_sees_content_and_its_rescue_fits_the_same_budget():
    messages = history(*with_fact(FACT), reads=4)
    plain = compact(messages)
    judge = ScriptedJudge(lambda _, question: "needed" if FACT in question.item else "spare")
    judged = compact(messages, Rig(judge))
    assert FACT not in text_of(plain, "notes")
    assert FACT in text_of(judged, "notes")
    assert judged.reduction == pytest.approx(plain.reduction, abs=0.01)


@pytest.mark.lesson(12)
def test_history_is_rewritten_only_when_the_host_compacts():
    rig = Rig(mode="active")
    reads = [ToolResult(tool="Read", input={"file_path": f"{n}.py"}, output=source(n)) for n in range(30)]
    assert not any(isinstance(effect, Rewrite) for read in reads for effect in rig.send(read))
    assert not rig.verdicts(POINT)
    assert [type(effect) for effect in rig.send(Compaction(messages=tuple(history())))] == [Rewrite]


def test_a_small_gain_is_left_to_the_host():
    messages = (Message("user", "words " * 30_000), *history())
    assert not Rig(mode="active").send(Compaction(messages=messages))
    assert compact(messages).originals


def test_a_host_that_cannot_replace_history_gets_recall_ids_afterwards(snapshot):
    rig = Rig(mode="active", honours=(Checkpoint, Note))
    run = exchange("run", source("log") + "\n3 passed", "Bash", command="pytest -q")
    assert not rig.send(Compaction(messages=tuple(history(*run, reads=5))))
    [note] = rig.send(SessionStart(source="compact"))
    assert rig.kernel.store.recall(re.findall(r"jevk recall (\w+)", note.text)[-1]) == results(run)[0].text
    assert re.sub("[0-9a-f]{12}", "ID", note.text) == snapshot


def outcome(*later):
    rig = Rig(mode="active")
    rig.send(Compaction(messages=tuple(history(*with_fact(FACT)))), *later, SessionEnd())
    return [(record.result, record.why) for record in rig.outcomes(POINT)]


@pytest.mark.lesson(11)
def test_what_follows_a_compaction_gives_its_outcome():
    verdict = compact(history(*with_fact(FACT)))
    edit = ToolResult(tool="Edit", input={"file_path": "m0.py", "old_string": FACT})
    recall = ToolResult(tool="mcp__jevk__recall", input={"id": verdict.originals["notes"]})
    reread = ToolResult(tool="Read", input={"file_path": "m0.py"}, output=source("m0"))
    assert outcome(edit) == [("regret", "line-used")]
    assert outcome(recall) == [("regret", "recalled")]
    assert outcome(reread) == [("regret", "rerun")]
    assert outcome(Prompt(text=FACT), edit, reread) == [("confirmed", "went-on")]


def test_in_shadow_a_quiet_stretch_after_the_hosts_own_summary_proves_nothing():
    rig = Rig()
    step = ToolResult(tool="Read", input={"file_path": "new.py"})
    rig.send(Compaction(messages=tuple(history())), SessionStart(source="compact"), step, SessionEnd())
    assert [record.result for record in rig.outcomes(POINT)] == ["unknown"]


def test_the_exam_counts_only_what_was_written_without_being_shown_again():
    told = exchange("told", "first_secret, second_secret\n12: a line that is long enough to count")
    ending = Message("assistant", "first_secret second_secret\n  a line that is long enough to count")
    messages = [*history(*told, reads=30), *exchange("again", "second_secret"), ending]
    exam = Compact.exam()
    [case] = exam.cases({"messages": to_builtins(messages)})
    assert (case.names, case.lines) == ({"first_secret"}, {"a line that is long enough to count"})
    masked = exam.baseline(exam.subject(case))
    assert exam.mark(case, masked).measures["later-used lines kept"] == 0
    assert (
        exam.mark(case, structs.replace(masked, messages=case.messages)).measures["later-used names kept"]
        == 1
    )


def kept_of(key, messages, focus=""):
    verdict = Rig().decide(POINT, messages=messages, focus=focus)
    return next(result.text for result in results(verdict.messages) if result.id == key)


@pytest.mark.lesson(28)
def test_a_failed_run_keeps_its_cause_and_not_the_tests_that_passed():
    passed = [f"tests/test_a.py::test_handles_{chr(97 + n % 26)}{n} PASSED" for n in range(200)]
    output = "\n".join([*passed[:100], "E   assert 7 == 8", *passed[100:], "1 failed, 200 passed"])
    call, _ = exchange("run", "", "Bash", command="pytest -v")
    kept = kept_of("run", history(call, Message("user", "", results=(Result("run", output, True),))))
    assert "E   assert 7 == 8" in kept and kept.count("PASSED") < 20


@pytest.mark.lesson(29)
def test_a_focus_may_name_a_file():
    assert kept_of("m3", history(), "I will edit m3.py next") == source("m3") != kept_of("m3", history())


@pytest.mark.parametrize(
    ("focus", "line"), [("支付网关超时", "支付网关的超时是三十秒"), ("s3 DB", "the DB is on s3")]
)
def test_a_focus_may_have_short_words_or_no_spaces(focus, line):
    messages = history(*exchange("a", f"{source('a')}\n{line}\n{source('b')}"))
    assert line in kept_of("a", messages, focus) and line not in kept_of("a", messages)


def test_a_user_who_prefers_the_cheaper_summary_gets_only_compactions_that_pay(configure):
    configure("points: {context.compaction: {avoid_summary: false}}")
    rig = Rig(mode="active")
    assert not rig.send(Compaction(messages=logs(0), offer=Offer(tokens=200_000, percent=80)))
    assert rig.send(Compaction(messages=logs(0), offer=Offer(tokens=60_000, percent=80)))
    assert not rig.send(Compaction(messages=logs(0)))
    assert [record.rule for record in rig.verdicts(POINT)] == ["pays", "left-to-host"]
    assert "jevk recall" in rig.send(SessionStart(source="compact"))[0].text
    assert compact(logs(0), rig).originals


def test_earlier_recall_ids_outlive_a_summary_that_jevk_could_not_avoid():
    rig = Rig(mode="active")
    first = compact(history(), rig)
    later = (*first.messages, Message("user", "words " * 30_000), *history(start=10, reads=1))
    assert not rig.send(Compaction(messages=later))
    assert rig.verdicts(POINT)[-1].rule == "too-little"
    assert first.originals["m0"] in rig.send(SessionStart(source="compact"))[0].text
