import pytest

from jevk.kernel.config.edit import set_option
from jevk.kernel.errors import ConfigError
from jevk.kernel.point import Point, Points
from jevk.kernel.settings import Mode


class Risk(Point):
    name = "tool.risk"
    aliases = ("risk",)


POINTS = Points({Risk.name: Risk})
MODE = ("points", "tool.risk", "mode")
PROMOTED = ("points", "tool.risk", "promoted")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.yaml"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "points:\n  tool.risk:\n    mode: active\n"),
        ("# mine\n", "# mine\npoints:\n  tool.risk:\n    mode: active\n"),
        ("---\n", "---\npoints:\n  tool.risk:\n    mode: active\n"),
        ("mode: off  # all", "mode: off  # all\npoints:\n  tool.risk:\n    mode: active"),
        ("points: # none\nmode: off\n", "points: # none\n  tool.risk:\n    mode: active\nmode: off\n"),
        ("points: {}\n", 'points: {"tool.risk": {"mode": "active"}}\n'),
        ("points: {risk: shadow}\n", 'points: {risk: "active"}\n'),
        ('{"points": {"a": "off"}}', '{"points": {"a": "off", "tool.risk": {"mode": "active"}}}'),
        ("Points:\n    RISK:   shadow  # why\n", "Points:\n    RISK:   active  # why\n"),
        ("points:\n  tool_risk:\n    Mode: 'off' # é😀\n", "points:\n  tool_risk:\n    Mode: active # é😀\n"),
        ("points:\n  risk: off\n  tool.risk: off\n", "points:\n  risk: off\n  tool.risk: active\n"),
        ("points:\n  risk:\n    mode:\n\n# end\n", "points:\n  risk:\n    mode: active\n\n# end\n"),
        (
            "points:\n    a:\n        trial:\n        - b # c\n\n# next\nmode: off\n",
            "points:\n    a:\n        trial:\n        - b # c\n    tool.risk:\n        mode: active\n"
            "\n# next\nmode: off\n",
        ),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_only_the_setting_changes(path, before, after, encoding, newline):
    newline = newline if "\n" in before else "\n"
    path.write_bytes(before.replace("\n", newline).encode(encoding))
    set_option(path, MODE, Mode.ACTIVE, POINTS)
    assert path.read_bytes() == after.replace("\n", newline).encode(encoding)


def test_the_shorthand_opens_into_a_section(path):
    path.write_text("points:\n  risk: active # keep\n")
    set_option(path, PROMOTED, ("local",), POINTS)
    assert path.read_text() == "points:\n  risk: # keep\n    mode: active\n    promoted:\n    - local\n"


def test_comments_inside_a_replaced_value_stay(path):
    path.write_text("tiers:\n  - 'a#1' # first\n  - b # second\nmode: off\n")
    set_option(path, ["tiers"], ["c"])
    assert path.read_text() == "tiers: # second\n  # first\n  - c\nmode: off\n"


def test_a_section_is_replaced_whole_and_its_text_stays_text(path):
    path.write_text("judges:\n  mine:\n    kind: old\n    model: old\n")
    set_option(path, ["judges", "mine"], {"url": "http://localhost:1/#x", "model": "1.0"})
    assert path.read_text() == "judges:\n  mine:\n    url: http://localhost:1/#x\n    model: '1.0'\n"


@pytest.mark.parametrize("text", ["points: [\n", "- a\n", "points:\n  risk: &x {mode: off}\n  a: *x\n"])
def test_a_file_that_cannot_be_edited_safely_is_left_alone(path, text):
    path.write_text(text)
    with pytest.raises(ConfigError, match=r"config\.yaml"):
        set_option(path, MODE, "active", POINTS)
    assert path.read_text() == text


def test_a_link_is_followed_and_the_mode_is_kept(path, tmp_path):
    target = tmp_path / "dotfile"
    target.write_text("mode: off\n")
    target.chmod(0o640)
    path.symlink_to(target)
    set_option(path, ["mode"], "shadow")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("mode: shadow\n", 0o640)


def test_a_new_file_is_the_owners_alone(tmp_path):
    path = tmp_path / "new" / "config.yaml"
    set_option(path, ["tiers"], [])
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("tiers: []\n", 0o600)
