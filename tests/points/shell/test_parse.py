from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevk.points._shared.shell import Write, parse
from jevk.points._shared.shell.wrappers import wrappers


def lines(text):
    return [command.line for command in parse(text).commands]


def only(text, program):
    (command,) = [command for command in parse(text).commands if command.program == program]
    return command


@pytest.mark.parametrize("wrapper", wrappers(), ids=lambda wrapper: wrapper.names[0])
def test_every_wrapper_is_seen_through(wrapper):
    (command,) = parse(wrapper.example).commands
    assert command.argv == ("make", "test")
    assert command.wrappers[0] in wrapper.names
    assert bool(command.place) == wrapper.remote


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 'b c' \"d $e\" f\\ g", ["a b c d $e f g"]),
        ('D=out; rm -r $D/x ${E:-y} "${D}"', ["rm -r out/x y out"]),
        ("export D='a b'; rm $D", ["rm a b"]),
        ("rm src/{a,b}.{c,h}", ["rm src/a.c src/a.h src/b.c src/b.h"]),
        ("for f in a b; do rm $f.txt; done", ["rm a.txt", "rm b.txt"]),
        ("if a; then b; else c; fi; while d; do e; done", ["a", "b", "c", "d", "e"]),
        ("case $x in y) a;; *) b;; esac; f() { c; }", ["a", "b", "c"]),
        ("[ -f $(a) ] && b `c` <(d)", ["a", "c", "d", "b `c` <(d)"]),
        ("a > f b", ["a b"]),
        ("a \\\n  b\r\nc # d", ["a b", "c"]),
        ("find . -name x -exec rm {} \\; -print", ["find . -name x -exec rm {} ; -print", "rm {}"]),
        ("echo 'rm x' | sh", ["echo rm x", "rm x"]),
        ("ssh web <<'E'\nrm x\nE", ["rm x"]),
        ("sudo env A=1 docker exec db bash -euo pipefail -c 'a; b'", ["a", "b"]),
        ("bash build.sh -c x", ["bash build.sh -c x"]),
        ("python tool.py -m x", ["python tool.py -m x"]),
        (".venv/bin/python3.12 -m pytest -m slow", ["pytest -m slow"]),
        ("npx prisma@latest db push", ["prisma db push"]),
        ("command -v rm", ["command -v rm"]),
        ("docker run --rm postgres", ["docker run --rm postgres"]),
        ("cat <<E\n$(a)\nE", ["a", "cat"]),
        ('cat <<E\nit\'s "`a`"\nE', ["a", "cat"]),
        ("cat <<E > f; rm x\na\nE", ["cat", "rm x"]),
        ("a <<A <<-B 2>&1 | b\nx\nA\n\ty\n\tB\nc", ["a", "b", "c"]),
        ("cat <<E\nEX\n  E\nrm x\nE\nls", ["cat", "ls"]),
        ("python - <<E arg\nx\nE", ["python - arg"]),
        ("echo '<<E' \"<<E\" $((1<<2)) # <<E\nrm x", ["echo <<E <<E $((1<<2))", "rm x"]),
        ("a | b | c # it's\nrm x\nd && e", ["a", "b", "c", "rm x", "d", "e"]),
        ("a |\n b | while c; do\nd\ndone", ["a", "b", "c", "d"]),
        ("case x in\na|b|c)\nd;;\nesac", ["d"]),
        ("a\n\\rm x", ["a", "rm x"]),
    ],
)
def test_what_would_run(text, expected):
    assert lines(text) == expected


@pytest.mark.lesson(15)
@pytest.mark.parametrize(
    "text",
    [
        "git commit -m 'rm -rf src; git reset --hard'",
        "git commit -m \"$(cat <<'E'\nDon't rm -rf src\n\n\"l'été\" `rm x`\nE\n)\"",
        "cat > notes.md <<'E'\nrm -rf src\n$(rm x) it's\nE",
        "tee notes.md <<E\nrm -rf src, 削除 \" '\nE",
        "grep -r 'rm -rf' . # rm x",
    ],
)
def test_quoted_text_and_data_are_not_commands(text):
    assert "rm" not in [command.program for command in parse(text).commands]


def test_redirections_belong_to_the_last_command():
    first, second = parse("a && b > out 2>> err < in 2>&1 >/dev/null").commands
    assert first.writes == ()
    assert second.writes == (Write("out"), Write("err", append=True, errors=True))
    assert second.reads == "in"
    assert parse("> log").commands[0].writes == (Write("log"),)
    assert only("cat <<E > f\nx\nE", "cat").writes == (Write("f"),)


@pytest.mark.parametrize(
    "text",
    [
        "psql <<'E'\nselect 1\nE",
        "psql <<< 'select 1'",
        "echo select 1 | psql",
        "cd a && cat <<E | docker exec -i db psql && ls\nselect 1\nE",
    ],
)
def test_literal_input(text):
    assert only(text, "psql").stdin.strip() == "select 1"


def test_directories_follow_cd_but_not_out_of_a_subshell():
    text = "cd a && (cd ../b; x) && y; cd /srv; z; cd -; w"
    assert [only(text, name).directory for name in "xyzw"] == ["b", "a", "/srv", "a"]
    assert only(text, "x").path("../f") == "f"


def test_pipes_are_linked_both_ways():
    first, middle, last = parse("a 2>&1 | sudo b | c").commands
    assert [command.program for command in first.downstream()] == ["b", "c"]
    assert [command.program for command in last.upstream()] == ["b", "a"]
    assert middle.wrappers == ("sudo",)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("t", False),
        ("a; t && b", False),
        ("set -o pipefail; t | tail", False),
        ("set -e; t; b", False),
        ("t || exit 1; b", False),
        ("t || { echo no; exit 1; }", False),
        ("t; exit $?", False),
        ("bash -c 'cd a && t'", False),
        ("t | tail", True),
        ("cd a && t 2>&1 | tail", True),
        ("t || true", True),
        ("t && a || b", True),
        ("t; b", True),
        ("! t", True),
        ("t &", True),
        ("echo $(t)", True),
        ("if t; then a; fi", True),
        ("bash -c 't' | tail", True),
    ],
)
def test_whether_a_failure_reaches_the_caller(text, masked):
    assert only(text, "t").masked == masked


@pytest.mark.parametrize(
    "text",
    ["x" * 2_000_001, "a;" * 10_001, "( " * 50 + "a" + " )" * 50, "sudo " * 50 + "a", ")" * 5000],
    ids=["long", "many", "deep", "wrapped", "broken"],
)
def test_limits_are_reported(text):
    assert parse(text).unread


def test_a_long_chain_is_not_deep():
    assert len(parse(" && ".join(["a"] * 1900)).commands) == 1900


@given(st.lists(st.sampled_from([*"ab \n'\"`$(){}<>|&;\\=!#é\ud800", "<<E", "sh -c ", "for ", "do "])))
def test_any_text_can_be_read(pieces):
    assert all(isinstance(word, str) for command in parse("".join(pieces)).commands for word in command.argv)


def test_threads_do_not_share_a_parser():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lines, [f"a {n} | b" for n in range(400)])) == [
            [f"a {n}", "b"] for n in range(400)
        ]
