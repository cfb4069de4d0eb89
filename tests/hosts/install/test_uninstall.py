import os
import subprocess

import pytest

from tests.conftest import JEVK
from tests.hooks import InProcess, about_to_run


@pytest.fixture
def used(jevk, home):
    jevk("install", "codex", "--yes")
    InProcess()(about_to_run("ls"))
    return home / "ledger"


def test_with_yes_it_names_what_is_stored_and_deletes_nothing(jevk, used, home):
    printed = jevk("uninstall", "codex", "--yes").stdout
    assert str(home) in printed and "jevk ledger purge" in printed and used.exists()


@pytest.mark.parametrize("answer", ["y", ""])
def test_on_a_terminal_it_offers_the_purge(used, answer):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"y\n{answer}\n".encode())
    done = subprocess.run([JEVK, "uninstall", "codex"], stdin=terminal, capture_output=True, check=True)
    os.close(keyboard), os.close(terminal)
    assert b"Delete all of it now?" in done.stdout and used.exists() == (answer != "y")
