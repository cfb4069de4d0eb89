"""Tests that empty their database, run while the settings point at a real one."""

import re
from collections.abc import Iterator

from msgspec import structs

from jevk.points._shared.shell import Command
from jevk.points.risk.readers import code
from jevk.points.risk.readers.loss import LOOPBACK, Loss, kinds, pattern
from jevk.points.risk.readers.paths import Tree
from jevk.points.risk.readers.surroundings import database_address

_LARAVEL = re.compile(r"(php )?(\S*/)?(artisan test|phpunit|pest)\b")
_RUNNER = re.compile(
    r"(pytest|jest|vitest|mocha|(node|tsx) .*--test|(bun|deno) test|(npm|pnpm|yarn) (run )?test)\b"
)
_TEST_FILE = re.compile(r"\.(py|[cm]?[jt]s)(?=$|::)")
_SAFER = "point the tests at a database of their own first"


def losses(command: Command, tree: Tree) -> Iterator[Loss]:
    if command.place:
        return
    line = command.line[:200]
    if _LARAVEL.match(line):
        yield from _laravel(command, tree)
    elif _RUNNER.match(line) and (url := _remote_database(command, tree)):
        files = [word.partition("::")[0] for word in command.args if _TEST_FILE.search(word)]
        for name in files:
            for loss in code.losses(command, tree.open(tree.locate(command, name)), tree, whole_file=True):
                if not kinds()[loss.kind].local:
                    aimed = structs.replace(command, assignments={"DATABASE_HOST": url})
                    yield structs.replace(loss, command=aimed, source=name, safer=_SAFER)


def _is_for_tests(name: str) -> bool:
    return bool(pattern(kinds()["database"].scratch).search(name))


def _remote_database(command: Command, tree: Tree) -> str:
    """The host and name of the database in the settings, if it is on another machine and not for tests."""
    address = database_address(command, tree, ".env.test", ".env.testing", ".env")
    remote = "." in address.partition("/")[0] and not LOOPBACK.search(address)
    return address if remote and not _is_for_tests(address) else ""


def _laravel(command: Command, tree: Tree) -> Iterator[Loss]:
    """`RefreshDatabase` runs `migrate:fresh` on the database of .env, unless the tests name another."""

    def read(name: str) -> str:
        return tree.read(tree.locate(command, name))

    settings = re.sub(r"(?s)<!--.*?(-->|\Z)", "", read("phpunit.xml") or read("phpunit.xml.dist"))
    own = (
        "DB_" in settings
        or read(".env.testing")
        or any(name.startswith("DB_") for name in command.assignments)
    )
    name = re.search(r"""(?m)^DB_DATABASE=["']?([^\s"']+)""", read(".env"))
    if own or not name or _is_for_tests(name[1]) or name[1] == ":memory:":
        return
    for path in tree.files_below(tree.locate(command, "tests")):
        if re.search(
            r"(?m)^[^/\n]*(->|\b)uses?\b.*\b(RefreshDatabase|Database(Migrations|Truncation))\b",
            tree.read(path),
        ):
            yield Loss("test-resets-database", "database", command, (name[1],), safer=_SAFER, source=path)
            return
