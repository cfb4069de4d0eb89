"""The export over OTLP/HTTP, decoded with OpenTelemetry's own protobuf definitions."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        request = ExportLogsServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.requests.append((self.path, self.headers, request))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.status, server.requests = 200, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.3")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


def attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


def logs(receiver):
    parts = (part for *_, request in receiver.requests for part in request.resource_logs)
    return [record for part in parts for scope in part.scope_logs for record in scope.log_records]


def export(cli):
    return cli("ledger", "export", "--format", "otlp")


def test_records_arrive_as_logs_with_the_standard_variables(cli, history, receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=shop")
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "user.name=ann")
    [verdict] = history(1, "regret", at=1_750_000_000.5, saved=40)
    assert export(cli).out == "Sent 2 new records.\n"
    [(path, headers, request)], (first, second) = receiver.requests, logs(receiver)
    resource = attributes(request.resource_logs[0].resource)
    assert (path, headers["x-team"]) == ("/v1/logs", "shop")
    assert (resource["service.name"], resource["user.name"]) == ("jevk", "ann")
    assert (first.event_name, first.time_unix_nano) == ("jevk.verdict", 1_750_000_000_500_000_000)
    assert (attributes(first)["jevk.saved"], attributes(second)["jevk.of"]) == (40, verdict.id)


def test_an_outage_a_full_file_and_a_half_written_line_lose_and_repeat_nothing(
    cli, history, receiver, ledger_file
):
    made = history(3)
    export(cli)
    made += history(2)
    receiver.status = 503
    failed = export(cli)
    assert failed.code == 2 and "Nothing is lost" in failed.err
    receiver.status = 200
    ledger_file().rename(ledger_file().with_suffix(".1.ndjson"))
    made += history(2)
    whole = ledger_file().read_bytes()
    ledger_file().write_bytes(whole[:-20])
    export(cli)
    ledger_file().write_bytes(whole)
    export(cli)
    assert [attributes(record)["jevk.id"] for record in logs(receiver)] == [each.id for each in made]
    assert export(cli).out == "Sent 0 new records.\n"


def test_a_disabled_sdk_does_not_count_as_sent(cli, history, receiver, monkeypatch):
    history(1)
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    assert export(cli).code == 2
    monkeypatch.delenv("OTEL_SDK_DISABLED")
    assert export(cli).out == "Sent 1 new record.\n"
