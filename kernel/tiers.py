"""Put questions to judges in order. The next is asked if one fails or is unfit, never if it is unsure."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from queue import Empty, SimpleQueue

from jevk.kernel.errors import BadAnswer, JudgeError, Late, NoJudge, Unfit, locate
from jevk.kernel.judge import CANCEL_POLL, Deadline, Judge, Traits
from jevk.kernel.questions import Answer, Ask, Question, Reply, Usage


class Answers(dict[str, Answer]):
    """The answers by question id, and where they came from. An unanswered question is absent."""

    def __init__(self) -> None:
        super().__init__()
        self.judge: Traits | None = None  # The first judge that answered.
        self.model = ""
        self.usage = Usage()
        self.failure: JudgeError | None = None  # Why the best tier left a question open.

    def p(self, question: str) -> float | None:
        answer = self.get(question)
        return answer.p if answer else None

    def fail(self, error: JudgeError) -> None:
        if self.failure is None or isinstance(self.failure, Unfit):
            self.failure = error


def consult(judges: Sequence[Judge], ask: Ask, deadline: Deadline) -> Answers:
    answers = Answers()
    for judge in judges:
        # Answers to two wordings are never mixed: the simpler one is used only while there are none.
        form = ask.simpler if ask.simpler and not answers and ask.skill not in judge.traits.fit else ask
        left = {key: question for key, question in form.questions.items() if key not in answers}
        if not left:
            break
        if form.skill not in judge.traits.fit:
            answers.fail(Unfit(f"The {judge.traits.name} judge is unfit for {ask.skill} questions."))
            continue
        for batch, reply in _fan_out(
            judge, _batches(Ask(form.state, left, form.skill), judge.traits), deadline
        ):
            if isinstance(reply, JudgeError):
                answers.fail(reply)
                continue
            _add_reply(answers, judge.traits, batch, reply)
            if deadline.progress:
                deadline.progress(len(answers), len(form.questions))
        if answers:
            ask = form
    if not judges:
        answers.fail(NoJudge("No judge is available for this question.", "Run `jevk setup`."))
    return answers


def _add_reply(answers: Answers, judge: Traits, batch: Ask, reply: Reply) -> None:
    valid = {
        key: answer for key, answer in reply.answers.items() if _is_valid(batch.questions.get(key), answer)
    }
    answers.update(valid)
    answers.usage += reply.usage
    if valid and answers.judge is None:
        answers.judge, answers.model = judge, reply.model
    if missed := len(batch.questions) - len(valid):
        answers.fail(BadAnswer(f"The {judge.name} judge gave no valid answer to {missed} question(s)."))


def _is_valid(question: Question | None, answer: Answer) -> bool:
    """A last check that holds for every plugin: the right type, and real probabilities."""
    values = answer.probabilities.values()
    of_its_type = question is not None and answer.type == question.__struct_config__.tag
    return of_its_type and bool(values) and all(0 <= p <= 1 for p in values)


def _batches(ask: Ask, limits: Traits) -> list[Ask]:
    """Split an ask into requests that fit the judge. Questions on one item share it."""
    room = limits.characters - len(str(ask.state))
    batches: list[Ask] = []
    items: set[str] = set()
    used = 0
    for key, question in ask.questions.items():
        new_item = question.item is not None and question.item not in items
        size = len(repr(question))
        if (
            not batches
            or len(batches[-1].questions) == limits.questions
            or (new_item and len(items) == limits.items)
            or used + size > room
        ):
            batches.append(Ask(ask.state, {}, ask.skill))
            items, used = set(), 0
        batches[-1].questions[key] = question
        used += size
        if question.item is not None:
            items.add(question.item)
    return batches


def _fan_out(
    judge: Judge, batches: list[Ask], deadline: Deadline
) -> Iterator[tuple[Ask, Reply | JudgeError]]:
    """Ask side by side. The threads are daemons, so a judge that ignores the deadline holds up nobody."""
    waiting = deque(batches)
    done: SimpleQueue[tuple[Ask, Reply | JudgeError]] = SimpleQueue()

    def work() -> None:
        while deadline.left():
            try:
                batch = waiting.popleft()
            except IndexError:
                return
            done.put((batch, _ask(judge, batch, deadline)))

    for _ in range(min(judge.traits.concurrency, len(batches))):
        threading.Thread(target=work, daemon=True).start()
    outstanding = len(batches)
    while outstanding:
        try:
            yield done.get(timeout=min(deadline.left(), CANCEL_POLL))
            outstanding -= 1
        except Empty:
            if not deadline.left():
                yield batches[0], Late(f"The {judge.traits.name} judge did not answer in time.")
                return


def _ask(judge: Judge, batch: Ask, deadline: Deadline) -> Reply | JudgeError:
    try:
        return judge.ask(batch, deadline)
    except JudgeError as error:
        return error
    except Exception as error:
        return JudgeError(f"The {judge.traits.name} judge failed with {locate(error)}.")
