import json
import pydoc
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jevk.kernel.effects import Replace
from jevk.kernel.errors import InputError
from jevk.kernel.events import Prompt, SessionEnd, SessionStart, ToolResult, TurnEnd
from jevk.kernel.questions import Skill
from jevk.points._shared.omission.layout import Layout, line_roles
from jevk.points.admission.point import Admission
from tests.scripted import Rig, ScriptedJudge

POINT = "tool.admission"
GAP = re.compile(r"\[… (\d+)-(\d+)(?: repeat (\d+)-\d+)?\]")
WORDS = ["cart", "order", "stock", "price", "mail", "error", "failure"]


def passing(count, start=0):
    return [f"tests/test_shop.py::test_{WORDS[n % 7]}_{n} PASSED [ 50%]" for n in range(start, start + count)]


def failure(name, got):
    return [
        f"_________ {name} _________",
        "",
        f"    def {name}():",
        "        basket = fill_basket()",
        ">       assert total(basket) == 2375",
        f"E       assert {got} == 2375",
        "",
        "tests/test_shop.py:81: AssertionError",
    ]


SUMMARY = "======== 1 failed, 400 passed in 0.76s ========"
RED = "\n".join([*passing(400), "==== FAILURES ====", *failure("test_rounds_half_up", 2374), SUMMARY, ""])


def thin(output, rig=None, **subject):
    subject = {"task": "Fix the tests.", "command": "pytest -v", "exit_code": 1} | subject
    return (rig or Rig()).decide(POINT, output=output, **subject)


def expanded(text, original):
    """The view with each marker replaced by what it names. A repeat is filled from the view alone."""
    source, lines = original.split("\n"), []
    for line in text.split("\n")[1:]:
        if gap := GAP.fullmatch(line):
            first, last = int(gap[1]), int(gap[2])
            assert first == len(lines) + 1
            for step in range(last - first + 1):
                lines.append(lines[int(gap[3]) - 1 + step] if gap[3] else source[first - 1 + step])
        else:
            lines.append(line)
    return "\n".join(lines)


def ran(command="pytest -v", output=RED, **fields):
    return ToolResult(tool="Bash", input={"command": command}, output=output, **{"exit_code": 1} | fields)


@pytest.mark.parametrize(
    ("role", "line"), [(role.name, line) for role in line_roles().roles for line in role.examples]
)
def test_each_example_of_the_table_has_its_role(role, line):
    for dressed in (line, f"2026-04-23T08:38:17.8953892Z \x1b[31m{line}\x1b[0m\r"):
        assert [name for name, rows in Layout(dressed).roles.items() if rows[0]] == [role]


@pytest.mark.lesson(7)
def test_what_the_model_reads(snapshot):
    view = thin(RED)
    assert "only this view; the source is intact" in view.text.partition("\n")[0]
    assert view.text.replace(view.original, "ID") == snapshot


PIECES = [
    *passing(3),
    *failure("test_a", 1),
    "",
    " ",
    "50%\r100%\r",
    "\x1b[31mé\x1b[0m\r",
    "a\x0cb\u2028c",
    "x" * 900,
]


@pytest.mark.lesson(1, 2)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    runs=st.lists(st.tuples(st.sampled_from(PIECES) | st.text(max_size=30), st.integers(1, 60)), max_size=30),
    exit_code=st.sampled_from([0, 1, None]),
    room=st.none() | st.integers(200, 3000),
)
def test_a_view_is_whole_lines_in_order_and_its_markers_name_all_the_rest(runs, exit_code, room):
    output = "\n".join([*passing(90), *(line for line, times in runs for _ in range(times))])
    view = thin(output, exit_code=exit_code, room=room)
    if view.gaps:
        assert expanded(view.text, output) == output
        assert len(view.text.encode()) <= min(room or len(output.encode()), len(output.encode()))
    else:
        assert view.text == output


@pytest.mark.lesson(2)
def test_a_failure_block_stays_as_one():
    assert "\n".join(failure("test_rounds_half_up", 2374)) in thin(RED).text


@pytest.mark.lesson(2)
def test_a_complaint_keeps_the_name_of_its_file():
    lines = []
    for number in range(200):
        rule = "error  'totl' is not defined  no-undef" if number == 150 else "error  Unexpected var  no-var"
        lines += [
            f"/src/file{number}.js",
            "  1:1  warning  Expected '==='  eqeqeq",
            f"  2:{number + 1}  {rule}",
            "",
        ]
    kept = thin("\n".join(lines), command="eslint src").text.split("\n")
    above = kept[: kept.index("  2:151  error  'totl' is not defined  no-undef")]
    assert [line for line in above if line.startswith("/src")][-1] == "/src/file150.js"


@pytest.mark.lesson(3)
def test_each_of_many_failures_keeps_its_name_and_message():
    blocks = [failure(f"test_case_{number}", number) for number in range(150)]
    view = thin("\n".join([*passing(900), *(line for block in blocks for line in block), SUMMARY]))
    assert view.gaps
    assert {line for block in blocks for line in (block[0], block[5])} | {SUMMARY} <= {*view.text.split("\n")}


@pytest.mark.lesson(3)
def test_every_compiler_error_stays_unless_the_task_names_a_file():
    errors = [f"src/part{n}.ts(7,3): error TS2322: Type 'A{n}' is not assignable." for n in range(300)]
    output = "\n".join([*passing(300), *errors])
    assert set(errors) <= set(thin(output, command="tsc").text.split("\n"))
    narrowed = thin(output, command="tsc", task="Fix only part250.ts").text
    assert errors[250] in narrowed
    assert narrowed.count("TS2322") < 150


@pytest.mark.lesson(3)
def test_a_message_that_comes_before_its_verdict_stays():
    lines = []
    for number in range(300):
        wrong = number % 10 == 5
        lines += [f"=== RUN   TestSum{number}", *[f"    sum_test.go:9: sum is {number}"] * wrong]
        lines.append(f"--- {'FAIL' if wrong else 'PASS'}: TestSum{number} (0.00s)")
    view = thin("\n".join(lines), command="go test -v")
    assert view.gaps
    assert view.text.count("sum is") == 30


@pytest.mark.lesson(3)
@pytest.mark.parametrize("exit_code", [0, 3])
def test_trouble_in_an_unknown_form_stays(exit_code):
    lines = [f"importing batch {number} of 900" for number in range(900)]
    lines[444] = "Zeile 333: Betrag ungültig"
    view = thin("\n".join(lines), command="./import", exit_code=exit_code)
    assert view.gaps
    assert lines[444] in view.text


def test_the_agents_own_debug_lines_stay():
    probes = [f"DEBUG: basket={number}" for number in range(20)]
    lines = [line for number, probe in enumerate(probes) for line in (probe, *passing(20, 20 * number))]
    view = thin("\n".join([*lines, *failure("test_sum", 7), SUMMARY]))
    assert view.gaps
    assert set(probes) <= set(view.text.split("\n"))


def test_a_clean_run_keeps_its_summary_and_less_than_a_red_one():
    view = thin("\n".join([*passing(400), "==== 400 passed in 1s ===="]), exit_code=0)
    assert view.text.endswith("==== 400 passed in 1s ====")
    assert len(view.text) < len(thin(RED).text)


def test_the_record_that_the_task_points_at_stays():
    commits = [
        [f"commit {n:040x}", f"Author: Dev {n}", "", f"    Tidy the {WORDS[n % 5]}", ""] for n in range(200)
    ]
    commits[120][3] = "    Tidy the price and drop 3.8"
    log = "\n".join(line for commit in commits for line in commit)
    view = thin(log, task="Which commit dropped Python 3.8?", command="git log", exit_code=0)
    assert view.gaps
    assert "\n".join(commits[120]) in view.text


def test_a_listing_of_distinct_things_passes_when_the_task_points_at_none():
    names = (f"./{a}{b}/{b}{c}{a}.txt" for a in WORDS for b in WORDS for c in WORDS)
    assert thin("\n".join(names), task="Look around.", command="find .", exit_code=0).rule == "dense"


def test_exact_repeats_are_folded_without_loss():
    trace = [
        "Traceback (most recent call last):",
        *(f'  File "m{n}.py", line {n}' for n in range(8)),
        "OSError: full",
    ]
    output = "\n".join([*trace * 60, "$ sync", "$ date", "$ exit"])
    view = thin(output, command="./retry")
    assert view.text.split("\n")[1:] == [*trace, "[… 11-600 repeat 1-590]", "$ sync", "$ date", "$ exit"]
    assert expanded(view.text, "") == output


@pytest.mark.lesson(4)
def test_any_gap_can_be_recalled_and_is_not_thinned_again(jevk):
    view = thin(RED)
    first, last = view.gaps[0]
    command = f"jevk recall {view.original} {first}-{last}"
    recalled = jevk(*command.split()[1:]).stdout
    assert recalled == "\n".join(RED.split("\n")[first - 1 : last]) + "\n"
    assert thin(recalled, command=command).text == recalled


@pytest.mark.lesson(4)
def test_nothing_is_thinned_that_cannot_be_stored(home):
    home.mkdir()
    (home / "store").write_text("in the way")
    view = thin(RED)
    assert (view.text, view.rule) == (RED, "not-stored")


def test_a_store_full_of_originals_in_use_stops_the_thinning(configure):
    configure("store: {megabytes: 1}")
    rig = Rig(mode="active")
    logs = [f"run {number}\n{RED * 5}" for number in range(12)]
    effects = [rig.send(ran(f"pytest -v part{number}", log)) for number, log in enumerate(logs)]
    assert effects[0] and not effects[-1]
    assert rig.verdicts(POINT)[-1].rule == "not-stored"
    for log, views in zip(logs, effects, strict=True):
        for view in views:
            assert rig.kernel.store.recall(re.search(r"jevk recall (\w+)", view.text)[1]) == log


@pytest.mark.lesson(5)
@pytest.mark.parametrize(
    "command",
    [
        "cat build.log",
        "cd app && sed -n '1,500p' log",
        "git --no-pager diff HEAD~",
        "git -C app log -p",
        "rg -n total | sort",
        "pytest -v 2>&1 | tail -500",
        "pytest | grep test_ | ./tidy",
        "curl -s localhost/x | jq -r '.[]'",
        "find . -name '*.py'",
        "python - <<'END'\nprint(report())\nEND",
        "docker exec app head -500 /log",
    ],
)
def test_what_the_agent_chose_passes_whole(command):
    assert thin(RED, command=command).text == RED


@pytest.mark.parametrize(
    "command",
    [
        "pytest 2>&1 | tee log",
        "pytest | cat",
        "cat > t.py <<'END'\nx = 1\nEND\npytest",
        "sed -i s/a/b/ t.py && pytest",
        "pytest $(grep -l total *.py)",
        "grep -l total *.py | xargs pytest",
        "pytest -k 'head or tail'",
    ],
)
def test_a_run_is_thinned_though_its_command_mentions_a_reader(command):
    assert thin(RED, command=command).gaps


@pytest.mark.lesson(5)
def test_short_output_and_other_tools_pass_whole():
    assert thin(RED[-3000:]).rule == "short"
    assert thin(RED, tool="Read").text == RED


@pytest.mark.lesson(6)
def test_json_still_parses_and_the_call_is_never_changed():
    report = json.dumps([{"test": line} for line in passing(300)], indent=1)
    assert json.loads(thin(report, command="./report").text)[1] == {"test": passing(1)[0]}
    assert [type(effect) for effect in Rig(mode="active").send(ran(id="a"))] == [Replace]


def test_a_view_fits_the_hosts_room_and_still_ends_with_the_summary():
    blocks = (line for number in range(300) for line in failure(f"test_{number}", number))
    text = thin("\n".join([*blocks, SUMMARY]), room=5000).text
    assert 4000 < len(text) <= 5000
    assert text.endswith(SUMMARY)


def test_one_line_too_long_for_the_room_takes_no_other_with_it():
    text = thin(f"error: {'y' * 9000}\n{RED}", room=5000).text
    assert "\n".join(failure("test_rounds_half_up", 2374)) in text


@pytest.mark.lesson(10)
def test_only_a_failure_may_take_more_than_the_host_would_have_shown():
    assert thin(RED, shown=200).gaps
    assert not thin("\n".join([*passing(400), "=== 400 passed ==="]), exit_code=0, shown=100).gaps


def test_a_judge_rescues_open_lines_and_cannot_drop_a_failure():
    lines = [f"worker {number} drained its queue" for number in range(200)]
    output = "\n".join([*lines, *failure("test_sum", 7), SUMMARY])
    judge = ScriptedJudge(lambda _, question: "needed" if lines[100] in question.item else "spare")
    text = thin(output, Rig(judge)).text
    assert lines[100] not in thin(output).text
    assert lines[100] in text
    assert "\n".join(failure("test_sum", 7)) in text
    assert not any("2375" in question.item for ask in judge.asked for question in ask.questions.values())


def test_a_ranker_is_not_asked():
    judge = ScriptedJudge({}, fit=frozenset({Skill.RANK}))
    assert thin(RED, Rig(judge)).gaps
    assert not judge.asked


def edit(text):
    return ToolResult(tool="Edit", input={"file_path": "a.py", "new_string": text})


def outcome(*later, earlier=()):
    rig = Rig(mode="active")
    rig.send(*earlier, ran(id="first"))
    rig.send(*later, SessionEnd())
    first = rig.outcomes(POINT)[0]
    return first.result, first.why, first.spent


@pytest.mark.lesson(11)
def test_a_recall_or_a_rerun_is_regret_and_its_bytes_are_counted():
    recall = ran(f"jevk recall {thin(RED).original} 1-2", "twelve bytes")
    assert outcome(recall) == ("regret", "recalled", 12)
    assert outcome(ran("ls", ""), ran("pytest -v 2>&1 | head -1", passing(1, 99)[0])) == (
        "regret",
        "rerun",
        47,
    )


@pytest.mark.parametrize("change", [edit("x"), ran("sed -i s/a/b/ a.py", ""), Prompt(text="Again")])
def test_a_rerun_after_a_change_is_work_going_on(change):
    assert outcome(change, ran())[0] == "confirmed"


def test_using_what_only_the_dropped_part_held_is_regret():
    name = "test_stock_100"
    assert outcome(edit(name))[:2] == outcome(TurnEnd(text=name))[:2] == ("regret", "name-used")
    assert outcome(edit("test_rounds_half_up"))[0] == "confirmed"
    assert outcome(ran("grep -r stock", name), edit(name))[0] == "confirmed"
    assert outcome(Prompt(text=name), edit(name))[0] == "confirmed"
    assert outcome(edit(name), earlier=[ran("cat a.py", name)])[0] == "confirmed"


def test_a_session_that_just_ends_confirms_nothing():
    assert outcome()[0] == "unknown"


def test_the_exam_counts_whole_lines_and_refuses_a_label_past_the_end():
    exam = Admission.exam()
    [case] = exam.cases({"output": RED, "needed": [100, 407], "id": "x"})
    assert exam.mark(case, thin(RED)).measures["needed lines kept"] == 0.5
    with pytest.raises(InputError, match="from 1 to"):
        exam.cases({"output": "a", "needed": [2]})


@pytest.mark.lesson(3)
def test_failures_that_share_a_traceback_keep_their_own_messages():
    frames = "".join(f'  File "/a/{name}.py", line 3, in run\n    {name}()\n' for name in WORDS)
    report = (
        "FAIL: test_{0} (t.T)\n-------\nTraceback (most recent call last):\n{1}AssertionError: {0} != 1\n\n"
    )
    view = thin("".join(report.format(number, frames) for number in range(150)) + "FAILED (failures=150)")
    assert view.gaps and view.text.count("AssertionError") == 150


def test_a_commit_message_keeps_its_hash():
    entry = "commit a{0:039x}\nAuthor: Dev <dev@example.com>\nDate:   Mon Jan 4\n\n    {1}\n\n"
    messages = ["Store timestamps in UTC" if number == 90 else "Bump the version" for number in range(200)]
    log = "".join(entry.format(*each) for each in enumerate(messages))
    view = thin(log, command="git log", exit_code=0, task="Why are we two hours off?")
    assert view.gaps and "Store timestamps" in view.text and f"commit a{90:039x}" in view.text


@pytest.mark.parametrize(
    ("command", "whole"), [("tar -xOf a.tar b.py", True), ("tar -czvf a.tgz my-REPO", False)]
)
def test_only_a_tar_that_prints_a_file_is_a_read(command, whole):
    assert (not thin(RED, command=command).gaps) == whole


def maven_log():
    lines = [
        "Scanning for projects...",
        "",
        "Building Shop 1.4.0",
        "--- surefire:3.5.5:test (default-test) ---",
    ]
    for number in range(45):
        name = f"org.shop.{WORDS[number % 7].title()}{WORDS[number // 7].title()}Test"
        counts = f"Tests run: {number + 3}, Failures: 0, Errors: 0, Skipped: 0"
        lines += [f"Running {name}", f"{counts}, Time elapsed: 0.{number} s -- in {name}"]
    lines += ["", "Results:", "", "Tests run: 1125, Failures: 0, Errors: 0, Skipped: 2", "", "-" * 72]
    lines += ["BUILD SUCCESS", "-" * 72, "Total time:  14.2 s", "Finished at: 2026-05-21T14:54:30Z", "-" * 72]
    return "\n".join(f"[INFO] {line}" for line in lines)


def test_a_run_that_passed_keeps_little_more_than_its_summary():
    view = thin(maven_log(), command="mvn test", exit_code=0)
    assert "Tests run: 1125, Failures: 0, Errors: 0, Skipped: 2" in view.text and "BUILD SUCCESS" in view.text
    assert len(view.text.split()) < 0.15 * len(maven_log().split())


@pytest.mark.parametrize("tool", ["mcp__ci__job_log", "WebFetch", "Agent", "TaskOutput", "PowerShell"])
def test_a_log_is_thinned_whichever_tool_brings_it(tool):
    [view] = Rig(mode="active").send(ToolResult(tool=tool, input={"id": "7"}, output=RED))
    assert "E       assert 2374 == 2375" in view.text and len(view.text) < len(RED) / 10


@pytest.mark.parametrize("tool", ["mcp__files__read_file", "mcp__jevk__recall", "Read", "Grep"])
def test_a_tool_that_reads_what_the_agent_named_is_not_thinned(tool):
    assert not Rig(mode="active").send(ToolResult(tool=tool, input={"path": "log"}, output=RED))


def test_a_tool_can_be_left_alone_by_name(configure):
    configure("points: {tool.admission: {skip: ['mcp__ci__*']}}")
    assert not Rig(mode="active").send(ToolResult(tool="mcp__ci__job_log", output=RED))


def test_powershell_that_selects_lines_passes_whole():
    assert thin(RED, tool="PowerShell", command="Invoke-Pester | Select-Object -Last 500").text == RED


def test_a_report_that_quotes_a_traceback_is_not_read_as_a_failed_run():
    prose = pydoc.render_doc(json).split("\n")
    report = "\n".join([*prose[:60], "Traceback (most recent call last):", "KeyError: 'sku'", *prose[60:200]])
    assert thin(report, tool="Agent", command="Explore", exit_code=0).text == report


def test_a_page_loses_its_repetition_and_keeps_what_was_asked():
    rows = [f"| 2026-03-{day % 28 + 1:02} | release 4.{day} | routine maintenance |" for day in range(300)]
    rows[140] = "| 2026-03-09 | release 4.140 | drops support for Postgres 12 |"
    view = thin("\n".join(rows), tool="WebFetch", command="https://example.com/log Postgres", exit_code=0)
    assert view.gaps and rows[140] in view.text


def jobs():
    owner = {"login": "release-bot", "url": "https://example.com/users/release-bot"}
    listed = [{"id": 2**70 + n, "state": "done", "price": "PRICE", "owner": owner} for n in range(120)]
    listed[70] |= {"state": "stalled"}
    return json.dumps({"total": 120, "jobs": listed}).replace('"PRICE"', "0.10000000000000000001")


@pytest.mark.lesson(6)
@pytest.mark.parametrize(("tool", "command"), [("mcp__ci__jobs", ""), ("Bash", "gh api repos/a/b/jobs")])
def test_repetitive_json_is_folded_into_json_that_keeps_the_odd_item(tool, command):
    rig = Rig()
    view = thin(jobs(), rig, tool=tool, command=command, exit_code=0)
    folded = json.loads(view.text)
    assert [job["id"] - 2**70 if isinstance(job, dict) else job for job in folded["jobs"]] == [
        0,
        1,
        "[… items 2-69, like those shown]",
        70,
        "[… items 71-118, like those shown]",
        119,
    ]
    assert folded["jobs"][0]["owner"]["login"] == "release-bot"
    assert folded["jobs"][1]["owner"] == "[… as in item 0]"
    assert "0.10000000000000000001" in view.text
    assert rig.kernel.store.recall(view.original) == jobs()
    assert thin(view.text, tool=tool, command=command).text == view.text


@pytest.mark.parametrize(
    "command", ["gh api repos/a/b/jobs --jq .", "curl -s localhost/jobs | jq .", "cat jobs.json"]
)
def test_json_that_the_agent_shaped_is_not_folded(command):
    assert thin(jobs(), command=command, exit_code=0).text == jobs()


def test_json_whose_items_all_differ_passes_whole():
    items = [{"name": f"{a}{b}{c}"} for a in WORDS for b in WORDS for c in WORDS]
    assert thin(json.dumps(items), tool="mcp__shop__list", exit_code=0).rule == "json"


def read(call, text=RED, **fields):
    return ToolResult(id=call, tool="Read", input={"file_path": "log.txt"}, output=text, **fields)


def test_a_repeat_of_an_unchanged_file_is_folded_once_and_can_be_recalled():
    rig = Rig(mode="active")
    [view] = rig.send(read("first"), read("second"))
    assert "the same as the result of `Read log.txt` above" in view.text
    assert rig.kernel.store.recall(re.search(r"jevk recall (\w+)", view.text)[1]) == RED
    assert not rig.send(read("third"))
    assert [(record.result, record.why) for record in rig.outcomes(POINT)] == [("regret", "rerun")]


def test_a_result_that_was_thinned_stands_in_for_no_later_copy():
    rig = Rig(mode="active")
    [view] = rig.send(*(ToolResult(id=call, tool="mcp__ci__job_log", output=RED) for call in "ab"))
    assert "E       assert 2374 == 2375" in view.text


def test_a_long_part_of_a_file_in_view_is_folded_but_a_closer_look_is_not():
    rig = Rig(mode="active")
    long, short = (
        ran("sed -n '51,$p' log.txt", "\n".join(passing(n, 50)), id=str(n), exit_code=0) for n in (200, 25)
    )
    [view] = rig.send(read("whole"), long)
    assert "the same as lines 51-250 of the result of `Read log.txt`" in view.text
    assert not rig.send(short)


@pytest.mark.parametrize("summary", [" 2 fail", "Found 2 errors in 1 file", "** TEST FAILED **"])
def test_a_run_whose_status_was_masked_is_not_taken_for_a_pass(summary):
    errors = [f"src/part{n}.ts(7,3): error TS2322: Type 'A{n}' is not assignable." for n in range(9)]
    view = thin("\n".join([*errors, *passing(300), summary]), command="./check; true", exit_code=0)
    assert view.gaps and set(errors) <= set(view.text.split("\n"))


@pytest.mark.parametrize(
    "earlier",
    [
        [read("first", RED + "changed")],
        [read("first", agent="helper")],
        [read("first", shown=2000)],
        [read("first"), SessionStart(source="compact")],
        [read("first", at=1.0)],
        [read("first"), *(ran("ls", "", id=str(number)) for number in range(110))],
    ],
    ids=["changed", "another agent's", "cut by the host", "summarised", "long ago", "far back"],
)
def test_a_read_is_not_folded_unless_the_same_text_is_still_in_view(earlier):
    assert not Rig(mode="active").send(*earlier, read("second"))
