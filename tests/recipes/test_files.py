"""Recipe files and batch files, as people write them."""

import io

import pytest

from jevk.kernel.errors import InputError
from jevk.kernel.support.user_files import read_text
from jevk.recipes.batch import MAX_BYTES, Batch
from jevk.recipes.catalogue import BUILT_IN, Catalogue
from jevk.recipes.selftest import try_case
from tests.scripted import Rig

TEMPLATE = BUILT_IN.with_name("template.yaml").read_text()


def catalogue(folder, **files):
    (folder / "recipes").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / "recipes" / f"{name}.yaml").write_bytes(text.encode())
    return Catalogue(Rig().kernel.site)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("min_probability: 0.8", "min_probability: 80", "<= 1"),
        ("min_probability: 0.8", "min_probabilty: 0.8", "Did you mean 'min_probability'"),
        ("min_confidence: 0.55", "min_confidence: high", "Expected `float`"),
        ("type: choice", "type: pick", "Unknown value 'pick'"),
        ("is `message`?", "is `mesage`?", "not one of the inputs"),
        ("classifies: message", "classifies: text", "names an input"),
        ("{question: 0.96,", "{query: 0.96,", "a map by label"),
        ("title: Sort a message", "title: Sort: a message", "mapping values"),
        ("format: 1", "format: 2", "Invalid enum value 2"),
    ],
)
def test_a_broken_recipe_is_named_with_its_line_and_the_rest_load(home, old, new, message):
    found = catalogue(home, broken=TEMPLATE.replace(old, new), fine=TEMPLATE)
    assert len(found.entries()) == 39
    line = TEMPLATE[: TEMPLATE.index(old)].count("\n") + 1
    assert f"broken.yaml, line {line}: " in str(found.problems[0]) and message in str(found.problems[0])


def test_a_project_adds_recipes_but_takes_the_place_of_none(home, tmp_path):
    catalogue(home, mine=TEMPLATE)
    found = catalogue(tmp_path / "project/.jevk", mine=TEMPLATE, Task_Routing=TEMPLATE, ours=TEMPLATE)
    assert [found.find(name).origin for name in ("task-routing", "mine", "ours")] == [
        "built-in",
        "user",
        "project",
    ]
    assert len(found.problems) == 2


def test_evidence_survives_a_new_layout_but_not_new_wording_or_policy(home):
    def evidence(text):
        return catalogue(home, mine=text).find("mine").evidence

    assert evidence(TEMPLATE) == evidence("\ufeff" + TEMPLATE.replace("\n", "\r\n").replace("title", "Title"))
    assert evidence(TEMPLATE) != evidence(TEMPLATE.replace("What kind", "Which kind"))
    assert evidence(TEMPLATE) != evidence(TEMPLATE.replace("0.8", "0.65"))


@pytest.mark.parametrize(
    ("old", "new", "case"),
    [
        ("min_probability: 0.8", "min_probability: 0.99", "clear"),
        ("{question: 0.55, complaint: 0.45}", "{question: 1}", "ambiguous"),
        ("steered: 0.9", "steered: 0", "planted"),
    ],
)
def test_selftest_fails_a_case_that_goes_the_wrong_way(home, old, new, case):
    entry = catalogue(home, mine=TEMPLATE.replace(old, new)).find("mine")
    assert try_case(entry, case).fault


def rows(text):
    data = text if isinstance(text, bytes) else text.encode()
    recipe = Catalogue(Rig().kernel.site).find("citation-check").recipe
    return Batch(read_text(io.BytesIO(data), "rows.csv", MAX_BYTES), "rows.csv", recipe).rows


@pytest.mark.parametrize(
    "text",
    [
        'claim,cited_passage\n"a, b",é\n',
        "\ufeffClaim;Cited Passage\r\na, b;é\r\n;\r\n",
        "sep=\t\nMy export\n\nclaim\tcited-passage\tnote\na, b\té\tx\n",
        'claim, cited_passage,\r"a, b", "é",\r',
        '\n{"claim": "a, b", "cited_passage": "é"}\r\n\r\n',
        '# Mine\n{"claim": "a, b", "cited_passage": "é"}',
        '```csv\nclaim,cited_passage\n"a, b",é\n```\n',
        '[\n {"input": {"claim": "a, b", "cited_passage": "é"}}\n]',
    ],
)
def test_a_batch_reads_the_same_however_it_was_saved(text):
    assert [list(row.input.values()) for row in rows(text)] == [["a, b", "é"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n", "no header with the columns claim, cited_passage"),
        ("claim,cited_passage\n", "no rows"),
        ("claim,Claim,cited_passage\n", "two columns"),
        ("claim,cited_passage\né,b".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_batch_that_cannot_be_read_says_why(text, message):
    with pytest.raises(InputError, match=message):
        rows(text)


def test_a_bad_row_keeps_its_line_and_spares_the_others():
    read = rows('claim,cited_passage\n"two\nlines",b\na,b,c\nd,e\n')
    assert [(row.line, bool(row.fault)) for row in read] == [(2, False), (4, True), (5, False)]
    assert [bool(row.fault) for row in rows('{"claim": "a"}\n{oops\n[]\n')] == [False, True, True]


@pytest.mark.parametrize("bad", ['"open,b', '"Hi" she said,b', 'a,"open', '"x ""y"",b'])
@pytest.mark.parametrize("last", ["e,f", '"e",f', '"e\nstill e",f'])
def test_a_stray_quotation_mark_fails_only_its_row(bad, last):
    read = rows(f"claim,cited_passage\na,b\n{bad}\nc,d\n{last}\n")
    assert [(row.line, row.input.get("cited_passage")) for row in read] == [
        (2, "b"),
        (3, None),
        (4, "d"),
        (5, "f"),
    ]
    assert "quotation mark" in read[1].fault


def test_a_quoted_number_is_a_number(home):
    entry = catalogue(home, mine=TEMPLATE.replace("min_probability: 0.8", 'min_probability: "0.7"'))
    assert entry.find("mine").recipe.policy.min_probability == 0.7
