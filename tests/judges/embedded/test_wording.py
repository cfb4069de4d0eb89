import pytest

from jevk.judges.embedded.wording import in_words, statement


@pytest.mark.parametrize(
    ("question", "text", "negated"),
    [
        ("Does this commit fix a bug?", "This commit fixes a bug.", False),
        ("Does this commit only modify docs?", "This commit only modifies docs.", False),
        ("is this log line about a database?", "This log line is about a database.", False),
        ("Does this review comment ask for tests?", "This review comment asks for tests.", False),
        ("Is this a test file?", "This is a test file.", False),
        ("Does it have a licence? Say yes or no.", "It has a licence.", False),
        ("Isn't this file a test?", "This file is a test.", False),
        ("Does this commit not fix a bug?", "This commit fixes a bug.", True),
        ("Is this not a test?", "This is a test.", True),
        ("Is this line unrelated to billing?", "This line is related to billing.", True),
        ("This line isn't an error", "This line is an error.", True),
        ("Does this line say a file was not found?", "This line says a file was not found.", False),
        ("network failures", "network failures.", False),
    ],
)
def test_a_question_becomes_a_positive_statement(question, text, negated):
    said = statement(question)
    assert (said.text, said.negated) == (text, negated)


def test_identifiers_become_words():
    assert in_words("test_cart::addItem  RuntimeWarning") == "test cart add Item Runtime Warning"
