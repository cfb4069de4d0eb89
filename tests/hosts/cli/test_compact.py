import json

import pytest
from msgspec import to_builtins
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.kernel.errors import InputError
from tests.points.test_compaction import history, source


def compact(*arguments):
    return CliRunner().invoke(build("compact"), ["compact", *map(str, arguments)], catch_exceptions=False)


def claude_rows():
    for n in range(10):
        call = {"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"file_path": f"{n}.py"}}
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": source(n)}
        for role, block in (("assistant", call), ("user", result)):
            message = {"role": role, "content": [block]}
            yield {
                "type": role,
                "sessionId": "s",
                "uuid": f"{role}{n}",
                "parentUuid": None,
                "message": message,
            }


def test_a_transcript_is_copied_in_its_own_format_and_left_as_it_was(tmp_path):
    lines = [*map(json.dumps, claude_rows()), '{"torn']
    file = tmp_path / "session.jsonl"
    file.write_text("\n".join(lines))
    compact(file, "-o", tmp_path / "short.jsonl")
    copy = (tmp_path / "short.jsonl").read_text().split("\n")
    assert file.read_text() == "\n".join(lines)
    assert (copy[::2], copy[-4:]) == (lines[::2], lines[-4:])
    assert json.loads(copy[1])["message"]["content"][0]["content"].startswith("[part of ")


@pytest.mark.parametrize("wrap", [lambda messages: messages, lambda messages: {"messages": messages}])
def test_messages_are_read_as_people_save_them(tmp_path, wrap):
    file = tmp_path / "history.json"
    file.write_text(json.dumps(wrap(to_builtins(history())), indent=2), "utf-8-sig", newline="\r\n")
    shorter = compact(file).stdout
    assert len(json.loads(shorter)["messages"]) == len(history())
    assert "jevk recall" in shorter


def test_no_file_is_overwritten_and_an_unknown_one_is_named(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("notes")
    with pytest.raises(InputError, match="overwrites nothing"):
        compact(file, "-o", file)
    with pytest.raises(InputError, match=r"notes\.txt: neither a transcript"):
        compact(file)
