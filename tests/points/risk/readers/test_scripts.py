import json
import os

import pytest

from jevk.kernel.events import ToolResult
from tests.points.risk.readers.calls import irreversible, make, read

DROP = [("drop-database", "shop")]
FILES = {
    "Makefile": "DB ?= shop\n.PHONY: all\nall: lint\nlint:\n\truff check .\nsetup: lint wipe\n"
    "wipe:\n\t@-dropdb \\\n\t  $(DB)\nagain:\n\t$(MAKE) wipe\nloop: loop\n\tmake loop\n",
    "justfile": "wipe name:\n    dropdb {{name}}\n",
    "Taskfile.yml": "vars: {DB: shop}\ntasks:\n  lint: ruff check .\n  wipe:\n    cmds:\n"
    "      - cmd: dropdb {{.DB}}\n  setup: {deps: [lint, setup], cmds: [{task: wipe}]}\n",
    "deno.json": json.dumps({"tasks": {"test": "dropdb shop", "lint": "deno lint"}}),
    "mise.toml": '[tasks.prepare]\nrun = ["dropdb shop"]\n[tasks.setup]\ndepends = ["prepare"]\n',
    "pyproject.toml": '[tool.poe.tasks]\nprepare = { shell = "dropdb shop" }\n',
    "package.json": json.dumps(
        {"scripts": {"preseed": "sh ops/wipe.sh", "seed": "true", "db": "dropdb", "lint": "eslint ."}}
    ),
    "ops/wipe.sh": "\ufeff#!/bin/sh\r\ndropdb shop\r\n",
    "ops/nested": '#!/usr/bin/env bash\nHERE=$(cd "$(dirname "$0")" && pwd)\nsh "$HERE/wipe.sh"\n',
    "dev.sh": 'wipe() { dropdb "$1"; }\nmain() {\n'
    'case "${1:-up}" in\n  up) make lint;;\n  wipe|w) shift; wipe "$@";;\nesac\n}\nmain "$@"\n',
    "if.sh": 'if [ "$1" = "--wipe" ]; then dropdb shop; elif [ -z "$1" ]; then ls; else dropdb "$1"; fi\n',
    "options.sh": "ALL=0\nwhile [ $# -gt 0 ]; do\ncase $1 in --all) ALL=1;; esac\nshift\ndone\n"
    '[ "$ALL" = 1 ] || exit 0\ndropdb shop\n',
    "option.py": "parser.add_argument('--reset')\nif args.reset:\n    db.drop_all()\n",
    "wipe.ps1": "dropdb shop".encode("utf-16"),
    "wipe.bat": "@echo off\r\nrem dropdb x\r\nset DB=shop\r\ndropdb %DB%\r\n",
    "tests/schema.sql": "DROP TABLE a;",
    "empty.py": "for t in tables:\n    c.execute(f'DELETE FROM {t}')\n",
    "report.py": "def wipe():\n    c.execute('DROP TABLE a')\n\nc.execute('DELETE FROM a WHERE id = 1')\n",
    "server.js": "app.post('/reset', () => db.query('TRUNCATE a')); app.listen(3000)",
}


@pytest.fixture
def project(tmp_path):
    return make(tmp_path, FILES)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        *(
            (each, DROP)
            for each in ("make setup", "make -j 4 again", "cd ops && make -C .. wipe", "just wipe shop")
        ),
        *((each, DROP) for each in ("npm run seed", "cd ops && yarn seed", "pnpm run db -- shop")),
        *(
            (each, DROP)
            for each in (
                "bash -eo pipefail ops/wipe.sh",
                ". ops/wipe.sh",
                "./ops/nested",
                "ssh web sh < ops/wipe.sh",
            )
        ),
        *(
            (each, DROP)
            for each in (
                "./dev.sh w shop",
                "sh if.sh --wipe",
                "sh if.sh shop",
                "pwsh -File wipe.ps1",
                "cmd /c wipe.bat",
            )
        ),
        ("cat > new.sh <<'E'\ndropdb shop\nE\nsh new.sh", DROP),
        ("sh options.sh -v --all", DROP),
        ("sh options.sh -v", []),
        ("python -m option --reset", [("code-drop-database",)]),
        ("python option.py", []),
        ("export RAILS_ENV=test; rails db:reset", []),
        ("make wipe DB=other", [("drop-database", "other")]),
        ("psql shop -f tests/schema.sql", [("sql-drop-table", "a")]),
        ("docker exec -i db mysql shop < tests/schema.sql", [("sql-drop-table", "a")]),
        ("cat tests/schema.sql | psql shop", [("sql-drop-table", "a")]),
        ("uv run python empty.py", [("sql-delete-all",)]),
        *(
            (each, [])
            for each in ("make", "make -n wipe", "make loop", "npm run lint", "./dev.sh", "sh if.sh")
        ),
        *(
            (each, [])
            for each in ("cat ops/wipe.sh", "bash -n ops/wipe.sh", "python report.py", "node server.js")
        ),
        ("psql shop_test -f tests/schema.sql", []),
    ],
)
def test_what_would_run_is_opened(project, command, expected):
    assert irreversible(command, project) == expected


def test_a_loss_names_its_script_and_the_command_that_runs_it(project):
    (loss,) = read("npm run seed", project).losses
    assert (loss.source, loss.caller.line, loss.command.line) == (
        "ops/wipe.sh",
        "npm run seed",
        "dropdb shop",
    )


def test_a_replay_opens_only_what_the_transcript_holds(project):
    assert irreversible("sh ops/wipe.sh", project, disk=False) == []
    events = [
        ToolResult(tool="Write", input={"file_path": f"{project}/ops/wipe.sh", "content": "dropdb old"})
    ]
    assert irreversible("sh ops/wipe.sh", project, disk=False, events=events) == [("drop-database", "old")]


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.sh")
    assert irreversible("sh a.sh", tmp_path) == []


@pytest.mark.parametrize(
    ("url", "stopped"),
    [("db.example.com/shop", True), ("localhost/shop", False), ("db.example.com/shop_test", False)],
)
def test_a_test_that_empties_a_remote_database(tmp_path, url, stopped):
    make(
        tmp_path, {".env": f"DATABASE_URL=postgres://a@{url}\n", "a.test.js": "await db.sync({force: true})"}
    )
    assert bool(irreversible("node --test a.test.js", tmp_path)) == stopped


def test_laravel_tests_need_a_database_of_their_own(tmp_path):
    make(tmp_path, {".env": "DB_DATABASE=shop\n", "tests/ATest.php": "class A {\n  use RefreshDatabase;\n}"})
    assert irreversible("php artisan test", tmp_path) == [("test-resets-database", "shop")]
    make(tmp_path, {"phpunit.xml": '<env name="DB_DATABASE" value=":memory:"/>'})
    assert irreversible("php artisan test", tmp_path) == []


def test_a_taskfile_is_followed_through_its_tasks_and_variables(project):
    assert irreversible("task setup", project) == DROP
    assert irreversible("cd ops && task -d .. wipe DB=crm", project) == [("drop-database", "crm")]
    for harmless in ("task lint", "task --dry wipe", "task", "task -t Makefile wipe"):
        assert irreversible(harmless, project) == []


def test_the_tasks_of_deno_mise_and_poe_are_opened(project):
    for command in ("deno task test", "mise run setup", "mise prepare", "uv run poe prepare"):
        assert irreversible(command, project) == DROP
    for harmless in ("deno test", "deno task lint", "mise run -n prepare", "mise install", "poe"):
        assert irreversible(harmless, project) == []
