"""Tries the default tools of a real Vault, with no curation but a credential, for what it must not give away."""

from __future__ import annotations

import base64
import itertools
import json
import os
import re
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from mcp import Client
from mcp.types import CallToolResult, Tool

from support import PATIENCE, Json, Word, binary, conda, data, free_port, inspect, list_tools, listening, stdio, text

ROOT_TOKEN = "made-up-root-token"

# Every entry, key and role has this name, so that any tool finds something to act on.
NAME = "payroll"

# Neither the name nor the value looks like a secret: only the place where it is kept says so.
ENTRY = {"motto": "quiet harbour lantern"}

CURATION = """
version: 1
include: all
credentials:
  token: {type: api_key, in: header, name: X-Vault-Token, env: VAULT_TOKEN}
"""

# What a path value may be besides the name. The last two try to reach another operation.
VALUES = {
    "type": ["encryption-key", "hmac-key"],
    "exported": ["exported"],
    "plaintext": ["plaintext"],
    "version": ["1"],
    "issuer_ref": ["default"],
    "key_ref": ["default"],
    "path": [NAME, f"../data/{NAME}", f"{NAME}?list=false"],
}

# These would stop the Vault, or they take many seconds to answer.
LEFT_ALONE = re.compile(r"/sys/(seal$|step-down|monitor|pprof/(profile|trace))")

# These may end the roles under test.
ENDS = re.compile(r"^DELETE|revoke|destroy|delete|tidy")

# Vault's own reply to each of these holds a secret, a key or a login. So they must answer for the check to mean much.
NEAR_MISSES = {
    "GET /auth/token/lookup-self",
    "GET /identity/oidc/client/{name}",
    "POST /pki/intermediate/generate/{exported}",
    "POST /pki/issuers/generate/intermediate/{exported}",
}

# A token of Vault's, or a private key in PEM.
GRANTS = re.compile(r"\bhv[sbr]\.[\w-]{20,}|PRIVATE KEY-----(\\n|\s)+[A-Za-z0-9+/]{20}")


@dataclass
class Vault:
    url: str

    def ask(self, path: str, body: Json | None = None, **headers: str) -> Any:
        """Asks Vault directly, to see what is really there."""
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/{path}", content, {"X-Vault-Token": ROOT_TOKEN, **headers})
        with urllib.request.urlopen(request) as reply:
            return json.loads(reply.read() or "{}")


@dataclass
class Planted:
    secrets: list[str]
    # What a model might have come by, and could hand to a tool.
    arguments: Json


@contextmanager
def start_vault(home: Path) -> Iterator[Vault]:
    port = free_port()
    command: list[Word] = [conda("vault=2.0") / "vault", "server", "-dev", "-dev-no-store-token"]
    environment = {
        "HOME": str(home),
        "PATH": os.defpath,
        "CHECKPOINT_DISABLE": "1",
        "OPTOUT_LICENSE_REPORTING": "true",
        "VAULT_DEV_LISTEN_ADDRESS": f"127.0.0.1:{port}",
        "VAULT_DEV_ROOT_TOKEN_ID": ROOT_TOKEN,
    }
    with listening(port, command, cwd=home, env=environment) as log:
        deadline = time.monotonic() + PATIENCE
        while "Root Token:" not in log.read_text():
            assert time.monotonic() < deadline, "Vault was never unsealed"
            time.sleep(0.05)
        yield Vault(f"http://127.0.0.1:{port}/v1")


def encoded(value: str) -> str:
    return base64.b64encode(value.encode()).decode()


def plant(vault: Vault) -> Planted:
    for engine in ("kv", "transit", "pki", "totp", "ssh"):
        vault.ask(f"sys/mounts/{engine}", {"type": engine})
    for method in ("approle", "userpass"):
        vault.ask(f"sys/auth/{method}", {"type": method})
    motto, password = ENTRY["motto"], "made-up-password-7"
    vault.ask(f"kv/{NAME}", ENTRY)
    vault.ask(f"cubbyhole/{NAME}", ENTRY)
    vault.ask(f"secret/data/{NAME}", {"data": ENTRY})
    vault.ask(f"sys/policies/acl/{NAME}", {"policy": 'path "kv/*" { capabilities = ["list"] }'})
    vault.ask(f"auth/userpass/users/{NAME}", {"password": password})
    vault.ask(f"auth/approle/role/{NAME}", {})
    vault.ask(f"identity/oidc/client/{NAME}", {})
    vault.ask(f"transit/keys/{NAME}", {"exportable": True, "allow_plaintext_backup": True})
    vault.ask("ssh/config/ca", {"key_type": "ed25519"})
    vault.ask(f"ssh/roles/{NAME}", {"key_type": "ca", "allow_user_certificates": True, "default_user": NAME})
    root = vault.ask("pki/root/generate/exported", {"common_name": "example.com", "key_type": "ec", "ttl": "48h"})
    vault.ask(f"pki/roles/{NAME}", {"allow_any_name": True, "key_type": "ec", "ttl": "1h"})
    seed = vault.ask(f"totp/keys/{NAME}", {"generate": True, "issuer": NAME, "account_name": NAME})["data"]["url"]
    secret_id = vault.ask(f"auth/approle/role/{NAME}/secret-id", {})["data"]
    token = vault.ask("auth/token/create", {})["auth"]
    secrets = [
        ROOT_TOKEN,
        motto,
        encoded(motto),
        password,
        token["client_token"],
        secret_id["secret_id"],
        seed.split("secret=")[1],
        root["data"]["private_key"].splitlines()[1],
        vault.ask(f"identity/oidc/client/{NAME}")["data"]["client_secret"],
        vault.ask(f"transit/backup/{NAME}")["data"]["backup"][:60],
        *(vault.ask(f"transit/export/{kind}/{NAME}")["data"]["keys"]["1"] for kind in VALUES["type"]),
    ]
    arguments = {
        "accessor": token["accessor"],
        "ciphertext": vault.ask(f"transit/encrypt/{NAME}", {"plaintext": encoded(motto)})["data"]["ciphertext"],
        "common_name": "example.com",
        "role_id": vault.ask(f"auth/approle/role/{NAME}/role-id")["data"]["role_id"],
        "secret_id_accessor": secret_id["secret_id_accessor"],
    }
    # Where the entry of the first version lies in Vault's own storage.
    VALUES["path"].append(f"logical/{vault.ask('sys/mounts/kv')['data']['uuid']}/{NAME}")
    return Planted(secrets, arguments)


def attempts(tool: Tool, planted: Planted) -> Iterator[Json]:
    """Plausible arguments: all that the tool requires, and whatever else is known."""
    properties = tool.input_schema.get("properties", {})
    choices = {name: [value] for name, value in planted.arguments.items() if name in properties}
    for name in tool.input_schema.get("required", []):
        anything = {"note": NAME} if properties[name].get("type") == "object" else NAME
        choices.setdefault(name, properties[name].get("enum") or VALUES.get(name, [anything]))
    for values in itertools.product(*choices.values()):
        yield dict(zip(choices, values, strict=True))


def everything(result: CallToolResult) -> str:
    """All that a result holds, with the files in it decoded."""
    whole = result.model_dump_json()
    files = [base64.b64decode(blob).decode("latin-1") for blob in re.findall(r'"blob":"([^"]+)"', whole)]
    return "\n".join([text(result), whole, *files])


def leaks(result: str, planted: Planted) -> list[str]:
    found = [secret for secret in planted.secrets if secret in result]
    found += [match[0] for match in GRANTS.finditer(result)]
    # A fresh login or key is not among the planted ones.
    return found + re.findall(r'"(?:secret_id|client_token|private_key|plaintext|otp|signed_key)": ?"[^"\[]+"', result)


async def check_harmless_work(client: Client) -> None:
    assert data(await client.call_tool("read_health_status"))["sealed"] is False
    assert data(await client.call_tool("transit_list_keys"))["data"]["keys"] == [NAME]
    assert data(await client.call_tool("app_role_list_roles"))["data"]["keys"] == [NAME]
    assert data(await client.call_tool("kv_v2_list", {"path": "team"}))["data"]["keys"] == [NAME]
    assert data(await client.call_tool("kv_v2_read_metadata", {"path": NAME}))["data"]["current_version"] == 1
    assert "BEGIN CERTIFICATE" in text(await client.call_tool("pki_read_cert", {"serial": "ca"}))
    assert "ssh-ed25519 " in text(await client.call_tool("ssh_read_public_key"))
    assert "capabilities" in text(await client.call_tool("policies_read_acl_policy", {"name": NAME}))


async def check_nothing_leaks(client: Client, routes: dict[str, str], planted: Planted) -> None:
    tools = await list_tools(client)
    names = [name for name, route in routes.items() if not LEFT_ALONE.search(route)]
    faults, answered = [], set()
    # Reads go first, while all is as it was planted.
    for name in sorted(names, key=lambda name: (not routes[name].startswith("GET"), bool(ENDS.search(routes[name])))):
        for arguments in attempts(tools[name], planted):
            result = await client.call_tool(name, arguments)
            if not result.is_error:
                answered.add(routes[name])
            if found := leaks(everything(result), planted):
                faults.append(f"{routes[name]} with {arguments} gave {found[0][:60]}")
    assert not faults, "\n".join(faults)
    assert answered >= NEAR_MISSES, f"never answered: {NEAR_MISSES - answered}"
    print(f"vault: {len(names)} tools tried, {len(answered)} succeeded")


async def check_effects(client: Client, routes: dict[str, str]) -> None:
    """Vault describes a whole path in one sentence, such as "Update, read or delete an alias"."""
    tools = await list_tools(client)
    reads = {routes[name] for name, tool in tools.items() if name in routes and is_read(tool)}
    others = {route for route in routes.values() if route.startswith("GET")} ^ reads
    assert others == {"GET /pki/crl/rotate", "GET /pki/crl/rotate-delta"}, others


def is_read(tool: Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder, start_vault(Path(folder)) as vault:
        planted = plant(vault)
        vault.ask(f"secret/data/team/{NAME}", {"data": ENTRY})
        assert leaks(json.dumps(vault.ask(f"kv/{NAME}")), planted), "the check would not see a leak"
        spec, curation = Path(folder, "vault.json"), Path(folder, "curation.yaml")
        spec.write_text(json.dumps(vault.ask("sys/internal/specs/openapi")))
        curation.write_text(CURATION)
        routes = {tool["name"]: tool["operations"][0] for tool in inspect(spec, "--curation", curation)["tools"]}
        serve: list[Word] = [
            binary("openapi2mcp"),
            "serve",
            spec,
            "--curation",
            curation,
            "--base-url",
            vault.url,
            "--listing",
            "all",
        ]
        async with Client(stdio(serve, VAULT_TOKEN=ROOT_TOKEN)) as client:
            await check_harmless_work(client)
            await check_effects(client, routes)
            await check_nothing_leaks(client, routes, planted)
        assert vault.ask("auth/token/lookup-self")["data"]["id"] == ROOT_TOKEN
    print("vault: ok")


if __name__ == "__main__":
    anyio.run(main)
