"""The kind `laya-local`: Laya in this process, through the `laya` package."""

import hashlib
import shutil
import threading
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jevk.judges.embedded.cache import PULL, Cache
from jevk.judges.transports.rendering import render
from jevk.judges.transports.system_one import parse_answers, was_cut, wire_questions
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, Late, NoJudge, TooLarge
from jevk.kernel.installation import Finding
from jevk.kernel.judge import Deadline, Traits
from jevk.kernel.questions import Ask, Reply, Usage
from jevk.kernel.settings import JudgeSettings, Section
from jevk.kernel.support.locks import locked
from jevk.kernel.support.validation import convert

KIND = "laya-local"
REPOSITORY = "convaiinnovations/laya"
_CONFIG = "rl_agent_config.json"
_FILES = (_CONFIG, "model.safetensors", "tokenizer/*", "encoder/*")
_SHORTEN = "Nothing was cut. Shorten it, or choose a larger judge with `jevk setup`."
_running = threading.Lock()


class LayaOptions(Section, frozen=True, kw_only=True):
    subfolder: str = ""
    device: str = "auto"
    revision: str = "main"
    sha256: dict[str, str] = {}  # By file. A checkpoint that differs is not loaded.


class Laya:
    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        if find_spec("laya") is None:
            raise ConfigError("The `laya` package is not installed.", "Install jevk with its `laya` extra.")
        self.traits = Traits(name=name, on_trial=True, calibrated=False, items=1, concurrency=1)
        self._options = convert(settings.options, LayaOptions, "options")
        self._model = settings.model or REPOSITORY
        self._root = site.home.settings / Path(self._model).expanduser()
        self._from_hub = not self._root.is_dir() and not self._model.startswith(("/", "~", "."))
        if self._from_hub:
            source = f"{self._model}@{self._options.revision}/{self._options.subfolder}"
            edition = hashlib.sha256(source.encode()).hexdigest()[:12]
            self._root = Cache.of(site.env).folder.with_name(f"laya-{edition}")
        self._folder = self._root / self._options.subfolder
        if not self._from_hub and not self.ready():
            raise ConfigError(f"{self._folder} has no {_CONFIG}.", "Name the folder of a Laya checkpoint.")

    def ready(self) -> bool:
        return (self._folder / _CONFIG).is_file()

    def pull(self, progress: bool = False) -> Path:
        if not self.ready():
            self._root.parent.mkdir(parents=True, exist_ok=True)
            with locked(self._root.with_suffix(".lock")):
                if not self.ready():
                    self._download(progress)
        return self._folder

    def finding(self) -> Finding:
        topic = f"judge {self.traits.name}"
        if self.ready():
            return Finding(topic, "ok", f"Laya, in {self._folder}")
        return Finding(topic, "warning", "Its model is not pulled, so hooks do without it.", PULL)

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        folder = self.pull()
        state, questions = render(ask)
        wired = wire_questions(questions)
        with _running:
            agent = _load(folder, self._options.device, tuple(self._options.sha256.items()))
            for question in wired.values():
                _refuse_cut_question(agent, question)
            if not deadline.left():
                raise Late(f"The {self.traits.name} judge ran out of time.")
            reply = agent.system_one(state, wired)
        if was_cut(reply):
            raise TooLarge(
                f"The input is over the {agent.cfg.get('max_len', 512):,} tokens that Laya reads.", _SHORTEN
            )
        model = self._model if self._from_hub else self._folder.name
        return Reply(parse_answers(reply, ask), model, Usage(1, reply["usage"]["input_tokens"]))

    def _download(self, progress: bool) -> None:
        """The folder appears by one rename, so it is complete or absent."""
        import huggingface_hub as hub

        draft, inside = self._root.with_suffix(".draft"), Path(self._options.subfolder)
        revision = self._options.revision
        if not progress:
            import_module("huggingface_hub.utils").disable_progress_bars()
        try:
            # With no network this fails at once, where the download would retry for half a minute.
            hub.get_hf_file_metadata(hub.hf_hub_url(self._model, str(inside / _CONFIG), revision=revision))
            hub.snapshot_download(
                self._model,
                revision=revision,
                local_dir=draft,
                allow_patterns=[str(inside / f) for f in _FILES],
            )
        except Exception as error:  # The client raises its own errors, its transport's and OSError.
            raise NoJudge(
                f"{self._model} could not be downloaded ({type(error).__name__}).",
                "Run `jevk judge pull` when huggingface.co can be reached, or set `model` to a folder.",
            ) from None
        shutil.rmtree(self._root, ignore_errors=True)
        draft.rename(self._root)


@lru_cache(maxsize=1)
def _load(folder: Path, device: str, digests: tuple[tuple[str, str], ...]) -> Any:
    try:
        return import_module("laya").load(str(folder), device=device, expected_sha256=dict(digests) or None)
    except Exception as error:  # torch, transformers and safetensors each raise their own.
        if "SHA-256 mismatch" in str(error):
            raise NoJudge(
                f"{folder} does not match `options.sha256`.", "Fetch the checkpoint again."
            ) from None
        raise NoJudge(
            f"Laya could not load {folder} on the device {device!r} ({type(error).__name__}).",
            "Check `options.device`. If the checkpoint is damaged, delete it and fetch it again.",
        ) from None


def _refuse_cut_question(agent: Any, question: dict[str, Any]) -> None:
    """Laya reports a state that it cut, but it shortens instructions and options without a word."""
    common = import_module("laya.common")
    asked = {"t": question["type"], "ins": question["instructions"], "crit": question.get("criteria")}
    texts = [f"{asked['t']} question: {asked['ins']}", *(f" {each}" for each in common.render_options(asked))]
    texts = [text.replace(agent.tok.mask_token, " ") for text in texts]
    # One special token stands before each text, and two more separate the parts.
    whole = 2 + sum(1 + len(ids) for ids in agent.tok(texts, add_special_tokens=False)["input_ids"])
    room = agent.cfg.get("head_max_len", 192)
    if len(common.build_head(agent.tok, asked, room)[0]) < whole:
        raise TooLarge(
            f"Laya reads {room} tokens of a question with its options, and 48 of each option.", _SHORTEN
        )
