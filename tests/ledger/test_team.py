"""Many ledgers in one folder."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevk.ledger.idset import IdSet


@pytest.fixture
def team(history, home, tmp_path, cli):
    """Three people with 30 confirmed verdicts each: none has enough alone. Ann's files are there twice."""
    folder = tmp_path / "our team"
    for person in ("ann", "bob", "cho"):
        verdicts = history(30, "confirmed", saved=100)
        if person == "cho":
            cli("ledger", "label", verdicts[0].id, "unknown")
        shutil.move(home / "ledger", folder / person / "ledger")
    shutil.copytree(folder / "ann", folder / "ann (copy)")
    (folder / "export.ndjson").write_bytes(next(folder.glob("bob/ledger/2*")).read_bytes() * 2)
    return folder


def test_a_duplicate_counts_once_and_labels_are_pooled(cli, team):
    summary = json.loads(cli("ledger", "--from", team, "--json").out)
    point = summary["points"]["test.thin"]
    assert (summary["records"], point["verdicts"], point["confirmed"], point["would_save"]) == (
        181,
        90,
        89,
        9000,
    )
    assert len(cli("ledger", "export", "--from", team).out.splitlines()) == 181


def test_pooled_evidence_justifies_a_promotion_and_the_advice_works(cli, team):
    assert cli("promote", "test.thin", "--from", team / "ann").code == 1
    [step] = json.loads(cli("ledger", "--from", team, "--json").out)["next"]
    assert step["command"] == f"jevk promote test.thin --from '{team}'"
    assert cli("promote", "test.thin", "--from", team).out.startswith("Promoted")


@pytest.mark.parametrize("before", [True, False])
def test_the_report_is_of_the_pool(cli, team, before):
    words = ["--from", team, "report"] if before else ["report", "--from", team]
    page = cli("ledger", *words, "-o", "-").out
    assert "90 verdicts" in page and '<td data-label="Times">90' in page


def test_a_folder_with_no_ledger_is_an_error(cli, tmp_path):
    result = cli("ledger", "--from", tmp_path / "nowhere")
    assert result.code == 2 and ".ndjson" in result.err


@given(st.lists(st.lists(st.integers(-3000, 3000).filter(bool), max_size=900), max_size=6))
def test_the_id_set_agrees_with_a_python_set(batches):
    ids, seen = IdSet(0), set()
    for batch in [*batches, list(range(1, 2000))]:
        new = np.array(batch, np.int64)[ids.add(np.array(batch, np.int64))].tolist()
        assert sorted(new) == sorted(set(batch) - seen)
        seen.update(batch)
