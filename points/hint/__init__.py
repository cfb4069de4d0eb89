"""`input.hint`: suggest the file or skill that a request is about."""

import os
import re
import time
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Annotated

from msgspec import Meta, Struct

from jevk.kernel.effects import Effect, Note
from jevk.kernel.events import Event, Prompt, SessionEnd, ToolResult, TurnEnd
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, Point, PointType, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import content_words, ends, split_sentences

_MAX_FOLDERS, _MAX_TITLES = 1_000, 5_000
_LISTING_SECONDS = 120
_MAX_CANDIDATES = 20
_MAX_HINTS = 2  # With more matches than this, the agent's own search does better.
_UNAIDED_STEPS = 2  # An agent that gets there within this many steps needed no hint.
_SKILL_FOLDERS = (".claude", ".agents", ".codex")
_SKIPPED = re.compile(r"\..*|node_modules|vendor|target|dist|build|venv|__pycache__")
# A cloned repository chooses its file names, and the model reads them. So no spaces are allowed.
_SAFE_TITLE = re.compile(r"[\w./-]{1,120}")


class Request(Subject, frozen=True, kw_only=True):
    text: str
    titles: Annotated[tuple[str, ...], Meta(description="Paths of files, and of skills' SKILL.md")]


class Hint(Verdict, frozen=True, kw_only=True):
    titles: tuple[str, ...] = ()


class Hinted(Struct):
    names: list[str]
    steps: int = 0


class InputHint(Point[Request, Hint]):
    """Which file or skill fits the request? Only titles are read."""

    name = "input.hint"
    needs_disk = True
    events = (Prompt,)
    effects = (Note,)
    rule_names = {"title": "a file name fits the request"}
    asks = (Skill.RANK,)
    profiles = {"autonomous": {"sure": 0.7}}
    regret_limit = 0.3
    clue = Hinted
    options: JudgeOptions

    def subject(self, event: Prompt, history: History) -> Request | None:
        site = self.kernel.site
        here = os.path.isdir(event.cwd)  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        if not here or site.workspace == Path(site.env.get("HOME", "/")):
            return None
        wanted = content_words(event.text)
        titles = _titles(site.workspace, int(time.time() // _LISTING_SECONDS))
        shared = {title: count for title, words in titles.items() if (count := len(words & wanted))}
        opened = " ".join(
            str(step.input.get("file_path")) for step in history.events if isinstance(step, ToolResult)
        )
        best = sorted(shared, key=shared.__getitem__, reverse=True)[:_MAX_CANDIDATES]
        unseen = tuple(title for title in best if title not in opened)
        return Request(text=event.text, titles=unseen) if unseen else None

    def rules(self, request: Request) -> Hint:
        """One sentence of the request holds every word of a title, and one word alone is too common."""
        sentences = [content_words(part) for part in split_sentences(ends(request.text, 4_000))]
        titled = {title: _words(title) for title in _unnamed(request)}
        return _hint(
            [t for t, words in titled.items() if len(words) > 1 and any(words <= said for said in sentences)]
        )

    def questions(self, request: Request, verdict: Hint) -> Ask | None:
        question = "Work on `request` would start with the file at this path."
        titles = [] if verdict.titles else _unnamed(request)[:_MAX_CANDIDATES]
        state = {"request": ends(request.text, 1_000)}
        return Ask(state, {title: Noul(question, item=title) for title in titles}, Skill.RANK)

    def policy(self, request: Request, verdict: Hint, answers: Answers) -> Hint | None:
        return _hint([title for title, answer in answers.items() if answer.p >= self.options.sure])

    def effect(self, request: Request, verdict: Hint) -> Effect | None:
        return (
            Note(f"jevk: by title, this may fit the request: {', '.join(verdict.titles)}.")
            if verdict.titles
            else None
        )

    def watch(self, request: Request, verdict: Hint) -> Hinted:
        return Hinted(list(map(_name, verdict.titles)))

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if isinstance(later, ToolResult):
            watch.clue.steps += 1
            if any(name in str(value)[:2_000] for value in later.input.values() for name in watch.clue.names):
                unaided = not watch.applied and watch.clue.steps <= _UNAIDED_STEPS
                return Outcome("regret", "found-unaided") if unaided else Outcome("confirmed", "used")
        ended = isinstance(later, TurnEnd | SessionEnd) and not later.agent
        return Outcome("regret", "unused") if ended else None


def _hint(titles: list[str]) -> Hint:
    return Hint(rule="title", titles=tuple(titles)) if 0 < len(titles) <= _MAX_HINTS else Hint(rule="none")


def _unnamed(request: Request) -> list[str]:
    return [
        title for title in request.titles if _SAFE_TITLE.fullmatch(title) and _name(title) not in request.text
    ]


def _name(title: str) -> str:
    """A skill goes by its folder."""
    path = PurePosixPath(title)
    return path.parent.name if path.name == "SKILL.md" else path.name


def _words(title: str) -> set[str]:
    return content_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _name(title).partition(".")[0]))


@lru_cache(maxsize=4)
def _titles(workspace: Path, period: int) -> dict[str, set[str]]:
    """The workspace's skills and files with their words. `period` makes the listing expire."""
    paths = [str(path) for folder in _SKILL_FOLDERS for path in workspace.glob(f"{folder}/skills/*/SKILL.md")]
    for folder, folders, files in islice(os.walk(workspace), _MAX_FOLDERS):
        folders[:] = sorted(name for name in folders if not _SKIPPED.fullmatch(name))
        paths += [f"{folder}/{name}" for name in sorted(files) if not name.startswith(".")]
    titles = (path.removeprefix(f"{workspace}/") for path in paths[:_MAX_TITLES])
    return {title: _words(title) for title in titles}


@hookimpl
def jevk_points() -> list[PointType]:
    return [InputHint]
