import os

import pytest

from jevk.kernel.config.site import Home
from jevk.kernel.errors import NotStored, StoreError
from jevk.kernel.events import Prompt, ToolResult
from jevk.kernel.session import MAX_EVENTS, Session
from jevk.kernel.settings import StoreSettings
from jevk.ledger.content.journal import FileJournal
from jevk.ledger.content.store import FileStore


@pytest.fixture
def store(home):
    return FileStore(Home(home, home), StoreSettings(megabytes=1, days=2))


@pytest.mark.lesson(4)
def test_recall_prints_the_original_or_any_range_of_it(store, jevk):
    text = "one\r\ntwo é\n\x1b[31mthree\rover\nfour"
    original = store.keep(text)
    assert jevk("recall", original, input=b"").stdout == text.encode()
    assert jevk("recall", original, "2-3", input=b"").stdout == "two é\n\x1b[31mthree\rover\n".encode()
    past = jevk("recall", original, "9-12")
    assert past.returncode and "4" in past.stderr and not past.stdout


def test_an_id_is_never_a_path(store):
    store.keep("text")
    with pytest.raises(NotStored):
        store.recall("../../../digest.key")


@pytest.mark.lesson(36)
def test_the_store_is_owner_only_and_bounded_in_size_and_age(store, home):
    old = store.keep("old")
    os.utime(store.folder / "originals" / old, (0, 0))
    store.save("lessons", b"kept")
    newest = [store.keep_subject(f"{n}" * 50_000) for n in range(10, 40)][-1]
    assert sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) <= 1_000_000
    assert store.recall(newest) and store.load("lessons") == b"kept"
    assert not (store.folder / "originals" / old).exists()
    assert {path.stat().st_mode & 0o77 for path in [home, *home.rglob("*")]} == {0}
    with pytest.raises(StoreError, match="quarter of the store"):
        store.keep("x" * 300_000)


def test_a_session_is_read_back_past_a_torn_line_and_its_journal_stays_bounded(tmp_path):
    path = tmp_path / "journal"
    session = Session(FileJournal(path))
    session.add(Prompt(text="The request."))
    with path.open("ab") as file:
        file.write(b'\n{"type":"ToolRes')
    for number in range(3 * MAX_EVENTS):
        session.add(ToolResult(tool="Bash", id=str(number), output="x" * 20_000))
    history = Session(FileJournal(path)).history()
    assert history == session.history()
    assert (history.request, len(history.events)) == ("The request.", MAX_EVENTS + 1)
    assert path.stat().st_size < 8_000_000


def test_a_store_full_of_live_originals_refuses_more_and_evicts_none(home):
    def store():
        return FileStore(Home(home, home), StoreSettings(megabytes=1))

    texts = [f"{number:05}" * 10_000 for number in range(40)]
    kept = {}
    with pytest.raises(StoreError, match="full"):
        for text in texts:
            kept[store().keep(text)] = text
    store().sweep()
    assert len(kept) == 14 and all(store().recall(original) == text for original, text in kept.items())
    assert store().keep(texts[0]) in kept
