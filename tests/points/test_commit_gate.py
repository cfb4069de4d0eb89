import pytest

from jevk.kernel.events import Commit
from jevk.points.commit_gate.faults import leftovers
from tests.scripted import Rig, ScriptedJudge

TOKEN = "ghp_" + "R7kq2Lm9Zt4Vb8Nc3Wd6Yf1Hs5Jp0Ug7Ea2Q"
KEY = "-----BEGIN RSA " + "PRIVATE KEY-----"
CONFLICT = ["<" * 7 + " HEAD", "a", "=" * 7, "b", ">" * 7 + " main"]


def adding(path, *lines):
    header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -4,0 +5,{len(lines)} @@\n"
    return header + "".join(f"+{line}\n" for line in lines)


def deleting(folder, files, lines=3):
    header = "diff --git a/{0} b/{0}\ndeleted file mode 100644\n--- a/{0}\n+++ /dev/null\n@@ -1,{1} +0,0 @@\n"
    return "".join(header.format(f"{folder}/f{n}.py", lines) + "-x\n" * lines for n in range(files))


def found(diff, *judges):
    return [(fault.rule, fault.line) for fault in Rig(*judges).decide("commit.gate", diff=diff).findings]


@pytest.mark.parametrize("row", [row for row, _ in leftovers()], ids=lambda row: row.id)
def test_each_leftover_is_found_in_code_but_not_in_prose(row):
    assert {rule for line in row.examples for rule, _ in found(adding("a.py", line)) or [("", 0)]} == {row.id}
    assert found(adding("a.py", *row.harmless) + adding("guide.md", *row.examples)) == []


@pytest.mark.parametrize(
    ("diff", "expected"),
    [
        (adding("a.py", "x", *CONFLICT), [("conflict-marker", 6)]),
        (adding("a.md", *CONFLICT).replace("\n", "\r\n"), [("conflict-marker", 5)]),
        (adding("a.py", "++ x", f"token = '{TOKEN}'"), [("secret", 6)]),
        (adding("id", KEY, "MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0t"), [("secret", 6)]),
        (adding("a.py", "URL = 'postgres://app:" + "t8Gq2vLx@db.shop.io/app'"), [("secret", 5)]),
        (adding(".env", "DEBUG=1", "SESSION_SECRET=" + "k3J9x7Qp2m"), [("secret", 6)]),
        (deleting("src", 20), [("mass-deletion", 0)]),
        (deleting("src", 1, 2000), [("mass-deletion", 0)]),
        ("--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,3 @@\n x\n+breakpoint()\n y\n", [("debugger", 2)]),
        (adding("a.yml", "api_key: " + "k3J9x7Qp2mZ5vT8wB4nR"), [("secret", 5)]),
        (adding("a.py", "private_key: Ed25519PrivateKey"), []),
        (adding("a.rst", "Install", "=" * 7), []),
        (adding("a.py", f"if text.startswith('{KEY}'):", "    load(text)"), []),
        (adding("compose.yml", "url: postgres://app:" + "devpass1@db:5432/app"), []),
        (adding("a.py", "password = os.environ['PASSWORD']", "token = 'ghp_" + "x" * 36 + "'"), []),
        (adding("a.py", f"token = '{TOKEN}'  # jevk:allow"), []),
        (f"--- a/a.py\n+++ b/a.py\n@@ -1 +0,0 @@\n-token = '{TOKEN}'\n", []),
        (deleting("src", 19), []),
        (deleting("node_modules/x", 50), []),
        (deleting("src", 20) + adding("all.py", *"y" * 60), []),
        ("not a diff", []),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_what_stops_a_commit(diff, expected):
    assert found(diff) == expected


def test_the_reason_gives_the_place_and_never_the_secret(snapshot):
    diff = (
        adding("app/\x1b[2Jconfig.py", f"token = '{TOKEN}'") + adding("a.py", *CONFLICT) + deleting("src", 30)
    )
    verdict = Rig().decide("commit.gate", diff=diff)
    assert TOKEN not in repr(verdict)
    assert verdict.reason == snapshot


def test_the_user_allows_rules_and_paths(configure):
    configure("points: {commit.gate: {allow: [debugger, 'samples/*']}}")
    assert found(adding("a.py", "breakpoint()") + adding("samples/a", *CONFLICT)) == []


def test_a_judge_blocks_only_when_promoted_and_sure(configure):
    diff = adding("a.py", "def total(): ...")
    assert found(diff, ScriptedJudge({"unfinished": 0.99})) == []
    configure("points: {commit.gate: {promoted: [scripted]}}")
    assert found(diff, ScriptedJudge({"unfinished": 0.99})) == [("unfinished", 0)]
    assert found(diff, ScriptedJudge({"unfinished": 0.8})) == []


@pytest.mark.parametrize(("head", "result"), [("a1", "confirmed"), ("b2", "regret")])
def test_a_block_is_confirmed_by_a_mended_commit_and_regretted_if_bypassed(head, result):
    rig = Rig()
    rig.send(Commit(id="a1", diff=adding("a.py", "breakpoint()")), Commit(id=head, diff=adding("a.py", "x")))
    assert [outcome.result for outcome in rig.outcomes("commit.gate")] == [result]


def test_a_key_pasted_between_its_old_headings_is_found_and_a_certificate_is_not():
    body = ["q7Zk2LmP9xWc4Rt8Vb1Ny6Hd3Gf5Js0A" * 2] * 3
    assert found(adding("tls/server.key", *body)) == [("secret", 5)]
    assert found(adding("tls/chain.pem", *body)) == []
