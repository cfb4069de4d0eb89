"""Turn outside data into typed structs, with errors that name the key and suggest the near one."""

import re
from contextlib import suppress
from enum import Enum
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from jevk.kernel.errors import ConfigError, InputError, nearest

T = TypeVar("T")

# A project's files come with a clone, and the parser's time grows with the square of the nesting.
MAX_YAML_BYTES = 200_000
MAX_YAML_DEPTH = 64
MAX_YAML_ALIASES = 24  # Aliases of aliases grow exponentially.
# JavaScript hosts cut long strings in the middle of an emoji, and JSON then carries half of it.
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def read_json(data: bytes) -> Any:
    text = data.decode("utf-8-sig", "replace")
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            return msgspec.json.decode(_SURROGATES.sub(lambda m: "\ufffd" if m[1] else m[0], text))
    except msgspec.DecodeError as error:
        raise InputError(f"Not JSON: {error}.") from None
    except RecursionError:
        raise InputError("The JSON is nested too deeply.") from None


def as_text(value: Any) -> str:
    """Any JSON value as a judge should read it."""
    return value if isinstance(value, str) else "" if value is None else msgspec.json.encode(value).decode()


def read_yaml(path: Path) -> Any:
    """A YAML file's data. An error gives the line, but never quotes it: it may hold a key."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.events import AliasEvent

    try:
        if not path.is_file() or path.stat().st_size > MAX_YAML_BYTES:
            raise ConfigError(f"{path}: not a file of at most {MAX_YAML_BYTES:,} bytes.")
        data = path.read_bytes()
        depths = accumulate(1 if bracket in b"[{" else -1 for bracket in re.findall(rb"[][{}]", data))
        if max(depths, default=0) > MAX_YAML_DEPTH:
            raise ConfigError(f"{path}: nested more than {MAX_YAML_DEPTH} deep.")
        yaml = YAML(typ="safe", pure=True)
        if b"&" in data and sum(isinstance(each, AliasEvent) for each in yaml.parse(data)) > MAX_YAML_ALIASES:
            raise ConfigError(f"{path}: more than {MAX_YAML_ALIASES} aliases.", "Write the values out.")
        return yaml.load(data)
    except ConfigError:
        raise
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = str(error.problem).partition(" with value")[0]
        raise ConfigError(f"{path}{line}: {problem}.", "Correct the YAML.") from None
    except Exception as error:  # An odd tag or directive gives anything from KeyError to AssertionError.
        raise ConfigError(
            f"{path}: cannot be read ({type(error).__name__}).", "Save it as UTF-8 YAML."
        ) from None


def convert(data: Any, shape: type[T], where: str = "") -> T:
    """Typed data, or an InputError. Quoted numbers and the letter case of keys and words are forgiven."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError:
        tidied = tidy(data, shape, where)
    try:
        return msgspec.convert(tidied, shape)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = (where + place.rstrip("`")).lstrip(".")
        raise InputError(f"{place}: {problem}." if place else f"{problem}.") from None


def tidy(data: Any, shape: type, where: str = "") -> Any:
    """The same data with its keys and fixed words spelt as the shape spells them."""
    return _tidy(data, inspect.type_info(shape), where)


def _tidy(data: Any, shape: inspect.Type, where: str) -> Any:
    match shape, data:
        case inspect.Metadata(type=inner), _:
            return _tidy(data, inner, where)
        case inspect.UnionType(types=options), _:
            fitting = [option for option in options if _fits(data, option)]
            return _tidy(data, fitting[0], where) if len(fitting) == 1 else data
        case inspect.StructType(), dict():
            return _tidy_struct(data, shape, where)
        case inspect.DictType(value_type=inner), dict():
            return {key: _tidy(value, inner, f"{where}.{key}") for key, value in data.items()}
        case inspect.CollectionType(item_type=inner), list():
            return [_tidy(value, inner, f"{where}[{index}]") for index, value in enumerate(data)]
        case inspect.EnumType(cls=words), str() if issubclass(words, Enum):
            return _spelt(data, [word.value for word in words], "value", where)
        case inspect.LiteralType(values=words), str():
            by_text = {str(word): word for word in words}
            return by_text[_spelt(data, list(by_text), "value", where)]
        case inspect.IntType() | inspect.FloatType() | inspect.BoolType(), str():
            with suppress(msgspec.ValidationError):  # A number or a boolean in quotation marks.
                return msgspec.convert(
                    data.strip(), bool if isinstance(shape, inspect.BoolType) else int | float, strict=False
                )
    return data


def _fits(data: Any, shape: inspect.Type) -> bool:
    if isinstance(shape, inspect.Metadata):
        return _fits(data, shape.type)
    if isinstance(data, dict):
        if isinstance(shape, inspect.StructType):
            return shape.tag_field is None or data.get(shape.tag_field) == shape.tag
        return isinstance(shape, inspect.DictType)
    if isinstance(data, list):
        return isinstance(shape, inspect.CollectionType)
    return not isinstance(
        shape, inspect.NoneType | inspect.StructType | inspect.DictType | inspect.CollectionType
    )


def _tidy_struct(data: dict[Any, Any], shape: inspect.StructType, where: str) -> dict[Any, Any]:
    fields = {field.encode_name: field for field in shape.fields}
    tidied = {}
    for key, value in data.items():
        if key == shape.tag_field or not (key in fields or shape.forbid_unknown_fields):
            tidied[key] = value
            continue
        name = _spelt(str(key), list(fields), "key", where)
        if name in tidied:
            raise InputError(f"The key {name!r} is given twice.")
        # A key with nothing after it, or a null for an optional field, means the default.
        if value is not None or fields[name].required:
            tidied[name] = _tidy(value, fields[name].type, f"{where}.{name}")
    return tidied


def _spelt(word: str, known: list[str], what: str, where: str) -> str:
    for name in known:
        if name.lower().replace("-", "_") == word.strip().lower().replace("-", "_"):
            return name
    place = f" in {where.lstrip('.')}" if where else ""
    raise InputError(f"Unknown {what} {word[:60]!r}{place}.", nearest(word[:60], known))
