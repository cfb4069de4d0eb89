import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jevk.points._shared.omission.layout import Layout, line_roles
from tests.points.admission.outputs import RED, SUMMARY, WORDS, failure, passing, thin

GAP = re.compile(r"\[… (\d+)-(\d+)(?: repeat (\d+)-\d+)?\]")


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


@pytest.mark.parametrize("summary", [" 2 fail", "Found 2 errors in 1 file", "** TEST FAILED **"])
def test_a_run_whose_status_was_masked_is_not_taken_for_a_pass(summary):
    errors = [f"src/part{n}.ts(7,3): error TS2322: Type 'A{n}' is not assignable." for n in range(9)]
    view = thin("\n".join([*errors, *passing(300), summary]), command="./check; true", exit_code=0)
    assert view.gaps and set(errors) <= set(view.text.split("\n"))
