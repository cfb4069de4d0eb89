"""JSON, TOML and YAML, each as two things: read the data, and change one entry in the text.

`edit` sets or removes `key` in the collection that `keys` lead to. An index past the end appends.
Text that does not parse raises ValueError.
"""

import io
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, Protocol

from jevk.kernel.support.editing.splice import GONE, Entry, Key, Span, edit_brackets, line_end, line_start

Keys = tuple[Key, ...]

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_KEY = re.compile(rf"(?:{_QUOTED}|[^\n])*?:(?=\s|$)")
# Needs no quotation marks, in YAML 1.1 either.
_PLAIN_WORD = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][a-z-]*")
_COMMENT = re.compile(rf"{_QUOTED}|(?<!\S)(#.*)")


class Syntax(Protocol):
    def read(self, text: str) -> Any:
        """None for a document with nothing in it."""

    def edit(self, text: str, keys: Keys, key: Key, value: Any) -> str: ...


class Json:
    """With comments, which most hosts allow."""

    _STRING = r'"(?:[^"\\\n]|\\.)*+"?'

    def __init__(self, trailing_commas: bool) -> None:
        self._trailing_commas = trailing_commas

    def read(self, text: str) -> Any:
        with suppress(ValueError):
            return _plain(text)
        strict = self._strict(self._bare(text))
        return json.loads(strict) if strict.strip() else None

    def edit(self, text: str, keys: Keys, key: Key, value: Any) -> str:
        if not self._bare(text).strip():
            text = f"{text.rstrip()}\n{'{}' if isinstance(key, str) else '[]'}\n".lstrip()
        bare = self._bare(text)
        strict = self._strict(bare)
        span = self._span(strict, len(strict) - len(strict.lstrip()))
        for step in keys:
            entry = span.entry(step)
            assert entry
            span = self._span(strict, entry.value_start)
        indented = re.search(r'\n([ \t]+)"', text)
        return edit_brackets(text, bare, span, key, value, indented[1] if indented else "  ")

    def _bare(self, text: str) -> str:
        return self._blank(r"//[^\n]*|/\*(?s:.*?)\*/", text)

    def _strict(self, bare: str) -> str:
        return self._blank(r",(?=\s*+[\]}])", bare) if self._trailing_commas else bare

    def _blank(self, pattern: str, text: str) -> str:
        """Spaces in place of each match outside strings, so that positions stay true."""
        with suppress(ValueError):
            _plain(text)
            return text
        return re.sub(
            f"{self._STRING}|({pattern})", lambda it: re.sub(".", " ", it[1]) if it[1] else it[0], text
        )

    def _span(self, strict: str, start: int) -> Span:
        decode, gap = json.JSONDecoder().raw_decode, re.compile(r"[^\s,:]")

        def following(at: int) -> int:
            return next(gap.finditer(strict, at)).start()

        entries: list[Entry] = []
        at = following(start + 1)
        while strict[at] not in "]}":
            key, key_end = decode(strict, at) if strict[start] == "{" else (len(entries), at)
            entries.append(Entry(key, at, following(key_end), decode(strict, following(key_end))[1]))
            at = following(entries[-1].end)
        return Span(start, at + 1, entries)


@lru_cache(maxsize=4)
def _plain(text: str) -> Any:
    """The big files, such as ~/.claude.json, are plain JSON and are read several times. None is mutated."""
    return json.loads(text)


class Toml:
    def read(self, text: str) -> Any:
        return tomllib.loads(text)

    def edit(self, text: str, keys: Keys, key: Key, value: Any) -> str:
        import tomlkit

        document = tomlkit.parse(text)
        table: Any = document
        for step in keys:
            table = table[step]
        if value is GONE:
            del table[key]
        elif isinstance(table, list) and key == len(table):
            table.append(value)
        else:
            table[key] = value
        return document.as_string()


class Yaml:
    """Read from the parser's events, so that a host's own tags and the user's aliases stay as they are."""

    def read(self, text: str) -> Any:
        return self._parse(text)[0]

    def edit(self, text: str, keys: Keys, key: Key, value: Any) -> str:
        span = self._parse(text)[1].get(keys)
        if span is None:
            return self._insert(text, len(text), 0, {key: value} if isinstance(key, str) else [value])
        if text[span.start] in "[{":
            return edit_brackets(text, text, span, key, value, None)
        entry = span.entry(key)
        column = span.entries[0].start - line_start(text, span.entries[0].start)
        if entry is None:
            return self._insert(text, span.end, column, {key: value} if isinstance(key, str) else [value])
        if isinstance(key, int) and value is not GONE:
            text, value = self._insert(text, entry.end, column, [value]), GONE
        if value is GONE:
            return text[: line_start(text, entry.start)] + text[line_end(text, entry.end - 1) + 1 :]
        return self._replace(text, entry, column + self._step(text), value)

    def _replace(self, text: str, entry: Entry, column: int, value: Any) -> str:
        """Comments inside the old value move to just below its key."""
        colon = _KEY.match(text, entry.start)
        assert colon
        head, old = text[: colon.end()], text[colon.end() : entry.end]
        comments = "".join(f"\n{' ' * column}{each}" for each in _COMMENT.findall(old) if each)
        block = isinstance(value, dict | list) and bool(value)
        gap = text[colon.end() : entry.value_start]
        word = isinstance(value, str) and _PLAIN_WORD.fullmatch(value)
        scalar = value if word else json.dumps(value, ensure_ascii=False)
        inline = "" if block else (gap if gap and not gap.strip(" ") else " ") + scalar
        rest_of_line = line_end(text, entry.end)
        head += inline + text[entry.end : rest_of_line] + comments
        text = head + text[rest_of_line:]
        return self._insert(text, len(head), column, value) if block else text

    def _insert(self, text: str, after: int, column: int, value: Any) -> str:
        """Add a collection as new lines, below the line on which `after` ends."""
        from ruamel.yaml import YAML

        writer, lines = YAML(), io.StringIO()
        writer.width = 1_000_000
        writer.indent(mapping=self._step(text))
        writer.dump(value, lines)
        block = "\n".join(" " * column + line for line in lines.getvalue()[:-1].split("\n"))
        at = line_end(text, after - 1)
        return f"{text[:at]}\n{block}{text[at:]}" if text else f"{block}\n"

    def _step(self, text: str) -> int:
        """The file's own indentation."""
        indented = re.search(r":\n( +)\w", text)
        return len(indented[1]) if indented else 2

    def _parse(self, text: str) -> tuple[Any, dict[Keys, Span]]:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            events = list(YAML(typ="safe", pure=True).parse(text))
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f": line {mark.line + 1} column {mark.column + 1}" if mark else ""
            raise ValueError(f"{getattr(error, 'problem', 'Not YAML')}{place}") from None
        spans: dict[Keys, Span] = {}
        rest = iter(events[2:])
        data = self._node(text, next(rest), rest, (), spans)[0] if len(events) > 2 else None
        if len(list(rest)) > 2:
            raise ValueError("It holds more than one document")
        return data, spans

    def _node(
        self, text: str, first: Any, events: Iterator[Any], keys: Keys, spans: dict[Keys, Span]
    ) -> tuple[Any, int]:
        """The data that begins with this event, and where it ends."""
        kind = type(first).__name__
        if not kind.endswith("StartEvent"):
            return self._scalar(first) if kind == "ScalarEvent" else f"*{first.anchor}", first.end_mark.index
        mapping, items, entries = kind.startswith("Mapping"), {}, list[Entry]()
        while not type(event := next(events)).__name__.endswith("EndEvent"):
            key: Key = len(entries)
            start = event.start_mark.index
            if mapping:
                key, key_end = self._node(text, event, events, (*keys, -1), spans)
                key, event = str(key), next(events)
            elif not first.flow_style:
                start = text.rfind("-", 0, start)
            items[key], end = self._node(text, event, events, (*keys, key), spans)
            value_start = event.start_mark.index
            if mapping and value_start == end:  # The parser puts a missing value where the next token is.
                value_start = end = text.find(":", key_end) + 1
            entries.append(Entry(key, start, value_start, end))
        start = first.end_mark.index - 1 if first.flow_style else entries[0].start
        spans[keys] = Span(start, event.end_mark.index if first.flow_style else entries[-1].end, entries)
        return items if mapping else list(items.values()), spans[keys].end

    def _scalar(self, event: Any) -> Any:
        if not event.style:
            with suppress(ValueError):
                return json.loads("null" if event.value in ("", "~") else event.value)
        return event.value
