"""Crates generated from the Petstore and GitHub specs compile, list their tools and complete a call."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
from mcp import Client

from support import Json, data, generate, inspect, list_tools, spec, stdio


@contextmanager
def stand_in(reply: Json) -> Iterator[tuple[str, list[Json]]]:
    """Gives the URL of an API that answers `reply`, and the requests that it has received."""
    received: list[Json] = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            received.append({"target": self.path, **{name.lower(): value for name, value in self.headers.items()}})
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


async def check_petstore() -> None:
    server = generate("petstore-mcp", spec("petstore"))
    with stand_in({"id": 7, "name": "Parrot"}) as (url, received):
        async with Client(stdio([server, "--base-url", url], PETSTORE_API_KEY="sample-key")) as client:
            tools = await list_tools(client)
            assert {"add_pet", "upload_file"} <= tools.keys() and "login_user" not in tools
            assert data(await client.call_tool("get_pet_by_id", {"petId": 7})) == {"id": 7, "name": "Parrot"}
    assert [(request["target"], request["api_key"]) for request in received] == [("/pet/7", "sample-key")]
    print(f"petstore: ok, {len(tools)} tools")


async def check_github() -> None:
    server = generate("github-mcp", spec("github"))
    with stand_in({"name": "setup.md", "size": 12}) as (url, received):
        async with Client(stdio([server, "--base-url", url, "--listing", "all"])) as client:
            tools = (await list_tools(client)).keys() - {"describe_tool"}
            assert tools == {tool["name"] for tool in inspect(spec("github"))["tools"]}
        async with Client(stdio([server, "--base-url", url], GITHUB_TOKEN="sample-token")) as client:
            assert len(await list_tools(client)) == 4
            found = data(await client.call_tool("search_tools", {"query": "get repository content"}))
            assert "repos_get_content" in [tool["name"] for tool in found["tools"]]
            arguments = {"owner": "team", "repo": "handbook", "path": "docs/setup.md"}
            file = await client.call_tool("call_read_tool", {"name": "repos_get_content", "arguments": arguments})
            assert data(file) == {"name": "setup.md", "size": 12}
    [request] = received
    assert request["target"] == "/repos/team/handbook/contents/docs/setup.md"
    assert request["authorization"] == "Bearer sample-token"
    print(f"github: ok, {len(tools)} tools")


if __name__ == "__main__":
    anyio.run(check_petstore)
    anyio.run(check_github)
