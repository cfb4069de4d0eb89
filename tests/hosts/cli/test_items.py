import json

import pytest
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.kernel.errors import InputError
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
