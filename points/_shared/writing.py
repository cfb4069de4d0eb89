"""Tell a request to write code or prose from a question."""

import re

from jevk.kernel.errors import InputError

_GENERATIVE = (
    r"(?i)\s*(?:please |(?:can|could|would|will) you (?:please )?|i (?:need|want) you to )?"
    # The first group are nouns too, as in "Build is green?", so they count only before an object.
    r"(?:(?:write|draft|fix|debug|add|build) "
    r"(?:an?|the|this|that|these|my|our|me|some|it|new|unit|code|tests)\b"
    r"|(?:generate|implement|refactor|rewrite|compose|create|produce|summari[sz]e|translate|explain)\b)"
)


def refuse_writing(question: str, where: str) -> None:
    if re.match(_GENERATIVE, question):
        raise InputError(
            f"{where} asks for code or prose, and a judge only picks among given answers.",
            "Ask a yes/no question, a choice or a score.",
        )
