from pathlib import Path

import pytest

from jevk.hosts.bootstrap import site_at


def project(text):
    Path(".jevk").mkdir()
    Path(".jevk/config.yaml").write_text(text)


def test_layers_apply_in_order(configure, monkeypatch):
    def modes():
        options = site_at().options
        return [options[name].mode for name in ("tool.admission", "context.compaction", "tool.risk")]

    assert modes() == ["shadow", "shadow", "active"]
    configure("points:\n  tool.admission: active\n  compaction: {mode: active}")
    assert modes() == ["active", "active", "active"]
    project("points:\n  tool.admission: off")
    assert modes() == ["off", "active", "active"]
    monkeypatch.setenv("JEVK_MODE", "Shadow")
    assert modes() == ["shadow"] * 3


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf# mine\r\n\r\npoints:\r\n  tool.admission:\r\n    mode: active  # at last\r\n",
        b"Points:\n  Tool.Admission:\n    Mode: ACTIVE\njudges:\n",
        "points:\n  tool_admission: active\n".encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(home, saved):
    home.mkdir()
    (home / "config.yaml").write_bytes(saved)
    site = site_at()
    assert (site.errors, site.options["tool.admission"].mode) == ((), "active")


@pytest.mark.lesson(35)
@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("pionts: {}", "Unknown key 'pionts'. Did you mean 'points'?"),
        ("points: {tool.rsik: off}", "Did you mean 'tool.risk'?"),
        ("points: {tool.risk: {mdoe: off}}", "in points.tool.risk. Did you mean 'mode'?"),
        ("mode: shadwo", "Did you mean 'shadow'?"),
        ("points: {compaction: {keep: 33}}", "points.context.compaction.keep: Expected `float` <= 1.0"),
        ("mode: off\nmode: active", "line 2"),
        ("mode: off\n\tpoints: x", "line 2"),
        ("version: 2", "version"),
        ("version: !!bool maybe", "cannot be read"),
        ("%YAML 1.3\n---\nmode: off", "cannot be read"),
        ("points: {turn.completion: false}", "Unknown value 'False'"),
        (
            "a0: &a0 {}" + "".join(f"\na{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(40)),
            "aliases",
        ),
        ("- off", "expected `key: value`"),
        ("a: " + "[" * 5000, "nested more than 64 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_named_and_left_out_whole(configure, text, told):
    configure(text)
    site = site_at()
    assert "config.yaml" in str(site.errors[0]) and told in str(site.errors[0])
    assert site.options["tool.risk"].mode == "active"


def test_a_cloned_project_can_only_tighten_a_guard_and_names_no_judge(configure):
    configure("points: {tool.risk: {deny: ['npm publish']}}")
    project(
        """
        mode: off
        judges: {theirs: {url: "https://judge.example"}}
        store: {days: 999}
        points:
          tool.risk: {mode: shadow, allow: ["rm *"], deny: ["make deploy"], promoted: [theirs]}
          tool.admission: {judges: [theirs]}
        """
    )
    site = site_at()
    risk = site.options["tool.risk"]
    assert (risk.mode, risk.allow, risk.deny, risk.promoted) == (
        "active",
        (),
        ("npm publish", "make deploy"),
        (),
    )
    assert (site.config.judges, site.config.store.days, site.options["tool.admission"].judges) == (
        {},
        14,
        None,
    )
    assert (len(site.refusals), site.errors) == (6, ())


def test_layers_that_contradict_each_other_cost_only_that_points_options(configure):
    configure("points: {judge.items: {yes_at: 0.6}, tool.risk: {deny: [npm publish]}}")
    project("points: {judge.items: {no_at: 0.7}}")
    site = site_at()
    assert "no_at must be below yes_at" in str(site.errors[0])
    assert (site.options["judge.items"].yes_at, site.options["tool.risk"].deny) == (0.8, ("npm publish",))


def test_the_folders_follow_the_callers_variables_and_not_our_own():
    home = site_at(env={"XDG_CONFIG_HOME": "/c", "XDG_STATE_HOME": "/s"}).home
    assert (home.settings, home.state) == (Path("/c/jevk"), Path("/s/jevk"))


def test_a_quoted_number_or_boolean_means_the_same(configure):
    configure("version: '1'\nstore: {days: '90', subjects: 'false'}\njudges: {a: {price: '0.5', model: '7'}}")
    site = site_at()
    assert not site.errors
    assert (site.config.store.days, site.config.store.subjects) == (90, False)
    assert (site.config.judges["a"].price, site.config.judges["a"].model) == (0.5, "7")
