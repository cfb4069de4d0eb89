"""Send the ledger as OpenTelemetry logs. The official SDK reads the `OTEL_*` variables."""

import hashlib
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
from opentelemetry.sdk.logs import LoggerProvider, LogRecordProcessor
from opentelemetry.sdk.resources import Resource

from jevk.kernel.errors import ConfigError, JevkError
from jevk.kernel.support.files import write_atomically
from jevk.kernel.support.locks import locked
from jevk.ledger.reader import Entry, Ledger, blocks

_EXPORTERS = {"http/protobuf": "http", "grpc": "grpc"}


class Progress(msgspec.Struct):
    """Format 1: by a digest of a file's first line, the bytes that the receiver has accepted."""

    v: int
    sent: dict[str, int]


class ExportError(JevkError):
    code = "unreachable"
    retryable = True


class _Batch(LogRecordProcessor):
    """The SDK's own processors drop a batch that fails. This one only collects, so it can be sent again."""

    def __init__(self) -> None:
        self.records: list[Any] = []

    def on_emit(self, log_record: Any) -> None:
        self.records.append(log_record)

    def shutdown(self, *_: Any, **__: Any) -> None:
        pass

    def force_flush(self, *_: Any, **__: Any) -> bool:
        return True


class Sender:
    def __init__(self, ledger: Ledger) -> None:
        protocol = _setting("PROTOCOL") or "http/protobuf"
        if protocol not in _EXPORTERS:
            raise ConfigError(
                f"The OTLP protocol {protocol[:40]!r} is not supported.", "Use http/protobuf or grpc."
            )
        module = import_module(f"opentelemetry.exporter.otlp.proto.{_EXPORTERS[protocol]}.log_exporter")
        self._exporter = module.OTLPLogExporter()
        self._ledger, self._batch = ledger, _Batch()
        resource = Resource.create({} if os.environ.get("OTEL_SERVICE_NAME") else {"service.name": "jevk"})
        provider = LoggerProvider(resource=resource, shutdown_on_exit=False)
        provider.add_log_record_processor(self._batch)
        self._logger = provider.get_logger("jevk.ledger")
        # Each receiver gets everything once.
        self._progress_file = ledger.folder / f".otlp-{_digest(_setting('ENDPOINT').encode())}.json"

    def send_new(self) -> int:
        """Send what the receiver has not yet accepted, and count it. A failure loses nothing."""
        count = 0
        with locked(self._progress_file.with_suffix(".lock")):
            progress = Progress(1, {})
            if self._progress_file.exists():
                progress = msgspec.json.decode(self._progress_file.read_bytes(), type=Progress)
            for path in (*self._ledger.files(), *self._ledger.lasting_files()):
                for name, end, block in _unsent(path, progress):
                    count += self._send(block)
                    progress.sent[name] = end
                    write_atomically(self._progress_file, msgspec.json.encode(progress))
        return count

    def _send(self, block: bytes) -> int:
        self._batch.records.clear()
        entries = self._ledger.decode(block, Entry)
        for entry in entries:
            fields = {f"jevk.{key}": value for key, value in msgspec.to_builtins(entry).items()}
            self._logger.emit(
                timestamp=int(entry.at * 1000) * 1_000_000,
                event_name=f"jevk.{entry.kind}",
                body=" ".join(filter(None, (entry.kind, entry.point, entry.action, entry.result))),
                attributes=fields | {"log.record.uid": entry.id},
            )
        if len(self._batch.records) < len(entries):
            raise ConfigError("OTEL_SDK_DISABLED is set, so nothing was sent.", "Unset it.")
        if entries and self._exporter.export(self._batch.records).name != "SUCCESS":
            raise ExportError(
                "The OpenTelemetry receiver did not accept the records.",
                "Nothing is lost: the next export goes on from here.",
            )
        return len(entries)


def _unsent(path: Path, progress: Progress) -> Iterator[tuple[str, int, bytes]]:
    """A file is known by its first line, as it is renamed when it is full."""
    name = _digest(next(blocks(path), b"").partition(b"\n")[0])
    end = progress.sent.get(name, 0)
    for block in blocks(path, end):
        if whole := block[: block.rfind(b"\n") + 1]:  # The last line may still be being written.
            end += len(whole)
            yield name, end, whole
        if whole != block:
            return


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_LOGS_{name}") or os.environ.get(
        f"OTEL_EXPORTER_OTLP_{name}", ""
    )


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()
