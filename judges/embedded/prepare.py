"""The child process of a pull. A failure is printed as JSON: the message and the next step."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from jevk.judges.embedded.cache import (
    EMBEDDER,
    EMBEDDER_FILES,
    EMBEDDER_REVISION,
    EMBEDDER_SOURCES,
    MANIFEST,
    PULL,
    REPOSITORY,
    REVISION,
    SOURCES,
    Cache,
    Manifest,
    sha256,
)
from jevk.kernel.errors import JevkError, NoJudge
from jevk.kernel.support.locks import locked

_OTHER_WAYS = (
    "Run `jevk judge pull` when huggingface.co can be reached, or choose another judge with `jevk setup`."
)


def prepare(cache: Cache) -> None:
    folder = cache.folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder.parent / "lock"):
        intact = cache.intact()
        if intact and not cache.lacks_embedder():  # Another process got here first.
            return
        source = cache.source or _download(REPOSITORY, REVISION, SOURCES)[0].parent
        embedder = []
        if not cache.source:
            with suppress(NoJudge):  # The doctor reports that it is missing, and the next pull tries again.
                embedder = _download(EMBEDDER, EMBEDDER_REVISION, EMBEDDER_SOURCES)
        if intact and not embedder:
            return
        # Only the holder of the lock writes here, so a draft that exists was left by an interrupted pull.
        draft = folder.parent / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            for path, name in zip(embedder, EMBEDDER_FILES, strict=False):
                shutil.copyfile(path, draft / name)
            _build(source, draft)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _download(repository: str, revision: str, digests: dict[str, str]) -> list[Path]:
    paths = []
    for name, digest in digests.items():
        paths.append(_fetch(repository, revision, name, anew=False))
        # The hub's cache may hold a damaged copy.
        if sha256(paths[-1]) != digest and sha256(_fetch(repository, revision, name, anew=True)) != digest:
            raise NoJudge(f"The hub's {name} is not the file that jevk was built for.", _OTHER_WAYS)
    return paths


def _fetch(repository: str, revision: str, name: str, anew: bool) -> Path:
    import huggingface_hub as hub

    try:
        if anew or not hub.try_to_load_from_cache(repository, name, revision=revision):
            # With no network this fails at once, where the download would retry for half a minute.
            hub.get_hf_file_metadata(hub.hf_hub_url(repository, name, revision=revision))
        return Path(hub.hf_hub_download(repository, name, revision=revision, force_download=anew))
    except Exception as error:  # The client raises its own errors, its transport's and OSError.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise NoJudge(f"The embedded model could not be downloaded ({cause}).", _OTHER_WAYS) from None


def _build(source: Path, draft: Path) -> None:
    from safetensors import SafetensorError

    from jevk.judges.embedded.graph import build

    needed = f"It needs the {', '.join(SOURCES)} of a model such as {REPOSITORY}."
    if missing := [name for name in SOURCES if not (source / name).is_file()]:
        raise NoJudge(f"{source} has no {missing[0]}.", needed)
    try:
        build(source, draft)
    except (SafetensorError, msgspec.DecodeError, KeyError, ValueError, TypeError) as error:
        raise NoJudge(f"{source} does not hold a usable model ({error}).", needed) from None
    shutil.copyfile(source / "tokenizer.json", draft / "tokenizer.json")
    standard = all(sha256(source / name) == digest for name, digest in SOURCES.items())
    manifest = Manifest(standard, {path.name: sha256(path) for path in draft.iterdir()})
    (draft / MANIFEST).write_bytes(msgspec.json.encode(manifest))


def main(source: str = "") -> int:
    try:
        prepare(Cache.of(os.environ, Path(source) if source else None))
        return 0
    except JevkError as error:
        report = error.message, error.suggestion
    except OSError as error:
        report = (
            f"{error.filename or 'The model cache'}: {error.strerror}.",
            f"Set HF_HOME to a folder with room. {PULL}",
        )
    except KeyboardInterrupt:
        report = "The pull was interrupted.", PULL
    print(msgspec.json.encode(report).decode())
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
