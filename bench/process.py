"""Starts a server, speaks MCP to it and reads what it has cost. `connect` is the way in. Linux only."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from workload import Json, compact

PROTOCOL = "2025-06-18"
# In a command, this stands for a free port, and says that the server speaks HTTP there.
PORT = "{port}"
# Servers get no credential and no proxy from the shell. They log nothing and look for no updates.
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_LOG_ENABLED": "false",
    "NO_UPDATE_NOTIFIER": "1",
    "RMCP_OPENAPI_LOG": "off",
}

Command = Sequence[str | Path]


@dataclass
class Process:
    child: subprocess.Popen[bytes]

    def cpu(self) -> float:
        """User and system seconds so far, of every thread. The clock is that of clock_getcpuclockid(3)."""
        return time.clock_gettime(~self.child.pid << 3 | 2)

    def peak_memory(self) -> int:
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024

    def write_line(self, line: bytes) -> None:
        assert self.child.stdin
        self.child.stdin.write(line + b"\n")
        self.child.stdin.flush()

    def read_line(self) -> bytes:
        assert self.child.stdout
        line: bytes = self.child.stdout.readline()
        if not line:
            raise RuntimeError("the server closed its output")
        return line


@contextmanager
def start(command: Command) -> Iterator[Process]:
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=ENVIRONMENT) as child,
    ):
        try:
            yield Process(child)
        except Exception as error:
            log.seek(0)
            error.add_note(f"{' '.join(map(str, command))}\n{log.read()[-2000:].decode(errors='replace')}")
            raise
        finally:
            child.kill()


class Client:
    """An MCP client with one request in flight, over stdio unless it has a connection."""

    def __init__(self, process: Process, connection: HTTPConnection | None) -> None:
        self.process = process
        self.connection = connection
        self.last_id = 0
        self.session: dict[str, str] = {}
        about = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": about})
        self.send({"method": "notifications/initialized"})

    def tools(self) -> list[Json]:
        page = self.request("tools/list", {})
        tools: list[Json] = page["tools"]
        while page.get("nextCursor"):
            page = self.request("tools/list", {"cursor": page["nextCursor"]})
            tools += page["tools"]
        return tools

    def call(self, tool: str, arguments: Json) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result}")
        return str(result["content"][0]["text"])

    def request(self, method: str, parameters: Json) -> Json:
        self.last_id += 1
        for line in self.send({"id": self.last_id, "method": method, "params": parameters}):
            answer = json.loads(line)
            if answer.get("id") == self.last_id:
                if "error" in answer:
                    raise RuntimeError(f"{method} failed: {answer['error']}")
                return dict(answer["result"])
        raise RuntimeError(f"{method} got no answer")

    def send(self, message: Json) -> Iterator[bytes]:
        """Sends at once, and gives the messages that follow."""
        body = compact({"jsonrpc": "2.0", **message})
        if not self.connection:
            self.process.write_line(body)
            return iter(self.process.read_line, b"")
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": PROTOCOL,
        }
        self.connection.request("POST", "/mcp", body, headers | self.session)
        response = self.connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self.session = {"Mcp-Session-Id": session}
        lines = (line.removeprefix(b"data:").strip() for line in response.read().splitlines())
        return (line for line in lines if line.startswith(b"{"))


@contextmanager
def connect(command: Command) -> Iterator[Client]:
    if PORT not in command:
        with start(command) as process:
            yield Client(process, None)
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        start([str(port) if word == PORT else word for word in command]) as process,
        closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection,
    ):
        wait_until_listening(process, connection)
        yield Client(process, connection)


def wait_until_listening(process: Process, connection: HTTPConnection) -> None:
    while process.child.poll() is None:
        try:
            connection.connect()
            return
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise RuntimeError("the server stopped before it listened")
