"""Read the text of cmd.exe. Its commands are given the names and options that the other shells use."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from jevk.points._shared.shell.script import Command, Write, locate

# Runs one command's words, and gives the directory after it.
Run = Callable[[Sequence[str], Command], str]

_TOKEN = re.compile(r'&&|\|\||\d?>>?(?:&\d)?|[&|()\n<]|(?:"[^"\n]*+"?|\^.|[^\s&|()<>"^])++')
_NAMES = {
    "rmdir": "rd",
    "erase": "del",
    "chdir": "cd",
    "md": "mkdir",
    "copy": "cp",
    "move": "mv",
    "ren": "mv",
    "type": "cat",
}
_BUILT_IN = {*_NAMES.values(), "dir"}
_SWITCHES = re.compile(r"(/[a-zA-Z](:\S+)?)+")


def read_cmd(text: str, outer: Command, run: Run) -> None:
    variables = {"userprofile": "~", "cd": ".", "temp": "$TEMP", "tmp": "$TEMP"}
    text = re.sub(r"(?im)^[ \t@]*(rem\b|:).*", "", text.replace("\r", "").replace("^\n", "")).replace(
        "%~dp0", "./"
    )
    words: list[str] = []
    here, redirect = outer, ""
    for token in [*_TOKEN.findall(text), "\n"]:
        if token in ("&&", "||", "&", "|", "(", ")", "\n"):
            argv = _simple(words)
            if argv[:1] == ["set"]:
                name, _, value = " ".join(argv[1:]).partition("=")
                variables[name.lower()] = value
            elif argv:
                outer = replace(outer, directory=run(argv, here))
            words, here = [], outer
        elif re.fullmatch(r"\d?>>?(&\d)?|<", token):
            redirect = "" if "&" in token else token
        else:
            word = re.sub(r'\^(.)|"', r"\1", token)
            word = re.sub(r"%(\w+)%", lambda match: variables.get(match[1].lower(), f"${match[1]}"), word)[
                :4096
            ]
            if ">" in redirect and word.lower() != "nul":
                write = Write(
                    word.replace("\\", "/"), ">>" in redirect, directory=locate(here.directory, ".")
                )
                here = replace(here, writes=(*here.writes, write))
            words += [] if redirect else [word]
            redirect = ""


def _simple(words: list[str]) -> list[str]:
    """Without `if`, `for ... do` and `call`, and with `/s /q` as `-s -q`."""
    while words and (first := words[0].lstrip("@").lower()) in (
        "if",
        "not",
        "exist",
        "defined",
        "do",
        "else",
        "call",
    ):
        tested = first in ("exist", "defined") or "==" in "".join(words[1:2])
        words = words[1 + tested :]
    if not words or first == "for":
        return []
    name, _, attached = first.partition("/")
    name = _NAMES.get(name, name)
    if name not in _BUILT_IN:
        return [words[0].lstrip("@"), *words[1:]]
    args = [name]
    for word in [f"/{attached}"] * bool(attached) + words[1:]:
        switches = _SWITCHES.fullmatch(word)
        args += (
            [f"-{each.lower()}" for each in word.split("/")[1:]] if switches else [word.replace("\\", "/")]
        )
    if name == "del" and "-s" in args:  # It then looks for the name in every folder below.
        args = [re.sub(r"[^/]*\*[^/]*$", r"**/\g<0>", word) for word in args]
    return args
