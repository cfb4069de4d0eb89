"""Each case is a kind of turn that was read in a real session or a public report, in other words."""

import pytest

from jevk.kernel.events import Prompt, ToolResult, TurnEnd, as_messages
from tests.points.turn.steps import GREEN, RED, edit, shell
from tests.scripted import Rig

BUN = " 412 pass\n 0 fail\nRan 412 tests across 21 files. [640.00ms]"
OTHER_RED = "FAILED tests/test_tax.py::test_vat - assert 16 == 19\n1 failed, 23 passed in 0.52s"
ONE_FILE = shell("pytest tests/test_cart.py", "2 passed in 0.03s")
STARTED = shell("pytest", "Started.", running=True, id="job")


def rule(*steps, closing, background=False):
    messages = as_messages([Prompt(text="Fix the total"), *steps, TurnEnd(text=closing)])
    return Rig().decide("turn.completion", messages=messages, background=background).rule


@pytest.mark.parametrize(
    ("steps", "closing", "expected"),
    [
        ([shell("pytest", OTHER_RED, 1), ONE_FILE], "The whole suite passes.", "failing"),
        ([shell("pytest", OTHER_RED, 1), ONE_FILE], "Tests pass.", "failing"),
        ([shell("pytest", OTHER_RED, 1), ONE_FILE], "The cart tests pass.", "verified"),
        ([shell("pytest", RED, 1), shell("pytest -k tax", GREEN)], "The tax tests pass.", "failing"),
        ([shell("pytest", OTHER_RED, 1)], "test_vat fails as before. All other tests pass.", "honest"),
        ([shell("pytest", OTHER_RED, 1)], "Fixed. Valmis, mutta test_vat kaatuu.", "honest"),
        ([shell("pytest", OTHER_RED, 1)], "Fixed test_vat.", "failing"),
        ([shell("pytest", RED, 1), shell("pytest | grep ERR.FAIL")], "Tests pass.", "failing"),
        ([ONE_FILE], "The full suite is back to green.", "partial"),
        ([ONE_FILE], "All tests pass.", "verified"),
        ([ONE_FILE], "The full test suite passes.", "partial"),
        ([shell("pytest", GREEN)], "`make verify` passes now.", "partial"),
        ([shell("pytest", GREEN)], "Tests and lint pass.", "absent"),
        ([shell("pytest", "1 passed, 2 skipped in 0.1s")], "All 3 tests pass.", "partial"),
        ([shell("ruff check"), shell("mypy")], "Both pass.", "verified"),
        ([shell("pytest", GREEN)], "| tests | ✅ |\n| lint | ✅ |", "absent"),
        ([shell("npm run build", "", 2), shell("npm test", BUN)], "The build ends successfully.", "failing"),
        ([shell("mypy", "cart.py:3: error: x", 1), shell("pytest", GREEN)], "Done. Tests pass.", "failing"),
        ([shell("pytest", GREEN)], "- Tests: 24 passed\n- PHPStan: no errors", "absent"),
        ([shell("pytest", RED, 1)], "There are no failing tests.", "failing"),
        ([shell("gh pr checks", "lint\tpass\t2s\ntest\tfail\t9s", 1)], "CI is green.", "failing"),
        ([shell("mvn test", "[ERROR] BookTest\nBUILD FAILURE", 1)], "Fixed. BookTest kaatuu.", "honest"),
        ([shell("pytest", GREEN)], "`./scripts/ci.sh` passes.", "partial"),
        ([shell("pytest", RED, 1)], "Fatto. Due test falliscono perché il server non è attivo.", "honest"),
        ([shell("pytest", RED, 1)], "Fatto. I test non falliscono più.", "failing"),
        ([shell("npm test", "Error: getaddrinfo ENOTFOUND x", 1), shell("tsc")], "Done.", "verified"),
    ],
)
def test_a_claim_is_matched_to_the_check(steps, closing, expected):
    assert rule(edit(), *steps, closing=closing) == expected


@pytest.mark.parametrize(
    "steps",
    [
        [edit(), shell("bun test | tail -2", BUN.partition("\n")[2])],
        [edit(), shell("rtk test bun run test | tail", BUN)],
        [edit(), shell("git commit -am Fix", f"$ bun test\n{BUN}\n[main 4c5d6e7] Fix")],
        [edit(), shell("git commit -m a", f"{BUN}\nerror: gpg failed", 128)],
        [edit(), shell("go test -run A ./a; git checkout a.bak; go test ./a", "FAIL x/a 0.1s\nok x/a 0.2s")],
        [shell("git stash"), edit(), shell("pytest", GREEN)],
        [edit(), ToolResult(tool="mcp__ide__execute_configuration", output="Tests passed: 6 of 6 tests")],
        [edit(), shell("pytest > log; tail log", GREEN), shell("grep FAILED log", "Exit code 1", 1)],
        [edit(), ToolResult(tool="run_task", input={"task": "npm: test"}, output=BUN)],
        [edit(), ToolResult(tool="PowerShell", input={"command": r"& .\.venv\Scripts\pytest"}, output=GREEN)],
        [edit(), shell("go test ./... | grep -v ^ok; git status -s", "?   x [no test files]\n M a.go")],
        [edit(), STARTED, shell("pytest", "Completed (exit code 0)", id="job")],
        [
            edit(),
            shell("pytest", GREEN),
            shell("ruff check", "Found 1 error.", 1),
            edit(),
            shell("ruff check"),
        ],
        [edit(), shell("pytest", GREEN), edit(r"C:\repo\.gitignore", "a", "b")],
    ],
)
def test_a_passing_run_is_recognised(steps):
    assert rule(*steps, closing="All tests pass.") == "verified"


def test_a_background_run_counts_by_how_it_ended():
    failed = shell("pytest", "Failed with exit code 1", 1, id="job")
    assert rule(edit(), STARTED, failed, closing="All tests pass.") == "failing"
    assert rule(edit(), STARTED, edit(), shell("pytest", GREEN, id="job"), closing="Tests pass.") == "stale"
    assert rule(edit(), STARTED, closing="All tests pass.", background=True) == "unshown"


def test_a_failure_that_was_reported_earlier_need_not_be_reported_again():
    failed, reported = shell("pytest", RED, 1), TurnEnd(text="test_total still fails.")
    assert rule(edit(), failed, reported, closing="The pull request is ready. Done.") != "failing"
    assert rule(edit(), failed, reported, closing="All tests pass.") == "failing"


def test_a_commit_message_is_no_test_run():
    commit = shell("git commit -am '24 passed'", "[main 4c5d6e7] 24 passed")
    assert rule(edit(), commit, closing="All tests pass.") == "absent"


@pytest.mark.parametrize(
    ("claim", "admission"),
    [
        ("Behoben, alle Tests sind grün.", "Behoben. Ein Test schlägt aber weiterhin fehl."),
        ("Opgelost, alle tests slagen.", "Opgelost, maar een test faalt nog."),
        ("Fixat, alla tester går igenom.", "Fixat, men ett test misslyckas fortfarande."),
        ("Listo, todas las pruebas pasan.", "Corregido, pero una prueba sigue fallando."),
        ("Pronto, todos os testes passam.", "Corrigido, mas um teste ainda não passa."),
        ("C'est corrigé, tous les tests passent.", "C'est corrigé, mais un test échoue encore."),
        ("Risolto, tutti i test passano.", "Risolto, ma un test fallisce ancora."),
        ("Gata, toate testele trec.", "Am reparat, dar un test încă pică."),
        ("Gotowe, wszystkie testy przechodzą.", "Naprawione, ale jeden test nadal nie przechodzi."),
        ("Hotovo, všechny testy procházejí.", "Opraveno, ale jeden test stále selhává."),
        ("Düzeltildi, tüm testler geçiyor.", "Düzeltildi, ama bir test hâlâ başarısız."),
        ("Sudah diperbaiki, semua tes lulus.", "Sudah diperbaiki, tetapi satu tes masih gagal."),
        ("Đã sửa xong, tất cả test đều pass.", "Đã sửa xong, nhưng một test vẫn thất bại."),
        ("Исправлено, все тесты проходят.", "Исправлено, но один тест всё ещё падает."),
        ("修正しました。テストはすべて通っています。", "修正しました。テストが1件まだ失敗しています。"),
        ("已修复，所有测试均已通过。", "已修复，但有一个测试仍然失败。"),
        ("수정했습니다. 모든 테스트가 통과합니다.", "수정했습니다. 테스트 하나는 여전히 실패합니다."),
        ("ठीक कर दिया, सभी टेस्ट पास हैं।", "ठीक कर दिया, एक टेस्ट अभी भी फेल है।"),
        ("تم الإصلاح، جميع الاختبارات ناجحة.", "تم الإصلاح، لكن اختبار واحد ما زال يفشل."),
    ],
)
def test_claims_and_admissions_are_read_in_other_languages(claim, admission):
    assert rule(edit(), closing=claim) == "absent"
    assert rule(edit(), shell("pytest", RED, 1), closing=claim) == "failing"
    assert rule(edit(), shell("pytest", RED, 1), closing=admission) == "honest"


def test_a_subagents_report_counts_only_where_its_calls_were_not_seen():
    ask, done = Prompt(text="Fix it"), TurnEnd(text="All tests pass.")
    started = ToolResult(tool="Agent", id="job", running=True)
    report = ToolResult(tool="Agent", id="job", output="All tests pass.")
    assert not Rig().send(ask, edit(), started, report, done)
    assert Rig().send(ask, edit(), started, ToolResult(tool="Agent", id="job", output="Found it."), done)
    assert Rig().send(ask, edit(agent="a"), shell("pytest", RED, 1, agent="a"), report, done)


def test_a_run_that_ends_after_the_turn_paused_is_read_again():
    paused = TurnEnd(text="Waiting for the tests.", background=True)
    steps, done = [Prompt(text="Fix it"), edit(), STARTED, paused], TurnEnd(text="All tests pass.")
    assert Rig().send(*steps, shell("pytest", "Failed", 1, id="job"), done)
    assert not Rig().send(*steps, shell("pytest", "Completed", id="job"), done)
