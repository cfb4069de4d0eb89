"""Find and load recipes: the built-in ones, then the user's, then the project's."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from jevk.kernel.config.site import PROJECT_FOLDER, Site
from jevk.kernel.errors import ConfigError, InputError, nearest
from jevk.kernel.support.validation import convert, read_yaml
from jevk.recipes.recipe import STEERED, UNKNOWN, Recipe

Origin = Literal["built-in", "user", "project"]

BUILT_IN = Path(__file__).with_name("builtin")
ID = r"[a-z0-9][a-z0-9-]{0,63}"
MAX_LABELS, _MAX_LEVELS = 254, 10  # System One's own limits, less one label for `unknown`.


class Entry(Struct, frozen=True):
    id: str
    origin: Origin
    path: Path
    recipe: Recipe

    @property
    def evidence(self) -> str:
        """The name that evidence is kept under. An edit, or another recipe with this id, inherits none."""
        return f"recipe.{self.id}.{self.recipe.digest}"

    def outline(self) -> dict[str, object]:
        recipe = self.recipe
        return {
            "id": self.id,
            "title": recipe.title,
            "summary": recipe.summary,
            "family": recipe.family,
            "type": recipe.questions.decision.type,
            "inputs": list(recipe.inputs),
            "origin": self.origin,
        }


class Catalogue:
    """A recipe's id is the name of its file, so only the one that is wanted is read."""

    def __init__(self, site: Site) -> None:
        self.folders: dict[Origin, Path] = {
            "built-in": BUILT_IN,
            "user": site.home.settings / "recipes",
            "project": site.workspace / PROJECT_FOLDER / "recipes",
        }
        self.problems: list[ConfigError] = []
        self.files: dict[str, tuple[Origin, Path]] = {}
        for origin, folder in self.folders.items():
            for path in sorted(folder.glob("[!.]*.[yY]*[mM][lL]")):
                self._add(origin, path)

    def find(self, name: str) -> Entry:
        wanted = recipe_id(name)
        if wanted not in self.files:
            raise InputError(f"Unknown recipe {name[:60]!r}.", nearest(wanted[:60], self.files))
        origin, path = self.files[wanted]
        try:
            status = path.stat()
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}.") from None
        return Entry(wanted, origin, path, _load(path, status.st_mtime_ns, status.st_size))

    def entries(self) -> list[Entry]:
        """Those that load. Each of the others is added to `problems`."""
        loaded = []
        for name in self.files:
            try:
                loaded.append(self.find(name))
            except ConfigError as error:
                self.problems.append(error)
        return loaded

    def _add(self, origin: Origin, path: Path) -> None:
        name = recipe_id(path.stem)
        if not re.fullmatch(ID, name):
            self.problems.append(
                ConfigError(f"{path}: its name is no id.", "Use letters, digits and hyphens.")
            )
        elif (first := self.files.setdefault(name, (origin, path)))[1] != path:
            self.problems.append(ConfigError(f"{path}: a {first[0]} recipe has this id.", "Rename the file."))


def recipe_id(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower().removeprefix("recipe."))


@lru_cache(maxsize=512)
def _load(path: Path, *stamp: int) -> Recipe:
    try:
        recipe = convert(read_yaml(path), Recipe)
        if fault := next(_faults(recipe), None):
            raise InputError(fault)
    except InputError as error:
        raise ConfigError(
            f"{path}, line {_line(path, error.message)}: {error.message}", error.suggestion
        ) from None
    return recipe


def _faults(recipe: Recipe) -> Iterator[str]:
    """The checks that the types cannot express."""
    decision, at = recipe.questions.decision, "questions.decision"
    labels, levels = len(decision.labels.keys() - {UNKNOWN}), len(decision.levels)
    if not (2 <= labels <= MAX_LABELS if decision.type == "choice" else not decision.labels):
        yield f"{at}.labels: a choice, and only a choice, has 2 to {MAX_LABELS} labels."
    if not (2 <= levels <= _MAX_LEVELS if decision.type == "score" else not levels):
        yield f"{at}.levels: a score, and only a score, has 2 to {_MAX_LEVELS} levels."
    if levels and recipe.policy.min_score > levels - 1:
        yield f"policy.min_score: the levels go from 0 to {levels - 1}."
    if decision.classifies and (decision.classifies not in recipe.inputs or not labels):
        yield f"{at}.classifies: it names an input, and is for a choice."
    for name in re.findall(r"`(\w+)`", decision.instructions):
        if name not in recipe.inputs:
            yield f"{at}.instructions: `{name}` is not one of the inputs."
    for name in recipe.questions.holds.keys() & {"decision", STEERED}:
        yield f"questions.holds.{name}: this name is taken."
    for kind, case in structs.asdict(recipe.cases).items():
        if decision.type == "choice":
            fits = isinstance(case.answer, dict) and case.answer.keys() <= {*decision.labels, UNKNOWN}
        else:
            fits = (
                isinstance(case.answer, tuple) and len(case.answer) == levels
                if levels
                else isinstance(case.answer, float)
            )
        if not fits:
            yield f"cases.{kind}.answer: a noul takes P(yes), a choice a map by label, a score a list."


def _line(path: Path, message: str) -> int:
    """The line of the key that an error names, or of the nearest key above it."""
    from ruamel.yaml import YAML, MappingNode

    unknown = re.match(r"Unknown (key|value) '(.*)'(?: in (.+))?\.$", message)
    place = f"{unknown[3] or ''}.{unknown[2]}" if unknown else message.partition(": ")[0]
    node, line = YAML(typ="safe", pure=True).compose(path.read_bytes()), 0
    for step in re.findall(r"[^.\[\]]+", place.lower()):
        for key, value in node.value if isinstance(node, MappingNode) else ():
            if str(key.value).lower() == step:
                node, line = value, key.start_mark.line
                break
    return line + 1
