"""Drives the generated shop server with the official Python client: stdio and HTTP, in both eras."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.context import ClientRequestContext
from mcp.types import ElicitRequestFormParams, ElicitRequestParams, ElicitResult, TextResourceContents

from support import PATIENCE, Word, binary, data, free_port, list_tools, listening, stdio, text

TOKEN = {"SHOP_TOKEN": "shop-demo-token"}
ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@dataclass
class Person:
    """Answers the server's questions, and keeps them."""

    action: Literal["accept", "decline"] = "accept"
    questions: list[str] = field(default_factory=list)

    async def __call__(self, context: ClientRequestContext, params: ElicitRequestParams) -> ElicitResult:
        assert isinstance(params, ElicitRequestFormParams)
        self.questions.append(params.message)
        if self.action == "decline":
            return ElicitResult(action="decline")
        return ElicitResult(action="accept", content=dict.fromkeys(params.requested_schema["properties"], True))


@contextmanager
def shop(transport: str, mode: str, refund_time: str) -> Iterator[tuple[StdioServerParameters | str, Path]]:
    """Starts a fresh API, and gives the server to connect to and the API's log of requests."""
    api_port = free_port()
    with listening(api_port, [binary("shop-api"), "--port", str(api_port), "--refund-time", refund_time]) as log:
        server: list[Word] = [binary("shop-mcp"), "--base-url", f"http://127.0.0.1:{api_port}"]
        if transport == "stdio":
            yield stdio(server, **TOKEN), log
            return
        port = free_port()
        # Before 2026-07-28, a server can ask a question over HTTP only within a session.
        sessions = ["--sessions"] if mode == "legacy" else []
        with listening(port, [*server, "--http", f"127.0.0.1:{port}", *sessions], env=TOKEN):
            yield f"http://127.0.0.1:{port}/mcp", log


async def check_tools(client: Client) -> None:
    tools = ["get_customer", "get_order", "refund_order", "search_orders", "shipping_get_parcel", "track_order"]
    assert sorted(await list_tools(client)) == tools
    order = data(await client.call_tool("get_order", {"id": "A1001"}))
    assert order["status"] == "paid" and "ssn" not in order["customer"] and "customer.ssn" in order["_withheld"]
    # The client checks these two against their output schemas.
    assert data(await client.call_tool("get_customer", {"id": "C1"}))["name"] == "Customer 1"
    assert len(data(await client.call_tool("search_orders", {"product": "lamp"}))["items"]) == 20
    missing = await client.call_tool("get_order", {"id": "A1"})
    assert missing.is_error and "404" in text(missing)


async def check_resource_and_prompt(client: Client) -> None:
    assert [str(resource.uri) for resource in (await client.list_resources()).resources] == ["shop://refund-policy"]
    [order] = (await client.read_resource("shop://orders/A1002")).contents
    assert isinstance(order, TextResourceContents)
    assert json.loads(order.text)["id"] == "A1002" and "sample-" not in order.text
    prompt = await client.get_prompt("triage", {"order_id": "A1002"})
    assert "Look up order A1002" in prompt.messages[0].model_dump_json()


async def check_confirmation_and_progress(client: Client, person: Person, log: Path) -> None:
    person.action = "decline"
    assert (await client.call_tool("refund_order", {"order_id": "A1003"})).is_error
    assert "A1003" not in log.read_text()

    seen: list[float] = []

    async def record(progress: float, total: float | None, message: str | None) -> None:
        seen.append(progress)

    person.action = "accept"
    refund = data(await client.call_tool("refund_order", {"order_id": "A1003"}, progress_callback=record))
    assert refund == {"refund_id": "R1", "state": "done", "amount": 1300}
    assert person.questions == ["Refund order A1003 in full?"] * 2
    assert len(seen) > 1 and seen == sorted(set(seen)), seen
    assert log.read_text().count("POST /refunds") == 1


async def check_cancelling_a_poll(client: Client, log: Path) -> None:
    """A second refund is the clock: while it polls three times, the cancelled one must not."""

    async def poll_and_cancel(order: str, refund: str, polls: int) -> None:
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "refund_order", {"order_id": order})
            while log.read_text().count(f"GET /refunds/{refund}") < polls:
                await anyio.sleep(0.02)
            group.cancel_scope.cancel()

    await poll_and_cancel("A1001", "R1", polls=1)
    await poll_and_cancel("A1002", "R2", polls=3)
    _, _, afterwards = log.read_text().partition("GET /refunds/R2")
    # One request may have been on its way.
    assert afterwards.count("GET /refunds/R1") <= 1, afterwards


async def check(transport: str, mode: str) -> None:
    person = Person()
    with shop(transport, mode, refund_time="700ms") as (server, log), anyio.fail_after(PATIENCE):
        async with Client(server, mode=mode, elicitation_callback=person) as client:
            assert client.protocol_version == ERAS[mode]
            await check_tools(client)
            await check_resource_and_prompt(client)
            await check_confirmation_and_progress(client, person, log)
    with shop(transport, mode, refund_time="1h") as (server, log), anyio.fail_after(PATIENCE):
        async with Client(server, mode=mode, elicitation_callback=person) as client:
            await check_cancelling_a_poll(client, log)


async def main() -> None:
    for transport in ("stdio", "http"):
        for mode, version in ERAS.items():
            await check(transport, mode)
            print(f"{transport}, {version}: ok")


if __name__ == "__main__":
    anyio.run(main)
