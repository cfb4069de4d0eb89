"""The context engine, for `context.engine: jevk`: Hermes's own compressor, with jevk tried first."""

from collections.abc import Callable
from typing import Any

Row = dict[str, Any]

# The user's `compression` settings, by the compressor's names. Hermes passes none to a plugin's engine.
_SETTINGS = {
    "threshold": "threshold_percent",
    "protect_first_n": "protect_first_n",
    "protect_last_n": "protect_last_n",
    "target_ratio": "summary_target_ratio",
    "abort_on_summary_failure": "abort_on_summary_failure",
}
_KEYS = ("role", "content", "tool_calls", "tool_call_id")
_ANY_WINDOW = 128_000  # It saves a look-up. Hermes sets the real one before the first request.


def register_engine(ctx: Any, send: Callable[..., Row]) -> None:
    """Only one engine can be registered, so ours stays out of the way until it is chosen."""
    from hermes_cli.config import load_config

    config = load_config()
    if config["context"]["engine"] != "jevk":
        return
    from agent.context_compressor import ContextCompressor

    class Engine(ContextCompressor):  # type: ignore[misc]
        name = "jevk"
        session = ""

        def on_session_start(self, session_id: str, **given: Any) -> None:
            self.session = session_id
            super().on_session_start(session_id, **given)

        def compress(
            self,
            messages: list[Row],
            current_tokens: int | None = None,
            focus_topic: str | None = None,
            force: bool = False,
            memory_context: str = "",
        ) -> Any:
            history = [{key: message.get(key) for key in _KEYS} for message in messages]
            texts = send("jevk.compact", self.session, history=history, focus=focus_topic).get("results")
            if not texts:
                return super().compress(messages, current_tokens, focus_topic, force, memory_context)
            self.compression_count += 1
            self._last_compression_made_progress = True
            return [_shortened(message, texts) for message in messages]

    settings = {
        ours: config["compression"][its] for its, ours in _SETTINGS.items() if its in config["compression"]
    }
    ctx.register_context_engine(Engine("", quiet_mode=True, config_context_length=_ANY_WINDOW, **settings))


def _shortened(message: Row, texts: dict[str, str]) -> Row:
    """Hermes would not store a message again that still bore its mark of having been stored."""
    fresh = {key: value for key, value in message.items() if key != "_db_persisted"}
    text = texts.get(message.get("tool_call_id", ""))
    return fresh | {"content": text} if text and isinstance(message["content"], str) else fresh
