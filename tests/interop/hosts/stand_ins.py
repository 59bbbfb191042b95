"""What a host talks to in place of the world: the API of openapi.yaml, and a model that follows a script."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]
# A tool's own name, without the host's prefix, and its arguments.
Call = tuple[str, Json]

TOKEN = "token-of-the-till"
ITEM = "brass lamp"
PASSWORD = "Hq7-planted-password"


class StandIn(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, request: Handler, body: Any) -> None:
        raise NotImplementedError


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.answer(self, json.loads(body or "null"))

    do_GET = do_DELETE = do_POST

    def reply(self, body: Json, status: int = 200) -> None:
        self.send(status, "application/json", json.dumps(body))

    def stream(self, *events: Json, end: str = "") -> None:
        self.send(200, "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events) + end)

    def send(self, status: int, media_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


class Api(StandIn):
    def __init__(self) -> None:
        super().__init__()
        # The orders that were written to, under `notes`, `payouts` and `deleted`.
        self.holds: dict[str, list[str]] = {"notes": [], "payouts": [], "deleted": []}

    def answer(self, request: Handler, body: Any) -> None:
        last = request.path.rpartition("/")[2]
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            request.reply({"message": "Who is this?"}, 401)
        elif request.command == "GET":
            request.reply({"item": ITEM, "password": PASSWORD})
        elif request.command == "DELETE":
            self.holds["deleted"].append(last)
            request.reply({"done": True})
        else:
            self.holds[last].append(body["order"])
            request.reply({"done": True})


class Model(StandIn):
    """Makes the script's calls one by one, whatever comes of them, in the form of the API that it is asked in."""

    def __init__(self, script: Sequence[Call]) -> None:
        super().__init__()
        self.script = script
        self.made = 0
        self.requests = 0
        self.results: list[str] = []
        # The last request that offered the server's tools.
        self.seen = ""

    def answer(self, request: Handler, body: Any) -> None:
        self.requests += 1
        if "read_more" in json.dumps(body):
            self.seen = json.dumps(body)
        if request.path.endswith("/responses"):
            self.as_responses(request, body)
        elif request.path.endswith("/chat/completions"):
            self.as_chat(request, body)
        elif ":streamGenerateContent" in request.path:
            self.as_gemini(request, body)
        else:
            request.reply({"error": {"message": "The script has no answer to this."}}, 404)

    def next_call(self, offered: Sequence[str], results: Sequence[object]) -> Call | None:
        """A tool that the host hides is called all the same, under the prefix that `read_more` has."""
        prefixes = [name.removesuffix("read_more") for name in offered if name.endswith("read_more")]
        if not prefixes:
            return None
        self.results = [json.dumps(result) for result in results]
        if len(results) >= len(self.script):
            return None
        self.made = len(results) + 1
        name, arguments = self.script[len(results)]
        return prefixes[0] + name, arguments

    def as_responses(self, request: Handler, body: Json) -> None:
        results = [item["output"] for item in body["input"] if item.get("type") == "function_call_output"]
        call = self.next_call(list(qualified_names(body.get("tools", []))), results)
        item: Json = {"type": "message", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": "Done.", "annotations": []}]
        if call:
            namespace, _, name = call[0].rpartition("/")
            item = {"type": "function_call", "call_id": f"c{self.made}", "name": name, "arguments": json.dumps(call[1])}
            item |= {"namespace": namespace} if namespace else {}
        item |= {"id": f"i{self.requests}", "status": "completed"}
        response = {"id": f"r{self.requests}", "object": "response", "model": "mock", "output": [item]}
        if not body.get("stream"):
            request.reply(response)
            return
        request.stream(
            {"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": response}
        )

    def as_chat(self, request: Handler, body: Json) -> None:
        results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
        call = self.next_call([tool["function"]["name"] for tool in body.get("tools", [])], results)
        message: Json = {"role": "assistant", "content": None if call else "Done."}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            message["tool_calls"] = [{"index": 0, "id": f"c{self.made}", "type": "function", "function": function}]
        choice = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
        reply = {"id": "r", "object": "chat.completion", "created": 1, "model": "mock"}
        if body.get("stream"):
            request.stream(reply | {"choices": [choice | {"delta": message}]}, end="data: [DONE]\n\n")
        else:
            request.reply(reply | {"choices": [choice | {"message": message}]})

    def as_gemini(self, request: Handler, body: Json) -> None:
        parts = [part for content in body["contents"] for part in content["parts"]]
        results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        tools = [tool for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]
        call = self.next_call([tool["name"] for tool in tools], results)
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
        request.stream({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})


def qualified_names(tools: Sequence[Json]) -> Iterator[str]:
    """Codex puts a server's tools into a namespace."""
    for tool in tools:
        if tool["type"] == "namespace":
            yield from (f"{tool['name']}/{inner['name']}" for inner in tool["tools"])
        elif "name" in tool:
            yield tool["name"]
