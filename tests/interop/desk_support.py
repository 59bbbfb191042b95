"""What the HTTP scripts share: the help desk's API and servers, and a caller light enough to make load."""

from __future__ import annotations

import asyncio
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from desk_api import read_message
from support import Json, Word, free_port, generate, listening, run, wait_for

DESK = Path(__file__).with_name("desk")
TENANTS = ["north", "south"]
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
}


def build(curation: str) -> Path:
    return generate(f"desk-{curation}-mcp", DESK / "openapi.yaml", "--curation", DESK / f"{curation}.yaml")


@contextmanager
def api(delay: float = 0) -> Iterator[str]:
    port = free_port()
    with listening(port, [sys.executable, DESK.with_name("desk_api.py"), str(port), str(delay)]):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def serving(server: Path, base_url: str, *flags: Word) -> Iterator[tuple[int, subprocess.Popen[bytes]]]:
    """Gives the port and the process of a server."""
    port = free_port()
    with subprocess.Popen([server, "--http", str(port), "--base-url", base_url, *flags]) as process:
        try:
            wait_for(port, process)
            yield port, process
        finally:
            process.kill()


def new_key(server: Path, file: Path, name: str, tenant: str) -> str:
    rights = ["--scope", "tickets:read,tickets:write", "--claim", f"tenant={tenant}"]
    return run(server, "key", name, "--api-keys", file, *rights).strip()


@dataclass
class Caller:
    """One connection of a 2026-07-28 client that never tries again."""

    port: int
    key: str
    tenant: str
    connection: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, tool: str, arguments: Json, **more: object) -> tuple[str, dict[str, str], bytes]:
        """The status, the headers and the body of a call's reply."""
        params = {"name": tool, "arguments": arguments, "_meta": META, **more}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        reader, writer = self.connection = self.connection or await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(
            f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.key}\r\n"
            f"X-Desk-Token: credential-of-{self.tenant}\r\nAccept: application/json, text/event-stream\r\n"
            f"MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        (_, status, *_), headers, reply = await read_message(reader)
        if headers.get("connection") == "close":
            writer.close()
            self.connection = None
        return status, headers, reply

    async def call(self, tool: str, arguments: Json, **more: object) -> tuple[Json, dict[str, str]]:
        """The result of a call that must succeed, and the headers of its reply."""
        status, headers, reply = await self.send(tool, arguments, **more)
        assert status == "200", (status, reply)
        assert b"credential-of" not in reply, reply
        assert all(other == self.tenant or other.encode() not in reply for other in TENANTS), reply
        result = json.loads(reply)["result"]
        assert not result.get("isError"), result
        return result, headers

    async def get_ticket(self, number: int) -> dict[str, str]:
        result, headers = await self.call("get_ticket", {"id": number})
        ticket = result["structuredContent"]
        assert (ticket["id"], ticket["tenant"]) == (number, self.tenant), ticket
        return headers
