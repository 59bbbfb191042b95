"""Sends a task's trace to an OTLP receiver on loopback, and decodes it with OpenTelemetry's own definitions."""

from __future__ import annotations

import asyncio
import gzip
import json
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from mcp import Client

from support import Json, Word, binary, pypi, run, stdio

TRACE, CALLER_SPAN, STATE = "0af7651916cd43dd8448eb211c80319c", "00f067aa0ba902b7", "congo=t61rcWkgMzE"
# Every argument, reply, error and credential holds this word.
PLANTED = "planted"

DECODE = """
import json, sys
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
def values(pairs):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in pairs}
print(json.dumps([
    {"name": span.name, "trace": span.trace_id.hex(), "id": span.span_id.hex(), "parent": span.parent_span_id.hex(),
     "kind": span.SpanKind.Name(span.kind), "failed": span.status.code == span.status.STATUS_CODE_ERROR,
     "start": span.start_time_unix_nano, "end": span.end_time_unix_nano,
     **values(source.resource.attributes), **values(span.attributes)}
    for source in ExportTraceServiceRequest.FromString(bytes.fromhex(sys.stdin.read())).resource_spans
    for scope in source.scope_spans for span in scope.spans
]))
"""


def parameter(name: str, place: str) -> Json:
    return {"name": name, "in": place, "required": True, "schema": {"type": "string"}}


def operation(name: str, *parameters: Json) -> Json:
    return {"operationId": name, "parameters": parameters, "responses": {"200": {"description": "OK"}}}


SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Jobs", "version": "1"},
    "security": [{"token": []}],
    "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    "paths": {
        "/jobs": {"get": operation("listJobs", parameter("run", "query"))},
        "/jobs/{id}": {"get": operation("getJob", parameter("id", "path"))},
        "/runs/{id}/retry": {"post": operation("retryRun", parameter("id", "path"))},
    },
}

CURATION = """
version: 1
tools:
  retry:
    description: Retry a run.
    input: {run: {type: string}}
    steps:
      - {id: jobs, operation: listJobs, arguments: {run: "{{ input.run }}"}}
      - {id: details, operation: getJob, for_each: jobs.ids, arguments: {id: "{{ item }}"}}
      - {id: retried, operation: retryRun, arguments: {id: "{{ input.run }}"}}
"""

# Each span's parent, name and `error.type`, in the order of their starts.
EXPECTED = [
    ("caller", "tools/call retry", "tool_error"),
    ("tools/call retry", "step jobs", None),
    ("step jobs", "GET /jobs", "503"),
    ("step jobs", "GET /jobs", None),
    ("tools/call retry", "step details", None),
    *[("step details", "GET /jobs/{id}", None)] * 3,
    ("tools/call retry", "step retried", "step_error"),
    ("step retried", "POST /runs/{id}/retry", "409"),
]


class Handler(BaseHTTPRequestHandler):
    """The API, and at `/v1/traces` the receiver."""

    contexts: list[tuple[str, str]] = []
    batches: list[bytes] = []

    def do_GET(self) -> None:
        self.answer(200 if self.contexts else 503, {"ids": [f"{PLANTED}-{number}" for number in range(3)]})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/v1/traces":
            return self.answer(409, {"error": PLANTED})
        if (self.headers["X-Key"], self.headers["Content-Type"]) == ("a b", "application/x-protobuf"):
            self.batches.append(gzip.decompress(body))
        self.send_response(200)
        self.end_headers()

    def answer(self, status: int, body: Json) -> None:
        self.contexts.append((self.headers["traceparent"], self.headers["tracestate"]))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@contextmanager
def serving() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


async def call(folder: Path, api: str, receiver: str) -> None:
    (folder / "spec.json").write_text(json.dumps(SPEC))
    (folder / "curation.yaml").write_text(CURATION)
    command: list[Word] = [binary("openapi2mcp"), "serve", folder / "spec.json", "--name", "jobs", "--base-url", api]
    server = stdio(
        [*command, "--curation", folder / "curation.yaml", "--audit-log", folder / "audit.jsonl"],
        JOBS_TOKEN=f"{PLANTED}-token",
        OTEL_EXPORTER_OTLP_ENDPOINT=receiver,
        OTEL_EXPORTER_OTLP_HEADERS="x-key=a%20b",
        OTEL_EXPORTER_OTLP_COMPRESSION="gzip",
        OTEL_SERVICE_NAME="night-shift",
        # Only the flush at the exit can send them.
        OTEL_BSP_SCHEDULE_DELAY="3600000",
    )
    async with Client(server) as client:
        meta: Any = {"traceparent": f"00-{TRACE}-{CALLER_SPAN}-01", "tracestate": STATE}
        assert (await client.call_tool("retry", {"run": f"{PLANTED}-run"}, meta=meta)).is_error


def check(spans: list[Json]) -> None:
    names = {CALLER_SPAN: "caller"} | {span["id"]: span["name"] for span in spans}
    assert [(names[span["parent"]], span["name"], span.get("error.type")) for span in spans] == EXPECTED, spans
    for span in spans:
        assert (span["trace"], span["service.name"], span["failed"]) == (TRACE, "night-shift", "error.type" in span)
        assert spans[0]["start"] <= span["start"] <= span["end"] <= spans[0]["end"]
    assert (spans[0]["kind"], spans[0]["gen_ai.tool.name"]) == ("SPAN_KIND_SERVER", "retry")
    requests = [span for span in spans if span["kind"] == "SPAN_KIND_CLIENT"]
    assert [span["http.response.status_code"] for span in requests] == [503, 200, 200, 200, 200, 409]
    assert requests[1]["http.request.resend_count"] == 1
    assert sorted(Handler.contexts) == sorted((f"00-{TRACE}-{span['id']}-01", STATE) for span in requests)


def main() -> None:
    python = pypi("opentelemetry-proto==1.46.2") / "python"
    with tempfile.TemporaryDirectory() as folder, serving() as api, serving() as receiver:
        asyncio.run(call(Path(folder), api, receiver))
        assert json.loads(Path(folder, "audit.jsonl").read_text())["trace_id"] == TRACE
    # Protobuf messages that are joined read as one.
    received = b"".join(Handler.batches)
    assert PLANTED.encode() not in received
    spans = json.loads(run(python, "-c", DECODE, input=received.hex()))
    check(sorted(spans, key=lambda span: span["start"]))
    print(f"One trace of {len(spans)} spans arrived, with no planted value; each request carried its own span.")


if __name__ == "__main__":
    main()
