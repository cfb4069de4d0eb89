"""Read fixtures/secrets. Secrets are generated here, so that no scanner takes the repository for a leak."""

import re
import string
import uuid
from typing import NamedTuple

from tests.tools import FIXTURES

ALPHANUMERIC = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALPHANUMERIC,
    "b": ALPHANUMERIC + "+/",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "p": ALPHANUMERIC + "!#%&()*+-=@^_",
}


class Case(NamedTuple):
    tool: str
    command: str
    output: str
    values: list[str]


def value(slot, random):
    if slot.startswith("="):
        return slot[1:]
    kind, length = slot.split()
    if kind == "u":
        return str(uuid.UUID(int=random.getrandbits(128), version=4))
    return "".join(random.choices(ALPHABETS[kind], k=int(length)))


def cases(name, random):
    for block in (FIXTURES / "secrets" / name).read_text("utf-8").split("\n=== ")[1:]:
        heading, _, template = block.partition("\n")
        tool, _, command = heading.partition(" ")
        parts = re.split("«(.*?)»", template)
        parts[1::2] = values = [value(slot, random) for slot in parts[1::2]]
        yield Case(tool, command, "".join(parts) + "\n", values)
