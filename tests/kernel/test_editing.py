"""The editors of JSON, TOML and YAML text."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevk.kernel.errors import ConfigError
from jevk.kernel.support.editing.document import Document
from jevk.kernel.support.editing.splice import GONE

SERVER = {"command": "/opt/jévk env/jevk", "args": ["mcp"]}
FILES = {
    "compact.json": '{"a":1,"servers":{"x":{}}}',
    "tabs.json": '{\n\t"servers": {\n\t\t"x": 1\n\t}\n}\n',
    "empty-section.json": '{\n  "servers": {}\n}',
    "marks.json": '{"url": "http://x/*,]", "servers": {"x": "a\\"//"} /* } */ }',
    "comments.jsonc": '// top\n{\n  "servers": {\n    "x": 1, // why\n    // "y": 2,\n  },\n}\n',
    "last-comment.jsonc": '{\n  "servers": {\n    "x": 1 // why\n  }\n}\n',
    "only-comment.jsonc": '{\n  "servers": {\n    // none yet\n  }\n}\n',
    "block.yaml": "# top\nservers:\n    x:   1  # why\n\n# next\nother: 'a'\n",
    "flow.yaml": "servers: {x: 1}  # why\n",
    "null.yaml": "servers:  # none yet\nother: 1\n",
    "unended.yaml": "servers:\n  x: 1",
    "literal.yaml": "servers:\n  x: |\n    one\n    two\nother: 1\n",
    "tags.yaml": "base: &b {k: !!js process.env.K}\nservers:\n  x: *b\n",
    "tables.toml": "# top\nmodel = 'x'  # why\n\n[servers.x]\ncommand = 'x'\n",
}


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("name", FILES)
def test_an_entry_goes_in_and_out_and_no_other_byte_moves(name, dress):
    original = dress(FILES[name]).encode()
    document = Document(Path(name), original)
    document.put(("servers", "jevk"), SERVER)
    remaining = iter(document.content)
    assert all(byte in remaining for byte in original)
    assert document.content.count(b"\r\n") in (0, document.content.count(b"\n"))

    document = Document(Path(name), document.content)
    assert document.get(("servers", "jevk")) == SERVER
    document.put(("servers", "jevk"), GONE)
    assert document.content.rstrip() == original.rstrip()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("enabled:\n  - a  # why\nnext: 1\n", "enabled:\n  - a  # why\n  - jevk\nnext: 1\n"),
        ("enabled:\n- a: 1\n  b: 2\n", "enabled:\n- a: 1\n  b: 2\n- jevk\n"),
        ("enabled: [a]\n", 'enabled: [a, "jevk"]\n'),
        ("enabled: []\n", 'enabled: ["jevk"]\n'),
        ("# nothing yet\n", "# nothing yet\nenabled:\n- jevk\n"),
    ],
)
def test_a_yaml_list_grows_in_its_own_style(before, after):
    document = Document(Path("config.yaml"), before.encode())
    members = document.get(("enabled",))
    document.put(("enabled", 0 if members is GONE else len(members)), "jevk")
    assert document.content.decode() == after


values = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(
    st.dictionaries(st.text(max_size=3), values, min_size=1), st.sampled_from([None, 0, 2, "\t"]), st.data()
)
def test_any_json_entry_can_be_replaced_or_removed(data, indent, draw):
    document = Document(Path("a.json"), json.dumps(data, indent=indent).encode())
    key = draw.draw(st.sampled_from(sorted(data)))
    document.put((key,), SERVER)
    assert json.loads(document.content) == data | {key: SERVER}
    document.put((key,), GONE)
    assert json.loads(document.content) == {name: value for name, value in data.items() if name != key}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{\n"a": 1\n"b": 2}', "line 3"),
        ("a.json", b'{"a": 1,}', "does not parse"),
        ("a.json", b"[" * 100_000, "does not parse"),
        ("a.json", '{"a": 1}'.encode("utf-16"), "not UTF-8"),
        ("a.json", b"[1]", "the top level is not a mapping"),
        ("a.json", b'{"servers": 3}', "servers is not a mapping"),
        ("a.json", b"null", "cannot edit"),
        ("a.toml", b"[servers", "does not parse"),
        ("a.yaml", b"a: [1\nb: 2", "line 2"),
        ("a.yaml", b"a: 1\n---\nb: 2\n", "more than one document"),
        ("a.yaml", b"a: &s {x: 1}\nservers: *s\n", "servers is not a mapping"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_cannot_be_edited_safely_is_refused_with_the_cause(name, content, cause):
    with pytest.raises(ConfigError, match=f"{name}.*{cause}"):
        Document(Path(name), content).put(("servers", "jevk"), SERVER)
