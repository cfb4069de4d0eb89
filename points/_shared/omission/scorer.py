"""Run a small trained network over columns of features."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from jevk.points._shared.omission.columns import BLOCK_LINES, Column, column


class Scorer(msgspec.Struct, frozen=True):
    """A network of one hidden layer, as the scripts in tests/training write it."""

    format: int
    inputs: dict[str, list[float]]  # By feature, its weight in each hidden unit.
    bias: list[float]
    output: list[float]
    offset: float


def score(weights: Path, features: Mapping[str, Column], wanted: Column) -> Column:
    """A probability for each row that is `wanted`, and zero for the others."""
    names, inputs, bias, output, offset = load(weights)
    chances, chosen = np.zeros(len(wanted)), np.flatnonzero(wanted)
    for start in range(0, len(chosen), BLOCK_LINES):
        rows = chosen[start : start + BLOCK_LINES]
        hidden = np.array([features[name][rows] for name in names], np.float32).T @ inputs + bias
        chances[rows] = 1 / (1 + np.exp(-np.clip(np.maximum(hidden, 0) @ output + offset, -30, 30)))
    return chances


@cache
def load(weights: Path) -> tuple[list[str], Column, Column, Column, float]:
    scorer = msgspec.json.decode(weights.read_bytes(), type=Scorer)
    inputs = np.array(list(scorer.inputs.values()), np.float32)
    return list(scorer.inputs), inputs, column(scorer.bias), column(scorer.output), scorer.offset
