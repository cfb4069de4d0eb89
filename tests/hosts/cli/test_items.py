import json
import signal
import subprocess
from pathlib import Path
from threading import Event

import pytest
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.kernel.errors import InputError
from tests.conftest import JEVK
from tests.judges.asking import judge
from tests.judges.server import Server

P = {"maybe": 0.5, "never": 0.05, "surely é": 0.95}
LINES = "maybe\nnever\n\nsurely é\n"


@pytest.fixture
def items(monkeypatch):
    with Server(lambda question: P.get(question.item)) as server:
        monkeypatch.setenv("SYSTEM_ONE_URL", server.url)
        yield lambda *flags, input=LINES: CliRunner().invoke(
            build("items"), ["items", "So?", *flags], input=input
        )


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        ("", "maybe\nsurely é\n"),
        ("-sn", "4:surely é\n"),
        ("-v", "never\n"),
        ("-rp -m1", "yes\t0.95\tsurely é\n"),
        ("-c", "2\n"),
        ("-q", ""),
    ],
)
def test_it_prints_like_grep(items, flags, printed):
    result = items(*flags.split())
    assert (result.stdout, result.exit_code) == (printed, 0)


def test_json_names_the_line(items):
    assert json.loads(items("-s", "--json").stdout) == {
        "line": 4,
        "text": "surely é",
        "p": 0.95,
        "answer": "yes",
    }


@pytest.mark.parametrize("lines", ["never\n", ""])
def test_no_match_is_status_1(items, lines):
    result = items(input=lines)
    assert (result.stdout, result.stderr, result.exit_code) == ("", "", 1)


def test_a_line_that_was_not_judged_is_shown_and_is_trouble(items):
    result = items(input="never\nskipped\n")
    assert (result.stdout, result.exit_code) == ("skipped\n", 2)
    assert "1 of 2 lines were not judged" in result.stderr


def test_a_file_saved_on_windows_reads_the_same_or_says_why_not(items, tmp_path):
    file = tmp_path / "lines.txt"
    file.write_text(LINES, "utf-8-sig", newline="\r\n")
    assert items(str(file)).stdout == items().stdout
    file.write_text(LINES, "utf-16")
    error = items(str(file)).exception
    assert isinstance(error, InputError) and "UTF-16" in str(error)


def test_with_no_model_and_no_network_it_says_what_to_do(jevk):
    result = jevk("items", "So?", input=LINES)
    assert (result.stdout, result.returncode) == ("", 2)
    assert "jevk judge pull" in result.stderr and "Traceback" not in result.stderr


def test_text_that_is_not_utf8_is_refused_by_line(items):
    result = items(input=b"never\ncaf\xe9\n")
    assert not result.stdout and "line 2 is not UTF-8" in str(result.exception)


def test_a_file_with_only_carriage_returns_has_lines_too(items):
    assert items(input=LINES.replace("\n", "\r").encode()).stdout == items().stdout


@pytest.mark.parametrize("stop", ["deadline", "ctrl-c", "daily limit"])
def test_a_run_that_stops_early_is_kept_and_the_next_goes_on_from_there(configure, home, stop):
    lines = [f"zebra {n}" for n in range(6)]
    stuck, released = Event(), Event()

    def script(asked):
        if asked.item == lines[4]:
            stuck.set()
            released.wait(60)
        return 0.9

    def start(limits="", **settings):
        configure(judge(server.url, items=2, concurrency=1, cache_minutes=0, **settings) + limits)
        return subprocess.Popen(
            [JEVK, "items", "--sure", "So?", "lines.txt"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    Path("lines.txt").write_text("\n".join(lines))
    with Server(script) as server:
        limit = {"daily_requests": 2} if stop == "daily limit" else {}
        first = start("deadlines: {call: 3}" * (stop == "deadline"), **limit)
        if stop == "ctrl-c":
            assert stuck.wait(60)
            first.send_signal(signal.SIGINT)
        printed, said = first.communicate(timeout=60)
        released.set()
        assert printed.splitlines() == ([] if stop == "ctrl-c" else lines[:4])
        assert "run the same command" in said and first.returncode == (130 if stop == "ctrl-c" else 2)
        [kept] = (home / "cache/items-v1").iterdir()
        assert b"zebra" not in kept.read_bytes()

        server.requests.clear()
        second = start()
        assert (second.communicate(timeout=60)[0].splitlines(), second.returncode) == (lines, 0)
    assert [list(request.json["state"].values()) for request in server.requests] == [lines[4:]]
    assert not kept.exists()
