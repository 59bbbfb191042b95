"""What the servers work on: a made-up ticket API's spec and replies, and a loopback server that sends them."""

import json
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


ARGUMENTS = {"id": "T1001", "limit": 20}
# Every ticket holds this field, so a result shows whether the filter ran.
SECRET_FIELD = "password"

WORDS = (
    "the order was delivered to a wrong address and support has asked for another label before closing this "
    "ticket please check invoice 2041 with billing since payment arrived twice on Monday"
)


def ticket(number: int) -> Json:
    """About 1 KB of ids, dates, URLs, prose and nested objects, with one secret."""
    chance = random.Random(number)

    def prose(words: int) -> str:
        return " ".join(chance.choices(WORDS.split(), k=words)).capitalize() + "."

    def user(role: str) -> Json:
        user_id = chance.randrange(10**7)
        return {
            "id": user_id,
            "login": f"{role}{user_id}",
            "email": f"{role}{user_id}@example.com",
            "url": f"https://api.example.com/users/{user_id}",
            "active": True,
        }

    return {
        "id": f"T{number}",
        "url": f"https://api.example.com/tickets/T{number}",
        "title": prose(7),
        "body": prose(48),
        "state": chance.choice(["open", "closed"]),
        "priority": chance.randrange(5),
        "created_at": f"2026-03-{chance.randint(10, 28)}T09:{chance.randint(10, 59)}:00Z",
        "closed_at": None,
        "revision": f"{chance.getrandbits(160):040x}",
        "author": user("customer") | {SECRET_FIELD: f"{chance.getrandbits(64):016x}"},
        "assignee": user("agent"),
        "labels": [{"id": chance.randrange(10**4), "name": name, "color": "d73a4a"} for name in ("billing", "urgent")],
        "hours": round(chance.uniform(0, 40), 2),
    }


def compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def tickets(size: int) -> bytes:
    """A page of tickets of about `size` bytes."""
    count = size // len(compact(ticket(1001)))
    return compact({"total": count, "items": [ticket(1001 + index) for index in range(count)]})


def schema_of(value: Any) -> Json:
    if isinstance(value, dict):
        return {"type": "object", "properties": {key: schema_of(member) for key, member in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    if value is None:
        return {"type": "string", "nullable": True}
    return {"type": {bool: "boolean", int: "integer", float: "number", str: "string"}[type(value)]}


def spec(resources: int) -> Json:
    """An API with two operations and a schema for each resource."""
    paths, schemas = {}, {}
    for index in range(resources):
        name = f"ticket{index or ''}"
        schemas[name] = schema_of(ticket(index))
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}
        key = {"name": "id", "in": "path", "required": True, "schema": {"type": "string", "maxLength": 20}}
        limit = {"name": "limit", "in": "query", "schema": {"type": "integer", "minimum": 1, "maximum": 100}}
        shared = {"description": WORDS, "responses": {"200": {"description": "The ticket.", "content": content}}}
        paths[f"/queues/{name}/{{id}}"] = {
            "get": {"operationId": f"get_{name}", "parameters": [key, limit], **shared},
            "patch": {
                "operationId": f"edit_{name}",
                "parameters": [key],
                "requestBody": {"content": content},
                **shared,
            },
        }
    info = {"title": "Tickets", "version": "1"}
    return {"openapi": "3.0.3", "info": info, "paths": paths, "components": {"schemas": schemas}}


@contextmanager
def upstream(reply: bytes) -> Iterator[str]:
    """Answers every GET with `reply`, and yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(reply)}\r\n\r\n"
            self.wfile.write(head.encode() + reply)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
