"""Run the prepared model. Threads share one, and each call keeps to its own core."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[Any]

WINDOW = 512  # Tokens.
_BUCKETS = 256


class Model:
    def __init__(self, folder: Path) -> None:
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._lower, self._upper = (_session(folder / f"{half}.onnx") for half in ("lower", "upper"))
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._start, self._end = self._tokenizer.encode("", padding=None, truncation=None).ids

    def tokens(self, text: str) -> list[int]:
        """A literal "[SEP]" in the text stays text."""
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoding.ids)

    def entails(self, premise: list[int], hypothesis: list[int]) -> float:
        """The model's own log-odds."""
        states = self._lower_states([*premise, self._end, *hypothesis])
        return float(_run(self._upper, states).item())

    def features(self, tokens: list[int]) -> Array:
        """The mean state halfway up the encoder, where the wording still shows."""
        mean: Array = self._lower_states(tokens).mean(0)
        return mean

    def _lower_states(self, tokens: list[int]) -> Array:
        return _run(self._lower, self._words[[self._start, *tokens, self._end]].astype(np.float32))


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It would keep a plan for every length of text.
    # Without this, products of 8-bit numbers saturate on x86 processors that lack VNNI, and scores are noise.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _run(session: onnxruntime.InferenceSession, states: Array) -> Array:
    output: Array = session.run(None, {"states": states, **_distances(len(states))})[0]
    return output


@lru_cache(maxsize=8)
def _distances(count: int) -> dict[str, Array]:
    """DeBERTa's relative positions: exact up to 128 either way, then logarithmic."""
    half = _BUCKETS // 2
    apart = np.subtract.outer(np.arange(count), np.arange(count))
    far = (
        np.ceil(np.log(np.maximum(abs(apart), half) / half) / np.log((WINDOW - 1) / half) * (half - 1)) + half
    )
    buckets = np.where(abs(apart) <= half, apart, np.sign(apart) * far).astype(np.int64) + _BUCKETS
    first, last = buckets.min(), buckets.max()
    return {"distances": buckets - first, "first": np.array([first]), "stop": np.array([last + 1])}
