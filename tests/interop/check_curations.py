"""The GitHub and Stripe curations fit the real specs, and each of their tools works against a stand-in."""

from __future__ import annotations

import json
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import anyio
from mcp import Client
from mcp.types import CallToolResult, ElicitResult

from support import ROOT, Json, Word, binary, data, inspect, list_tools, spec, stdio, text

# Planted in every reply, and named by no `select` or `output`.
EXTRA = {"added_tomorrow": "PLANTED"}


@dataclass
class Desk:
    client: Client
    replies: list[Any]
    sent: list[str]
    called: set[str] = field(default_factory=set)

    async def call(self, tool: str, arguments: Json, *replies: Any) -> CallToolResult:
        """Calls a tool, which must make one request for each of `replies`."""
        self.replies[:], self.sent[:] = replies, []
        self.called.add(tool)
        result = await self.client.call_tool(tool, arguments)
        assert len(self.sent) == len(replies), (tool, self.sent, text(result))
        assert "PLANTED" not in text(result), text(result)
        return result


def planted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: planted(member) for key, member in value.items()} | EXTRA
    return [planted(item) for item in value] if isinstance(value, list) else value


async def agree(context: Any, params: Any) -> ElicitResult:
    return ElicitResult(action="accept", content=dict.fromkeys(params.requested_schema["properties"], True))


@asynccontextmanager
async def serve(name: str, **variables: str) -> AsyncIterator[Desk]:
    source = (spec(name), "--curation", ROOT / "examples" / name / "curation.yaml")
    report = inspect(*source)
    assert not [warning for warning in report["warnings"] if "tool" in warning]
    assert not [warning for warning in report["warnings"] if warning.get("file", "").endswith("curation.yaml")]
    replies: list[Any] = []
    sent: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            sent.append(f"{self.command} {self.path} {body}".strip())
            self.send_response_only(200 if replies else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(planted(replies.pop(0)) if replies else {}).encode())

        do_POST = do_PUT = do_PATCH = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        base_url = f"http://127.0.0.1:{api.server_port}"
        command: list[Word] = [binary("openapi2mcp"), "serve", *source, "--base-url", base_url]
        async with Client(stdio(command, **variables), elicitation_callback=agree) as client:
            desk = Desk(client, replies, sent)
            yield desk
            assert desk.called == (await list_tools(client)).keys()
        api.shutdown()
    print(f"{name}: ok, {len(desk.called)} tools in {sum(tool['size']['total'] for tool in report['tools'])} bytes")


async def check_github() -> None:
    sha, user = "a" * 40, {"login": "maintainer"}
    issue = {"number": 7, "title": "Typo", "state": "open", "user": user, "body": "In the title.", "html_url": "u"}
    pull = issue | {"head": {"sha": sha}, "mergeable_state": "clean"}
    run = {"id": 3, "run_attempt": 1, "status": "completed", "conclusion": "failure", "html_url": "u"}
    async with serve("github", GITHUB_TOKEN="sample-token", GITHUB_OWNER="team", GITHUB_REPO="handbook") as desk:
        for tool in ("list_issues", "list_pull_requests"):
            assert data(await desk.call(tool, {}, [issue]))["items"][0]["user"] == user
        assert (await desk.call("list_issues", {"repo": "another"})).is_error
        read = data(await desk.call("read_issue", {"number": 7}, issue, [{"user": user, "body": "Agreed."}]))
        assert read["comments"] == [{"user": user, "body": "Agreed."}]
        assert data(await desk.call("open_issue", {"title": "Typo", "body": "Here."}, issue))["number"] == 7
        assert desk.sent == ['POST /repos/team/handbook/issues {"title":"Typo","body":"Here."}']
        assert data(await desk.call("comment", {"number": 7, "body": "Thanks."}, issue)) == {"html_url": "u"}
        closing = {"number": 7, "reason": "completed", "comment": "Mended."}
        assert data(await desk.call("close_issue", closing, issue, issue, {"state": "closed"}))["state"] == "closed"
        checks = [{"name": "test", "conclusion": "success"}]
        status = data(await desk.call("pull_request_status", {"number": 7}, pull, {"check_runs": checks}, []))
        assert (status["sha"], status["checks"]) == (sha, checks)
        files = [{"filename": "a.md", "patch": "+a"}]
        assert data(await desk.call("pull_request_changes", {"number": 7}, files))["items"] == files
        merge = {"number": 7, "sha": sha}
        assert "dirty" in text(await desk.call("merge_pull_request", merge, pull | {"mergeable_state": "dirty"}))
        assert data(await desk.call("merge_pull_request", merge, pull, {"merged": True, "sha": sha}))["merged"]
        assert data(await desk.call("list_failed_runs", {}, {"workflow_runs": [run]}))["items"][0]["id"] == 3
        again = run | {"run_attempt": 2, "conclusion": "success"}
        assert data(await desk.call("rerun_failed_jobs", {"run_id": 3}, run, {}, again))["conclusion"] == "success"


async def check_stripe() -> None:
    def page(name: str, has_more: bool = False) -> Json:
        return {"data": [{"id": name}], "has_more": has_more}

    customer = {"customer": "cus_1"}
    charge = {"id": "ch_1", "disputed": False, "amount_captured": 900, "amount_refunded": 400}
    async with serve("stripe", STRIPE_API_KEY="sample-token") as desk:
        found = data(await desk.call("find_customer", {"email": "buyer@example.com"}, page("cus_1")))
        assert found == {"customers": [{"id": "cus_1"}]}
        overview = data(await desk.call("customer_overview", customer, page("sub_1"), page("in_1"), page("ch_1")))
        assert overview["unpaid"] == [{"id": "in_1"}]
        for tool, arguments in (("list_payments", customer), ("list_invoices", customer), ("list_disputes", {})):
            listed = data(await desk.call(tool, arguments, page("one", has_more=True), page("two")))
            assert listed == {"items": [{"id": "one"}, {"id": "two"}]} and "starting_after=one" in desk.sent[1]
        funds = {"available": [{"amount": 5, "currency": "usd"}]}
        assert data(await desk.call("get_balance", {}, funds)) == funds
        assert (await desk.call("refund_payment", {"payment": "ch_1", "amount": 50001})).is_error
        assert (await desk.call("refund_payment", {"payment": "ch_1", "amount": 501}, charge)).is_error
        refund = data(await desk.call("refund_payment", {"payment": "ch_1", "amount": 500}, charge, {"id": "re_1"}))
        assert refund["refund"] == "re_1" and "amount=500" in desk.sent[1]
        for tool, ends in (("cancel_subscription", "true"), ("keep_subscription", "false")):
            assert data(await desk.call(tool, {"subscription": "sub_1"}, {"status": "active"}))["status"] == "active"
            assert desk.sent == [f"POST /v1/subscriptions/sub_1 cancel_at_period_end={ends}"]
        bill = customer | {"item": "Setup", "amount": 1200, "currency": "usd"}
        assert data(await desk.call("send_invoice", bill, {"id": "in_1"}, {}, {"id": "in_1"}))["invoice"] == "in_1"
        assert "invoice=in_1" in desk.sent[1] and desk.sent[2] == "POST /v1/invoices/in_1/send"


if __name__ == "__main__":
    anyio.run(check_github)
    anyio.run(check_stripe)
