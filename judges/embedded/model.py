"""Run the prepared models. Threads share them, and each call keeps to its own core."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from jevk.judges.embedded.runtime import Array, Tokenizer, open_session

WINDOW = 512  # Tokens.
_BUCKETS = 256


class Model:
    """The entailment model."""

    def __init__(self, folder: Path) -> None:
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._lower, self._upper = (open_session(folder / f"{half}.onnx") for half in ("lower", "upper"))
        self.tokens = Tokenizer(folder / "tokenizer.json")

    def entails(self, premise: list[int], hypothesis: list[int]) -> float:
        """The model's own log-odds."""
        states = self._lower_states([*premise, self.tokens.end, *hypothesis])
        return float(_run(self._upper, states).item())

    def features(self, tokens: list[int]) -> Array:
        """The mean state halfway up the encoder, where the wording still shows."""
        mean: Array = self._lower_states(tokens).mean(0)
        return mean

    def _lower_states(self, tokens: list[int]) -> Array:
        return _run(
            self._lower, self._words[[self.tokens.start, *tokens, self.tokens.end]].astype(np.float32)
        )


class Embedder:
    """The sentence model. It is loaded at its first use, since screening and lists do not need it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def tokens(self) -> Tokenizer:
        return Tokenizer(self._folder / "embedder.json")

    @cached_property
    def _session(self) -> Any:
        return open_session(self._folder / "embedder.onnx")

    def vector(self, tokens: list[int]) -> Array:
        """Of length 1."""
        ids = np.array([[self.tokens.start, *tokens, self.tokens.end]])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(0)
        vector: Array = mean / np.linalg.norm(mean)
        return vector


def _run(session: Any, states: Array) -> Array:
    output: Array = session.run(None, {"states": states, **_distances(len(states))})[0]
    return output


@lru_cache(maxsize=32)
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
