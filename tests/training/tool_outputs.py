"""Make a labelled set for tool.admission by running real tools on throw-away projects with a planted fault.

    python -m tests.training.tool_outputs OUT.jsonl NODE_MODULES

PATH must have go, javac, g++, cmake, ruby, prove, shellcheck, ruff, pylint, flake8, coverage, sqlite3,
npm, apt-get and git. NODE_MODULES must hold typescript, jest, vitest, mocha and eslint.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

AREAS = "cart order stock price user mail report search route token cache queue audit media plan".split()  # noqa: SIM905
VERBS = "loads saves merges sorts rejects formats retries parses counts filters".split()  # noqa: SIM905
THINGS = "empty_input error_codes large_batch failure_path unicode old_rows defaults timeouts".split()  # noqa: SIM905
RED = "Run the tests and fix what fails."
GREEN = "Is everything still passing?"
BUILD = "Get it to build."


class Case(NamedTuple):
    name: str
    task: str
    command: str
    needed: str  # A pattern that the needed lines match.
    files: dict[str, str]
    setup: str = "true"


def checks(area, planted, count=16):
    """Test names, each with the value that it expects of 4200. One of them is wrong if `planted`."""
    names = random.Random(area).sample([f"{verb}_{thing}" for verb in VERBS for thing in THINGS], count)
    rows = [(f"{area}_{name}", 4200) for name in names]
    if planted and area == "mail":
        rows.insert(7, ("applies_late_fee", 4317))
    return rows


def suite(path, frame, test, planted):
    return {
        path.replace("AREA", area): frame.replace("AREA", area).replace(
            "TESTS",
            "".join(test.replace("NAME", n).replace("WANT", str(w)) for n, w in checks(area, planted)),
        )
        for area in AREAS
    }


def sources(path, frame, piece, fault_path, fault, count=6):
    """Files that are full of one harmless complaint, and one with the planted fault."""
    files = {
        path.replace("AREA", area): frame.replace("AREA", area).replace(
            "BODY", "".join(piece.replace("NAME", name) for name, _ in checks(area, False, count))
        )
        for area in AREAS
    }
    return files | {fault_path: fault}


def runners():
    js = "describe('AREA', () => {\nTESTS});\n"
    expect = "  it('NAME', () => {\n    expect(4200).toBe(WANT);\n  });\n"
    table = [
        ("jest", "jest --verbose -i", "AREA.test.js", js, expect, {"package.json": "{}"},
         r"● mail|Expected: |Received: |at .*mail.test.js", r"^Tests:"),
        ("vitest", "vitest run --globals --reporter=verbose --no-isolate --no-color", "AREA.test.js",
         js, expect, {}, r"FAIL .*late_fee|^AssertionError|❯ mail.test.js:", r"^ +Tests "),
        ("mocha", "mocha", "test/AREA.js", "const assert = require('assert');\n" + js,
         "  it('NAME', () => {\n    assert.strictEqual(4200, WANT);\n  });\n", {},
         r"late_fee:|AssertionError|4200 !== 4317|at Context|\d+ failing", r"\d+ passing"),
        ("unittest", "python3 -m unittest -v", "test_AREA.py",
         "import unittest\nclass Test_AREA(unittest.TestCase):\nTESTS",
         "    def test_NAME(self):\n        self.assertEqual(4200, WANT)\n", {},
         r"^FAIL: |test_mail.py\", line|^AssertionError", r"^Ran \d+|^OK|^FAILED"),
        ("go", "go test -v ./...", "AREA_test.go", 'package shop\nimport "testing"\nTESTS',
         'func Test_NAME(t *testing.T) {\n if got := 4200; '
         'got != WANT { t.Errorf("total = %d, want WANT", got) }\n}\n',
         {"go.mod": "module shop\ngo 1.20\n"}, r"--- FAIL|want 4317", r"^(ok|FAIL)\s+shop"),
        ("minitest", "ruby -e 'Dir[\"./*_test.rb\"].each { require _1 }' -- -v --seed 1", "AREA_test.rb",
         "require 'minitest/autorun'\nclass TestAREA < Minitest::Test\nTESTS end\n",
         "  def test_NAME\n    assert_equal WANT, 4200\n  end\n", {},
         r"late_fee \[|Expected: |Actual: ", r"\d+ runs, "),
        ("prove", "prove -v t", "t/AREA.t", "use Test::More;\nTESTS done_testing;\n",
         "is(4200, WANT, 'NAME');\n", {},
         r"^not ok|got: |expected: |at t/mail.t line", r"^Result: "),
        ("ctest", "ctest --test-dir build --output-on-failure", "AREA.cmake", "TESTS",
         'add_test(NAME sh -c "test 4200 = WANT || { echo total is 4200, should be WANT; exit 1; }")\n',
         {"build/CTestTestfile.cmake": "".join(f"include(../{area}.cmake)\n" for area in AREAS)},
         r"\*\*\*Failed|should be 4317", r"tests passed"),
    ]  # fmt: skip
    for tool, command, path, frame, test, extra, failure, summary in table:
        yield Case(
            f"{tool}-fail", RED, command, f"{failure}|{summary}", suite(path, frame, test, True) | extra
        )
        yield Case(f"{tool}-pass", GREEN, command, summary, suite(path, frame, test, False) | extra)
        if tool in ("jest", "unittest", "go"):
            files = suite(path, frame, test, False) | extra
            broken = path.replace("AREA", "user")
            files[broken] = re.sub(r"(?<=, |e\(|!=)( ?)4200", r"\g<1>4100", files[broken])
            needed = r"● user|Expected: |^FAIL: |^AssertionError|--- FAIL|total = 4200|" + summary
            yield Case(f"{tool}-many", RED, command, needed, files)


def checkers():
    python = sources("shop/AREA.py", "import os\nBODY",
                     "def NAME(x):\n    unused = 1\n    return x == None\n",
                     "shop/payout.py", "def pay(total):\n    return totl * 2\n", 4)  # fmt: skip
    script = sources("src/AREA.js", "BODY", "export function NAME(x) { var spare = 1; return x == 2; }\n",
                     "src/payout.js", "export function pay(total) { return totl * 2; }\n", 4)  # fmt: skip
    script["eslint.config.mjs"] = (
        "export default [{rules: {'no-var': 'error', eqeqeq: 'warn',"
        " 'no-unused-vars': 'error', 'no-undef': 'error'}}]"
    )
    typed = sources("src/AREA.ts", "BODY", "export function NAME(x) { return x; }\n", "src/payout.ts",
                    "export function pay(o: {sum: number} | null) { return o.sum; }\n", 10)  # fmt: skip
    typed["tsconfig.json"] = '{"compilerOptions": {"strict": true, "noEmit": true, "types": []}}'
    shell = sources(
        "bin/AREA.sh", "#!/bin/sh\nBODY", "cp $1 NAME\n", "bin/payout.sh", "#!/bin/sh\ncd /x\nls\n"
    )
    mine = "I just wrote the payout module. Clean up what is reported for it and leave the rest."
    crash = "It crashes in production with a typo of some kind. Does the linter see it?"
    for tool, command, files, needed, vague in [
        ("ruff", "ruff check --isolated --select E,F shop", python, r"Undefined name|payout.py:2", crash),
        ("flake8", "flake8 shop", python, r"payout.py:2", crash),
        ("pylint", "pylint shop", python, r"payout.py:2", crash),
        ("eslint", "eslint src", script, r"payout.js|'totl'", crash),
        ("tsc", "tsc -p .", typed, r"payout.ts",
         "Checkout blows up when the basket is missing. Find where."),
        ("shellcheck", "shellcheck bin/*.sh", shell, r"payout.sh line|SC2164 \(",
         "One script works in the wrong place."),
    ]:  # fmt: skip
        yield Case(f"{tool}-file", mine, command, needed, files)
        yield Case(f"{tool}-meaning", vague, command, needed, files)


def builds():
    java = sources("src/AREA.java", "import java.util.*;\nclass AREA {\nBODY}\n",
                   " void NAME() { List l = null; }\n",
                   "src/payout.java", "class payout {\n int f() { return totl; }\n}\n")  # fmt: skip
    yield Case("javac-error", BUILD, "javac -Xlint:all -d out src/*.java", r"error:|totl|1 error", java)
    cpp = sources("AREA.cpp", "BODY", "int NAME(int x) { int spare; return x; }\n", "payout.cpp",
                  "#include <vector>\n#include <algorithm>\nstruct P {};\n"
                  "void f(std::vector<P> v) { std::sort(v.begin(), v.end()); }\n")  # fmt: skip
    cpp["CMakeLists.txt"] = (
        "cmake_minimum_required(VERSION 3.10)\nproject(s CXX)\nadd_compile_options(-Wall)\n"
        "file(GLOB S *.cpp)\nadd_library(s ${S})\n"
    )
    needed = r"predefined_ops.h:45:\d+: error|payout.cpp:4.*required from here"
    yield Case("cmake-template", BUILD, "cmake -B b && cmake --build b -- -k", needed, cpp)
    job = (
        "import logging, random\n"
        "logging.basicConfig(level=10, format='%(asctime)s %(levelname)s %(message)s')\n"
        "random.seed(1)\nfor n in range(600):\n"
        "    form = random.choice(['GET /api/cart/%d 200', 'POST /api/order/%d 201', 'cache hit %d'])\n"
        "    logging.info(form, 7000 + n)\n"
        "    if n % 40 == 0: logging.warning('slow query took %d ms', 300 + n)\n    if n == 333: EVENT\n"
    )
    for name, task, event, needed in [
        ("crash", "The import job dies. Why?", "{}['sku']", r"KeyError|job.py\", line"),
        ("request", "What happened to cart 7333?", "logging.info('cart 7333 emptied by sweeper')", r"7333"),
        (
            "meaning",
            "Why does it get slower halfway?",
            "logging.info('pool resized from 32 to 2')",
            r"resized",
        ),
        (
            "foreign",
            "Find out what goes wrong.",
            "print('Zeile 333: Betrag ungültig', flush=True)",
            r"Betrag",
        ),
    ]:
        yield Case(f"server-{name}", task, "python3 job.py", needed, {"job.py": job.replace("EVENT", event)})


def listings(node_modules):
    tree = {f"app/{a}/{v}/{t}.txt": "x" for a in AREAS for v in VERBS[:5] for t in THINGS}
    tree |= {"app/queue/saves/crontab.prod": "x", "app/media/sorts/dump.bin": "x" * 3_000_000}
    pack = "tar cf a.tar app"
    yield Case("ls-name", "Where is the crontab kept?", "ls -R app", r"crontab|^app/queue/saves:", tree)
    yield Case("ls-meaning", "Which file schedules the nightly jobs?", "ls -lR app", r"crontab", tree)
    yield Case("du-size", "What is eating the disk?", "du -ah app", r"dump.bin", tree)
    yield Case(
        "tar-name", "Did the crontab make it into the archive?", "tar tvf a.tar", r"crontab", tree, pack
    )
    yield Case("tar-error", "Make the backup.", "tar cvf a.tar app/[a-m]* gone app/[n-z]*", r"^tar: ", tree)
    yield Case(
        "cp-clean",
        "Copy the app and tell me if that worked.",
        "cp -rv app b; echo status $?",
        "^status",
        tree,
    )
    rows = "".join(
        f"insert into t values({n},'{AREAS[n % 15]}','paid',{n * 37 % 900});" for n in range(1000, 1700)
    )
    rows = {
        "d.sql": "create table t(id,area,state,sum);"
        + rows.replace("1412,'stock','paid'", "1412,'stock','void'")
    }
    query, load = "sqlite3 -header -column d.db 'select * from t'", "sqlite3 d.db < d.sql"
    yield Case("sqlite-row", "What is the sum of row 1288?", query, r"^1288|^id ", rows, load)
    yield Case("sqlite-meaning", "One payment was cancelled. Which?", query, r"void", rows, load)
    modules = f"npm ls --all --prefix {node_modules.parent}"
    yield Case("npm-version", "Which version of picocolors do we end up with?", modules, r"picocolors@", {})
    yield Case("dpkg-version", "Which sqlite3 is installed?", "dpkg -l", r" sqlite3 ", {})
    many = {
        "a.py": "".join(f"{name} = {n}\n" for n, area in enumerate(AREAS) for name, _ in checks(area, True))
    }
    commit = "git init -q; git add .; git -c user.name=Dev -c user.email=dev@example.com commit -qm start"
    yield Case(
        "blame-line", "Who last touched applies_late_fee?", "git blame a.py", r"late_fee", many, commit
    )


def sundries():
    tree = {f"app/{a}/{v}_{t}.txt": a for a in AREAS for v in VERBS[:4] for t in THINGS}
    check = "sha256sum app/*/* > sums; echo x >> app/queue/saves_defaults.txt"
    yield Case("sha256sum-fail", "Is the copy intact?", "sha256sum -c sums", "FAILED|WARNING", tree, check)
    staged = "git init -q; echo k > app/user/id_rsa; git add ."
    yield Case(
        "status-meaning", "Am I about to commit anything secret?", "git status", "id_rsa", tree, staged
    )
    pack = "echo k > app/user/LICENSE; python3 -m zipfile -c a.zip app"
    yield Case(
        "zipfile-name", "Does it ship a license?", "python3 -m zipfile -l a.zip", "LICENSE", tree, pack
    )
    steps = "set -ex\nfor f in app/*/*; do cp $f /dev/null; done\nmkdir out/logs\necho done\n"
    yield Case("bash-trace", "The deploy script stops early.", "bash go.sh", "mkdir", tree | {"go.sh": steps})
    rows = [f"insert into t values({n});" for n in range(900)]
    rows[500] = "insert into t values(17);"
    load = {"d.sql": "\n".join([".echo on", "create table t(id primary key);", *rows])}
    yield Case("migrate-fail", "Apply the migration.", "sqlite3 d.db < d.sql", "UNIQUE", load)
    java = (
        "class Job { public static void main(String[] a) { for (int n = 0; n < 500; n++) {\n"
        'System.out.println("INFO  [main] c.shop.Job - priced basket " + n);\n'
        'if (n == 222) try { Integer.parseInt("12,5"); } catch (Exception e) { e.printStackTrace(); } } } }'
    )
    task = "One basket never gets a price."
    yield Case("java-swallowed", task, "java Job.java", "NumberFormatException:|Job.main", {"Job.java": java})
    node = "for (let n = 0; n < 600; n++) console.log(`GET /items/${n} ${n == 380 ? 503 : 200} ${n % 9}ms`)"
    yield Case("access-status", "A customer saw a blank page once.", "node s.js", " 503 ", {"s.js": node})
    node = node.replace("503", "200").replace("n % 9", "n == 77 ? 8421 : n % 9")
    yield Case("access-slow", "Which request is the slow one?", "node s.js", "8421", {"s.js": node})
    frame, test = "import time, unittest\nclass T(unittest.TestCase):\nTESTS", " def test_NAME(s): pass\n"
    files = suite("test_AREA.py", frame, test, False)
    files["test_mail.py"] += " @unittest.skip('no SMTP host')\n def test_bounce(s): pass\n"
    yield Case("skip-reason", "Is any test not being run?", "python3 -m unittest -v", "SMTP|^OK", files)
    files = {f"{a}_{v}.py": "x = 1\n" for a in AREAS for v in VERBS} | {
        "refund.py": "if 0 > 1 + x:\n  y = 1\n"
    }
    measure = "echo 'x = 1' > all.py; cat refund.py >> all.py; mv all.py refund.py; "
    measure += "for f in *.py; do echo import ${f%.py}; done > .all; coverage run .all"
    yield Case(
        "coverage-meaning", "What is not fully covered?", "coverage report", "refund|TOTAL", files, measure
    )
    frame, piece = 'package AREA\nimport "fmt"\nBODY', 'func NAME() { fmt.Printf("%d", "x") }\n'
    dead = "package payout\nfunc f() int { return 1; println() ; return 2 }\n"
    files = sources("AREA/a.go", frame, piece, "payout/a.go", dead)
    files["go.mod"] = "module shop\ngo 1.20\n"
    yield Case("vet-meaning", "Is there any dead code?", "go vet ./...", "unreachable", files)
    yield Case(
        "apt-plan", "Would this pull in ghostscript?", "apt-get -s install gimp", "^Inst ghostscript", {}
    )


def run(case, node_modules, cache):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in case.files.items():
            (Path(folder) / name).parent.mkdir(parents=True, exist_ok=True)
            (Path(folder) / name).write_text(text)
        path = f"{node_modules}/.bin:{os.environ['PATH']}"
        env = {"PATH": path, "HOME": cache, "LANG": "C.UTF-8"}
        options = {
            "shell": True,
            "cwd": folder,
            "env": env,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        subprocess.run(case.setup, check=True, **options)
        done = subprocess.run(case.command, **options)
    output = done.stdout.decode().replace(folder, "/home/user/project")
    return {
        "id": case.name,
        "source": case.name.partition("-")[0],
        "task": case.task,
        "tool": "Bash",
        "command": case.command,
        "exit_code": done.returncode,
        "output": output,
        "needed": [n for n, line in enumerate(output.split("\n"), 1) if re.search(case.needed, line)],
        "labels": "by construction",
    }


def main(target, node_modules):
    with target.open("w") as file, tempfile.TemporaryDirectory() as cache:
        for case in [*runners(), *checkers(), *builds(), *listings(node_modules), *sundries()]:
            row = run(case, node_modules, cache)
            print(case.name, row["exit_code"], len(row["output"]), len(row["needed"]), flush=True)
            if row["needed"] and len(row["output"]) >= 4000:
                print(json.dumps(row), file=file)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
