"""The fast ways to find words give what a plain split gives."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jevk.points._shared.omission import mentions
from jevk.points._shared.omission.words import Words

# Long words that differ in one letter, at any place.
ALIKE = st.builds(
    lambda a, b, c: "a" * a + b + "a" * c,
    *(st.integers(0, 45), st.text("abé_B", max_size=1), st.integers(0, 20)),
)
LINE = st.lists(ALIKE | st.text(st.characters(codec="utf-8", exclude_characters="\n")), max_size=9).map(
    " ".join
)


@given(st.lists(LINE, max_size=9))
def test_each_word_has_its_line_and_one_place_in_the_vocabulary(lines):
    order = np.arange(len(lines))[::-1].repeat(2)
    for words, text in ((Words(lines), lines), (Words(lines).repeated(order), [lines[n] for n in order])):
        plain = [
            (row, word)
            for row, line in enumerate(text)
            for word in re.findall(r"(?a)(?:\w|[^\0-\x7f])+", line)
        ]
        assert [(row, words.vocabulary[n]) for row, n in zip(words.rows, words.ids, strict=True)] == plain
        assert sorted(words.vocabulary) == sorted({word for _, word in plain})


@given(LINE)
def test_a_long_text_has_the_same_names_as_a_short_one(line):
    assert mentions.names(f"{line}{' ' * 5000}{line}") == mentions.names(line)
