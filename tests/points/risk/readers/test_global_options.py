import pytest

from jevk.points._shared.shell import parse
from jevk.points._shared.shell.options import programs, without_globals
from tests.points.risk.readers.calls import losses


@pytest.mark.parametrize(("written", "read"), sorted({row.example for row in programs().values()}))
def test_each_program_is_read_as_its_example_says(written, read):
    assert without_globals(parse(written).commands[0]).line == read


@pytest.mark.parametrize(
    "command",
    [
        "git -C dir branch -m x",
        "git -C app checkout main",
        "git -C app stash && git -C app reset --hard",
        "gsutil -d rsync site gs://shop",
        "kubectl -n delete get pods",
        "helm -n uninstall list",
        "docker compose -p down logs -v",
        "redis-cli -a flushall ping",
    ],
)
def test_a_global_option_is_not_taken_for_the_subcommands(command):
    assert losses(command) == []


@pytest.mark.parametrize(
    ("command", "loss"),
    [
        ("git -p restore a.py", ("git-restore", "a.py")),
        ("git -c a=b -C app restore a.py", ("git-restore", "app/a.py")),
        ("git -C /tmp/x worktree remove -f /srv/work", ("git-worktree-force-remove", "/srv/work")),
        ("git -C app diff | git -C app apply -R", ("git-reverse-changes",)),
        ("pnpm -w exec prisma migrate reset", ("orm-reset",)),
        ("docker -c prod exec db dropdb shop", ("drop-database", "shop")),
        ("cd cache && curl -X DELETE https://example.com/users", ("http-delete", "users")),
    ],
)
def test_a_global_option_hides_no_loss(command, loss):
    assert losses(command) == [loss]
