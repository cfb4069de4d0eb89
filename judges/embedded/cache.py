"""Where the prepared model is kept, and whether it is whole. Nothing here loads it."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from jevk.kernel.errors import JudgeError, NoJudge
from jevk.kernel.support.files import user_folder

REPOSITORY = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
REVISION = "262ae02f29173eec1c250f90804dc7edc677dcff"
SOURCES = {  # The checkpoint's files, and their SHA-256 at that revision.
    "config.json": "dc6de98193d85d4c45f96724e6dd3672b897af3f1592e02625b9a71be795887b",
    "tokenizer.json": "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
    "model.safetensors": "56b89067a4e60362f498f39b7067020911618fad37d64fa23a5f959a04fd4080",
}
# The sentence model, which helps to label and to search. It is run as it comes.
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
EMBEDDER_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
EMBEDDER_SOURCES = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
EMBEDDER_FILES = ("embedder.onnx", "embedder.json")  # Their names in the prepared folder.
FORMAT = 1  # Of the prepared files. It is part of their folder's name, so two versions of jevk can coexist.
MANIFEST = "manifest.json"
PULL = "Run `jevk judge pull`."


class Manifest(msgspec.Struct, frozen=True):
    standard: bool  # Built from the pinned weights, which the screening head was trained on.
    files: dict[str, str]  # SHA-256 by name.

    @property
    def has_embedder(self) -> bool:
        return EMBEDDER_FILES[0] in self.files


class Cache(msgspec.Struct, frozen=True):
    hub: Path  # HF_HOME
    source: Path | None = None  # A user's folder that stands in for the download.

    @classmethod
    def of(cls, env: Mapping[str, str], source: Path | None = None) -> "Cache":
        caches = user_folder(env, "XDG_CACHE_HOME", ".cache")
        return cls(Path(env.get("HF_HOME") or caches / "huggingface").expanduser().absolute(), source)

    @property
    def folder(self) -> Path:
        """It appears by one rename, so it is complete or absent."""
        return self.hub / "assets" / "jevk" / f"{self._edition()}-v{FORMAT}"

    @property
    def pulled(self) -> bool:
        return os.path.isfile(self.folder / MANIFEST)  # noqa: PTH113 (Path.is_file raises without permission)

    def manifest(self) -> Manifest:
        return msgspec.json.decode((self.folder / MANIFEST).read_bytes(), type=Manifest)

    def intact(self) -> bool:
        """Reads every file, which takes a few tenths of a second."""
        try:
            return all(sha256(self.folder / name) == digest for name, digest in self.manifest().files.items())
        except (OSError, msgspec.DecodeError):
            return False

    def lacks_embedder(self) -> bool:
        """The judge works without it, but labels worse. A user's own folder never has it."""
        return self.source is None and not self.manifest().has_embedder

    def pull(self, env: Mapping[str, str], progress: bool = False) -> None:
        """Fetch and prepare the model in a child process, which takes the memory that this needs with it."""
        quiet = {} if progress else {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        child = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.prepare", *filter(None, [self.source])],
            env={**os.environ, **env, **quiet, "HF_HOME": str(self.hub), "HF_HUB_VERBOSITY": "error"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if progress else subprocess.DEVNULL,
            check=False,
        )
        if child.returncode and child.stdout:
            raise NoJudge(*msgspec.json.decode(child.stdout.splitlines()[-1], type=tuple[str, str]))
        if child.returncode:
            raise JudgeError(f"Preparing the embedded model ended with status {child.returncode}.", PULL)

    def _edition(self) -> str:
        """A user's folder is known by its files' sizes and times, so that a change is prepared anew."""
        if self.source is None:
            return REVISION[:12]
        stats = [path.stat() for name in SOURCES if (path := self.source / name).is_file()]
        identity = repr((self.source, [(stat.st_size, stat.st_mtime_ns) for stat in stats]))
        return "local-" + hashlib.sha256(identity.encode()).hexdigest()[:12]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
