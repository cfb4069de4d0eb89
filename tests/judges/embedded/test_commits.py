import pytest

from jevk.judges.embedded import commits
from jevk.judges.embedded.wording import statement


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Does this commit fix a bug?", "fix"),
        ("Is this commit a bug fix?", "fix"),
        ("is this a bugfix", "fix"),
        ("Does this commit message describe a bug fix?", "fix"),
        ("Does this commit not fix a bug?", "fix"),
        ("Does this commit add a feature?", "feat"),
        ("Does this pull request introduce new functionality?", "feat"),
        ("Does this commit change only documentation?", "docs"),
        ("Does this commit only touch the docs?", "docs"),
        ("Is this a documentation change?", "docs"),
        ("Does this commit fix a bug in the parser?", None),
        ("Does this commit fix a security issue?", None),
        ("Does this commit introduce a bug?", None),
        ("Is this file documentation?", None),
        ("Is this documentation?", None),
        ("Is this issue a feature?", None),
    ],
)
def test_the_head_takes_only_questions_about_a_commits_type(question, kind):
    assert commits.type_asked(statement(question).text) == kind


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        ("4be1f00 Stop the crash", "Stop the crash"),
        ("| * 4be1f00 (HEAD -> main, tag: v1) Stop the crash", "Stop the crash"),
        ("defaced pages are restored\n\nThe body.", "defaced pages are restored"),
    ],
)
def test_a_line_of_git_log_is_read_as_its_subject(line, subject):
    assert commits.subject_of(line) == subject
