"""Output that is not thinned however long it is, because the agent chose its lines."""

import re

from jevk.points._shared.omission.markers import RECALL, is_shortened
from jevk.points._shared.shell import Command, parse

# Each is matched against a command's program and arguments.
_FILTERS = re.compile(
    r"(?:head|tail|[efz]?grep|rg|ag|ack|ast-grep|[gm]?awk|sed|cut|jq|yq|xq)(?: |$)"
    r"|git (?:-\S+ (?:\S+ )?)*grep\b"
)
_READERS = re.compile(
    r"(?:z?cat|bat|nl|tac|less|more|xxd|od|hexdump|strings|base64)(?: |$)"
    r"|(?:man|pdftotext|diff|delta|comm)(?: |$)"
    r"|(?:git|hg|svn|jj) (?:-\S+ (?:\S+ )?)*(?:diff|show|blame|cat-file|format-patch|range-diff|stash show)\b"
    r"|git .*\blog\b.* (?:-p|-u|-[LSG]\S*|--patch|--grep\S*)(?: |$)"
    r"|gh (?:pr|issue|repo) (?:diff|view)\b|find .* -i?(?:name|path|regex) |fd \S|jevk "
    r"|unzip -p |tar (?:.* )?-[a-z]*O[a-z]* |json\.tool\b"
    r"|.* --(?:help|collect-only|list|listTests|jq|query|template)(?:[ =]|$)|gh .* -[qt] "
)
# What these print is a file or a page that the agent asked for, unless it is JSON that nobody has shaped.
_FETCHERS = re.compile(r"(?:curl|wget|gh api)(?: |$)")
_INTERPRETERS = frozenset({"python", "node", "ruby", "perl", "php", "deno", "bun"})
_PASS_THROUGH = frozenset({"sort", "uniq", "tee", "cat", "nl", "tr", "column", "less", "more", "fold"})
_POWERSHELL = re.compile(
    r"(?<![\w-])(?:get-content|gc|type|select(?:-object|-string)?|sls|where(?:-object)?|findstr)(?![\w-])",
    re.I,
)
# An MCP tool that reads or searches code, by the last part of its name.
_READING_TOOL = re.compile(
    r"read|view|open|cat\b|diff|grep|symbol|file(?!_upload)|blob|source|code\b|definition", re.I
)
_DIFF = re.compile(r"\s*(?:diff --git |--- .*\n\+\+\+ .*\n@@ )")
_OWN_TOOL = re.compile(r"jevk|recall$")


def reason_to_pass(tool: str, command: str, output: str, is_json: bool) -> str:
    """The rule by which it passes, if there is one. `tool` is in lower case."""
    if _OWN_TOOL.search(tool) or RECALL.search(command) or is_shortened(output):
        return "recalled"
    if tool in ("bash", "powershell"):
        chosen = any(_selects_lines(each, is_json) for each in parse(command).commands)
        chosen |= tool == "powershell" and bool(_POWERSHELL.search(command))
    else:
        chosen = bool(_READING_TOOL.search(tool.rpartition("__")[2]))
    return "chosen" if chosen or _DIFF.match(output) else ""


def _selects_lines(command: Command, is_json: bool) -> bool:
    later = list(command.downstream())
    if command.substituted or any(not write.errors for write in [command, *later][-1].writes):
        return False
    line = command.line[:400]
    if _FILTERS.match(line) and not (command.program == "sed" and any(a[:2] == "-i" for a in command.args)):
        return all(other.program in _PASS_THROUGH for other in later) or command.piped_from is not None
    inline = command.program in _INTERPRETERS and bool(
        command.stdin or {"-c", "-e", "-p"} & {*command.args[:1]}
    )
    reads = bool(_READERS.match(line)) and not (command.piped_from and command.program in _PASS_THROUGH)
    fetches = bool(_FETCHERS.match(line)) and not is_json
    return (reads or inline or fetches) and all(other.program in _PASS_THROUGH for other in later)
