from pathlib import Path

import pytest

from jevk.hosts.bootstrap import open_kernel
from jevk.kernel.events import (
    Compaction,
)
from tests.points.compaction.histories import CONTENT, compact, edit, history, restored
from tests.scripted import Rig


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
