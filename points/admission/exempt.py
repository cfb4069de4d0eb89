"""Output that passes whole however long it is, because the agent chose it or a cut would break it."""

import re

import msgspec

from jevk.points._shared.omission.markers import RECALL, original_size
from jevk.points._shared.shell import Command, parse

# Each is matched against a command's program and arguments.
_FILTERS = re.compile(
    r"(?:head|tail|[efz]?grep|rg|ag|ack|ast-grep|[gm]?awk|sed|cut|jq|yq|xq)(?: |$)"
    r"|git (?:-\S+ (?:\S+ )?)*grep\b"
)
_READERS = re.compile(
    r"(?:z?cat|bat|nl|tac|less|more|xxd|od|hexdump|strings|base64)(?: |$)"
    r"|(?:man|curl|wget|pdftotext|diff|delta|comm)(?: |$)"
    r"|(?:git|hg|svn|jj) (?:-\S+ (?:\S+ )?)*(?:diff|show|blame|cat-file|format-patch|range-diff|stash show)\b"
    r"|git .*\blog\b.* (?:-p|-u|-[LSG]\S*|--patch|--grep\S*)(?: |$)"
    r"|gh (?:pr|issue|repo) (?:diff|view)\b|gh api\b|find .* -i?(?:name|path|regex) |fd \S|jevk "
    r"|unzip -p |tar (?:.* )?-[a-z]*O[a-z]* |json\.tool\b"
    r"|.* --(?:help|collect-only|list|listTests)(?: |$)"
)
_INTERPRETERS = frozenset({"python", "node", "ruby", "perl", "php", "deno", "bun"})
_PASS_THROUGH = frozenset({"sort", "uniq", "tee", "cat", "nl", "tr", "column", "less", "more", "fold"})
_DIFF = re.compile(r"\s*(?:diff --git |--- .*\n\+\+\+ .*\n@@ )")


def reason_to_pass(command: str, output: str) -> str:
    """The rule by which it passes, if there is one."""
    if RECALL.search(command) or original_size(output) is not None:
        return "recalled"
    if any(map(_selects_lines, parse(command).commands)) or _DIFF.match(output):
        return "chosen"
    return "json" if _is_json(output) else ""


def _selects_lines(command: Command) -> bool:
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
    return (reads or inline) and all(other.program in _PASS_THROUGH for other in later)


def _is_json(output: str) -> bool:
    if not output.lstrip().startswith(("{", "[")):
        return False
    try:
        msgspec.json.decode(output, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True
