"""Open a model's graph and its tokenizer."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import tokenizers
from numpy.typing import NDArray

Array = NDArray[Any]


class Tokenizer:
    """Works with tokenizers 1.x, and with 0.23, which the `laya` extra needs. It never pads or cuts."""

    def __init__(self, path: Path) -> None:
        loaded: Any = tokenizers.Tokenizer.from_file(str(path))
        self._options: dict[str, Any] = {}
        # With `encode_special_tokens`, a literal "[SEP]" in the text stays text.
        if hasattr(loaded, "compile"):
            loaded = loaded.compile()
            self._options = {"encode_special_tokens": True, "padding": None, "truncation": None}
        else:
            loaded.no_padding()
            loaded.no_truncation()
            loaded.encode_special_tokens = True
        self._loaded = loaded
        self.start, self.end = loaded.encode("", **self._options).ids

    def __call__(self, text: str) -> list[int]:
        return list(self._loaded.encode(text, add_special_tokens=False, **self._options).ids)


def open_session(path: Path) -> onnxruntime.InferenceSession:
    return _session(path, exact=_int8_overflows())


def _session(model: Path | bytes, exact: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It would keep a plan for every length of text.
    options.add_session_config_entry("session.x64quantprecision", str(int(exact)))
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def _int8_overflows() -> bool:
    """On x86 processors without VNNI, fast 8-bit products overflow and scores become noise.

    The exact mode takes twice as long, so it is used only where a test product comes out wrong.
    """
    session = _session(files(__package__).joinpath("product.onnx").read_bytes(), exact=False)
    left, right = np.full((8, 64), 255, np.uint8), np.full((64, 64), 127, np.int8)
    return bool((session.run(None, {"left": left, "right": right})[0] != 64 * 255 * 127).any())
