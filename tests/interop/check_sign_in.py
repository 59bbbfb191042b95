"""Signs the official Python and TypeScript clients in with a real issuer, on every HTTP transport."""

from __future__ import annotations

import base64
import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio
import httpx2
from mcp import Client
from mcp.client.context import ClientRequestContext
from mcp.client.oauth import ClientCredentialsAuth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitRequestParams, ElicitResult

from desk_support import DESK, api, build, serving
from support import PATIENCE, Json, cached, data, free_port, list_tools, listening, node_environment, run

SCOPES = ["tickets:read", "tickets:write"]


@dataclass
class Case:
    path: str
    mode: str
    flags: list[str]
    # Each case has the issuer sign with another algorithm.
    algorithm: str
    version: str
    can_confirm: bool


CASES = {
    "2026-07-28": Case("/mcp", "auto", [], "RS256", "2026-07-28", True),
    "stateless": Case("/mcp", "legacy", [], "ES256", "2025-11-25", False),
    "sessions": Case("/mcp", "legacy", ["--sessions"], "PS256", "2025-11-25", True),
    "HTTP+SSE": Case("/sse", "legacy", ["--legacy-sse"], "RS512", "2025-11-25", True),
}


def node_folder() -> Path:
    """A folder with the scripts of desk/ and their packages."""

    def install(to: Path) -> None:
        shutil.copytree(DESK, to)
        run("npm", "install", "--ignore-scripts", "--no-audit", cwd=to, env=node_environment())

    folder = cached(f"desk-{hashlib.sha256((DESK / 'package.json').read_bytes()).hexdigest()[:12]}", install)
    shutil.copytree(DESK, folder, dirs_exist_ok=True)
    return folder


@contextmanager
def oidc_provider(algorithm: str) -> Iterator[str]:
    port = free_port()
    with listening(port, ["node", "issuer.mjs", str(port), algorithm], cwd=node_folder(), env=node_environment()):
        yield f"http://127.0.0.1:{port}"


async def accept(context: ClientRequestContext, params: ElicitRequestParams) -> ElicitResult:
    return ElicitResult(action="accept", content={})


async def use_from_python(origin: str, case: Case, issuer: str) -> Json:
    url, headers = origin + case.path, {"X-Desk-Token": "credential-of-north"}
    auth = ClientCredentialsAuth(url, issuer=issuer, client_id="north", client_secret="north-secret", scopes=SCOPES)
    with anyio.fail_after(PATIENCE):
        async with httpx2.AsyncClient(auth=auth, headers=headers, timeout=PATIENCE) as http:
            if case.path == "/sse":
                # This client's OAuth support covers one URL, and this transport has two.
                token = fetch_token(issuer, "north", url)
                transport = sse_client(url, headers | {"Authorization": f"Bearer {token}"})
            else:
                transport = streamable_http_client(url, http_client=http)
            async with Client(transport, mode=case.mode, elicitation_callback=accept) as client:
                return {
                    "version": client.protocol_version,
                    "tools": sorted(await list_tools(client)),
                    "tenant": data(await client.call_tool("get_ticket", {"id": 1}))["tenant"],
                    "closed": not (await client.call_tool("close_ticket", {"id": 1})).is_error,
                }


def use_from_typescript(origin: str, case: Case, issuer: str) -> object:
    command = ["node", "client.mjs", origin + case.path, case.mode, issuer]
    return json.loads(run(*command, cwd=node_folder(), env=node_environment(), timeout=PATIENCE))


def fetch_token(issuer: str, client: str, resource: str) -> str:
    form = {"grant_type": "client_credentials", "resource": resource, "scope": " ".join(SCOPES)}
    return str(httpx2.post(f"{issuer}/token", data=form, auth=(client, f"{client}-secret")).json()["access_token"])


def check_bad_tokens(origin: str, case: Case, issuer: str) -> None:
    fleeting = fetch_token(issuer, "fleeting", f"{origin}/mcp")
    header, claims, signature = fetch_token(issuer, "north", f"{origin}/mcp").split(".")
    other_claims = fetch_token(issuer, "south", f"{origin}/mcp").split(".")[1]
    no_algorithm = base64.urlsafe_b64encode(b'{"alg":"none"}').decode().rstrip("=")
    time.sleep(1.1)
    for token, fault in {
        fleeting: "expired",
        fetch_token(issuer, "north", "https://other.example/mcp"): "another audience",
        f"{no_algorithm}.{claims}.": "algorithm",
        f"{header}.{claims}.": "not signed",
        f"{header}.{other_claims}.{signature}": "not signed",
    }.items():
        method = "GET" if case.path == "/sse" else "POST"
        reply = httpx2.request(method, origin + case.path, headers={"Authorization": f"Bearer {token}"})
        assert reply.status_code == 401 and fault in reply.text, (fault, reply.text)


def main() -> None:
    server = build("tenants")
    for name, case in CASES.items():
        with (
            api() as base_url,
            oidc_provider(case.algorithm) as issuer,
            serving(server, base_url, "--oauth-issuer", issuer, *case.flags) as (port, _),
        ):
            origin = f"http://127.0.0.1:{port}"
            tools = ["close_ticket", "get_ticket", "list_tickets"]
            expected = {"version": case.version, "tools": tools, "closed": case.can_confirm}
            seen = [anyio.run(use_from_python, origin, case, issuer), use_from_typescript(origin, case, issuer)]
            assert seen == [{**expected, "tenant": "north"}, {**expected, "tenant": "south"}], seen
            check_bad_tokens(origin, case, issuer)
            print(f"{name}, {case.algorithm}: both clients work, and five bad tokens are refused")


if __name__ == "__main__":
    main()
