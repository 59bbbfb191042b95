"""`login` in Chromium and by the device flow, and token exchange, against a real issuer.

The API asks that issuer about each token that it is shown.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anyio
import httpx2
from mcp import Client
from playwright.sync_api import Page, expect, sync_playwright

from check_sign_in import node_folder
from desk_support import META
from support import PATIENCE, Json, Word, binary, chromium, data, free_port, listening, node_environment, run, stdio

CALLERS = 50
# Seconds, as people.mjs has it.
TOKEN_LIFE = 3


@dataclass
class Desk:
    home: Path
    issuer: str
    issuer_log: Path
    url: str
    # Every token that the API was shown.
    shown: list[str]

    def serve(self, *more: Word) -> list[Word]:
        return [
            binary("openapi2mcp"),
            "serve",
            self.home / "spec.json",
            "--name",
            "desk",
            "--base-url",
            self.url,
            *more,
        ]

    def count(self, line: str) -> int:
        return self.issuer_log.read_text().count(line)


class Listener(ThreadingHTTPServer):
    request_queue_size = 2 * CALLERS


@contextmanager
def api(issuer: str, shown: list[str]) -> Iterator[str]:
    http = httpx2.Client(auth=("api", "api-secret"), timeout=PATIENCE)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            token = self.headers.get("Authorization", "").removeprefix("Bearer ")
            shown.append(token)
            about = http.post(f"{issuer}/token/introspection", data={"token": token}).json()
            self.send_response(200 if about.get("active") and "profile:read" in about["scope"] else 401)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"name": about.get("sub"), "seen": token}).encode())

        def log_message(self, *_: object) -> None:
            pass

    with http, Listener(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def spec(issuer: str) -> Json:
    scheme = {"type": "openIdConnect", "openIdConnectUrl": f"{issuer}/.well-known/openid-configuration"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Desk", "version": "1"},
        "paths": {"/me": {"get": {"operationId": "getMe", "security": [{"sso": ["profile:read"]}]}}},
        "components": {"securitySchemes": {"sso": scheme}},
    }


def log_in(desk: Desk, page: Page, name: str, *flags: str) -> None:
    variables = {"HOME": str(desk.home), "DESK_SSO_CLIENT_ID": "terminal"}
    with subprocess.Popen(desk.serve("login", *flags), env=variables, stderr=subprocess.PIPE, text=True) as login:
        try:
            assert login.stderr
            instruction, url = login.stderr.readline(), login.stderr.readline().strip()
            assert url.startswith(desk.issuer), instruction + url
            page.goto(url)
            if flags:
                assert page.locator("code").inner_text() in instruction
                page.get_by_role("button", name="Continue").click()
            page.locator("[name=login]").fill(name)
            page.locator("[name=password]").fill("made-up")
            page.get_by_role("button", name="Sign-in").click()
            page.get_by_role("button", name="Continue").click()
            expect(page.locator("body")).to_contain_text("Sign-in Success" if flags else "You are signed in")
            assert login.wait(PATIENCE) == 0, login.stderr.read()
        finally:
            login.kill()


async def share_tokens(desk: Desk, name: str) -> None:
    """Each round starts when the access token has run out, so both servers want to renew at once."""

    async def call(client: Client) -> None:
        assert data(await client.call_tool("get_me", {})) == {"name": name, "seen": "[withheld]"}

    [file] = desk.home.glob(".local/state/openapi2mcp/tokens/*.json")
    refresh_tokens = {json.loads(file.read_text())["refresh_token"]}
    server = stdio(desk.serve(), HOME=str(desk.home))
    async with Client(server) as one, Client(server) as other:
        for _ in range(3):
            await anyio.sleep(TOKEN_LIFE)
            async with anyio.create_task_group() as calls:
                for client in [one, other] * 5:
                    calls.start_soon(call, client)
            refresh_tokens.add(json.loads(file.read_text())["refresh_token"])
        assert len(refresh_tokens) == 4 and desk.count("refused invalid_grant") == 0
        run(*desk.serve("logout"), env={"HOME": str(desk.home)})
        assert (await one.call_tool("get_me", {})).is_error and not file.exists()


async def exchange_tokens(desk: Desk) -> None:
    curation = desk.home / "curation.yaml"
    curation.write_text("version: 1\ncredentials: {sso: {exchange: true, parameters: {audience: desk}}}")
    port = free_port()
    url, own_tokens = f"http://127.0.0.1:{port}/mcp", set()

    async def call(http: httpx2.AsyncClient, name: str) -> None:
        form = {"grant_type": "client_credentials", "resource": url}
        token = (await http.post(f"{desk.issuer}/token", data=form, auth=(name, f"{name}-secret"))).json()[
            "access_token"
        ]
        own_tokens.add(token)
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        headers |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "get_me"}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_me", "_meta": META}}
        for _ in range(3):
            result = (await http.post(url, json=message, headers=headers)).json()["result"]
            assert result.get("structuredContent") == {"name": name, "seen": "[withheld]"}, result

    desk.shown.clear()
    command = desk.serve("--curation", curation, "--http", str(port), "--oauth-issuer", desk.issuer)
    with listening(port, command, env={"DESK_SSO_CLIENT_ID": "server", "DESK_SSO_CLIENT_SECRET": "server-secret"}):
        async with httpx2.AsyncClient(timeout=PATIENCE) as http, anyio.create_task_group() as callers:
            for number in range(CALLERS):
                callers.start_soon(call, http, f"caller-{number}")
    assert len(set(desk.shown)) == len(own_tokens) == CALLERS and not own_tokens & set(desk.shown)
    assert desk.count("token-exchange") == CALLERS


def main() -> None:
    port, shown = free_port(), list[str]()
    issuer = f"http://127.0.0.1:{port}"
    with (
        tempfile.TemporaryDirectory() as folder,
        listening(port, ["node", "people.mjs", str(port)], cwd=node_folder(), env=node_environment()) as log,
        api(issuer, shown) as url,
    ):
        desk = Desk(Path(folder), issuer, log, url, shown)
        (desk.home / "spec.json").write_text(json.dumps(spec(issuer)))
        for name, flags in {"ada": [], "bob": ["--device"]}.items():
            with sync_playwright() as playwright:
                offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
                browser = playwright.chromium.launch(executable_path=chromium(), args=offline)
                log_in(desk, browser.new_page(), name, *flags)
            anyio.run(share_tokens, desk, name)
            print(f"{' '.join(['login', *flags])}: two servers shared its tokens through three rotations")
        anyio.run(exchange_tokens, desk)
        print(f"exchange: {CALLERS} callers at once each reached the API with a token of their own")


if __name__ == "__main__":
    main()
