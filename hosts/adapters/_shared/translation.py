"""Translate a host's tools to the kernel's names, and effects to the text of a reply."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from jevk.hosts.adapters._shared.patches import patch_input
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.kernel.effects import Confirm, Deny, Effect
from jevk.kernel.errors import InputError
from jevk.kernel.events import ToolCall
from jevk.kernel.host import Row

# The host's name for a tool -> the kernel's name for it, and the input keys to rename.
Tools = Mapping[str, tuple[str, Mapping[str, str]]]


def translate_tool(tools: Tools, name: object, arguments: object) -> Row:
    """The `tool` and `input` of an event. A tool that is not in the table keeps its name."""
    tool, keys = tools.get(str(name), (str(name), {}))
    given = {keys.get(key, key): value for key, value in json_object(arguments).items()}
    patch = given.get("patch", arguments)
    if tool == "Edit" and isinstance(patch, str) and "*** Begin Patch" in patch[:200]:
        given = patch_input(patch)
    if tool == "AskUserQuestion":
        given.pop("answers", None)  # Only the user's reply may set them, never the model's call.
    return {"tool": tool, "input": given}


def host_names(tools: Tools) -> dict[str, list[str]]:
    """The host's names for each of the kernel's tools."""
    return {tool: [name for name in tools if tools[name][0] == tool] for tool, _ in tools.values()}


def tool_call(origin: Row, call_id: str, tool: Row, folder_key: str = "workdir") -> ToolCall:
    """If a command names its working folder, that folder is the event's `cwd`."""
    if folder := text(tool["input"].get(folder_key)):
        origin = origin | {"cwd": str(Path(origin.get("cwd", ""), folder))}
    return ToolCall(**origin, id=call_id, **tool)


def with_answers(call: ToolCall, answers: Iterable[object]) -> Row:
    """The `input` of a question's result. There is one answer, or list of answers, for each question."""
    questions = (text(each.get("question")) for each in blocks(call.input.get("questions")))
    texts = (", ".join(map(text, each)) if isinstance(each, list) else text(each) for each in answers)
    return {"input": call.input | {"answers": non_empty(**dict(zip(questions, texts, strict=False)))}}


def single_question(tool: Row) -> Row:
    """For a host whose tool takes one `question` and its `choices`."""
    given = tool["input"]
    choices = given.get("choices") if isinstance(given.get("choices"), list) else ()
    question = {"question": text(given.get("question")), "options": [{"label": each} for each in choices]}
    return tool | {"input": {"questions": [question]}} if "question" in given else tool


def json_object(value: object) -> Row:
    """An object that may come as JSON text. Anything else is an empty one."""
    if isinstance(value, str | bytes):
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            value = msgspec.json.decode(value)
    return mapping(value)


def first_folder(paths: object) -> str:
    """The first of a workspace's folders."""
    return str(paths[0]) if isinstance(paths, list) and paths else ""


def effect_text(effects: Sequence[Effect], *kinds: type[Effect]) -> str:
    """The joined text of the effects of these types."""
    return "\n\n".join(effect.text for effect in effects if isinstance(effect, kinds))


def permission(effects: Sequence[Effect]) -> str:
    """Never "allow": with no objection, the user's own rules decide."""
    return "deny" if effect_text(effects, Deny) else "ask" if effect_text(effects, Confirm) else ""


def is_push_back(prompt: str) -> bool:
    """Is this jevk's own message? Some hosts send it back as the next prompt."""
    return bool(re.search(r"\[jevk verdict [\w-]+\]\Z", prompt.rstrip()[-80:]))


def unknown_event(name: object) -> InputError:
    """The hook stays silent, and `jevk doctor` shows this."""
    return InputError(f"Unknown event {text(name)[:40]!r}, which was ignored.")


def non_empty(**fields: object) -> Row:
    """A dict without the empty values."""
    return {key: value for key, value in fields.items() if value}
