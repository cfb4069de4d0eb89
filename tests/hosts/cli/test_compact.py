import json
from itertools import chain

import pytest
from msgspec import convert, to_builtins
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.kernel.errors import InputError
from jevk.kernel.events import Message
from jevk.points.compaction.exchanges import results
from tests.points.compaction.histories import CONTENT, history, restored, source
from tests.scripted import Rig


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


def test_a_full_store_gives_a_copy_with_no_marker_that_lacks_its_original(tmp_path, configure):
    configure("store: {megabytes: 1}")
    histories = [history(start=100 * number, reads=60) for number in range(5)]
    file = tmp_path / "histories.jsonl"
    file.write_text("\n".join(json.dumps(to_builtins(messages)) for messages in histories))
    done = compact(file)
    copies = [convert(json.loads(line)["messages"], list[Message]) for line in done.stdout.splitlines()]
    assert copies[0] != histories[0] and copies[-1] == histories[-1]
    assert "The history is untouched" in done.stderr
    store = Rig().kernel.store
    for old, new in zip(results(chain(*histories)), results(chain(*copies)), strict=True):
        assert new.text == old.text or restored(new.text, store) == old.text


def test_no_file_is_overwritten_and_an_unknown_one_is_named(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("notes")
    with pytest.raises(InputError, match="overwrites nothing"):
        compact(file, "-o", file)
    with pytest.raises(InputError, match=r"notes\.txt: neither a transcript"):
        compact(file)


def test_a_write_whose_file_holds_it_is_shortened_in_the_copy(tmp_path):
    (tmp_path / "made.py").write_text(CONTENT)
    rows = list(claude_rows())
    given = {"file_path": str(tmp_path / "made.py"), "content": CONTENT}
    rows[0]["message"]["content"][0] |= {"name": "Write", "input": given}
    file = tmp_path / "session.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    shorter = json.loads(compact(file).stdout.partition("\n")[0])["message"]["content"][0]["input"]
    assert restored(shorter["shortened"], Rig().kernel.store) == CONTENT
