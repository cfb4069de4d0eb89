from jevk.kernel.questions import Skill
from tests.points.admission.outputs import RED, SUMMARY, failure, thin
from tests.scripted import Rig, ScriptedJudge


def test_a_judge_rescues_open_lines_and_cannot_drop_a_failure():
    lines = [f"worker {number} drained its queue" for number in range(200)]
    output = "\n".join([*lines, *failure("test_sum", 7), SUMMARY])
    judge = ScriptedJudge(lambda _, question: "needed" if lines[100] in question.item else "spare")
    text = thin(output, Rig(judge)).text
    assert lines[100] not in thin(output).text
    assert lines[100] in text
    assert "\n".join(failure("test_sum", 7)) in text
    assert not any("2375" in question.item for ask in judge.asked for question in ask.questions.values())


def test_a_ranker_is_not_asked():
    judge = ScriptedJudge({}, fit=frozenset({Skill.RANK}))
    assert thin(RED, Rig(judge)).gaps
    assert not judge.asked
