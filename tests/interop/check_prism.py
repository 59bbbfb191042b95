"""Prism, an independent validator, accepts the requests built from Petstore's and Stripe's specs.

Each tool is called twice with arguments made from its listed schema: the required ones, and all.
"""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import anyio
from mcp import Client

from support import (
    Json,
    Word,
    binary,
    free_port,
    list_tools,
    listening,
    node_environment,
    npm_programs,
    spec,
    stdio,
    text,
)

PRISM = "@stoplight/prism-cli@5.16.0"

CREDENTIALS = {
    "petstore": {"PETSTORE_API_KEY": "sample-key", "PETSTORE_PETSTORE_AUTH": "sample-token"},
    "stripe": {"STRIPE_BEARER_AUTH": "sample-token"},
}


def sample(schema: Json, everything: bool) -> Any:
    """A value that fits `schema`."""
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return sample(branches[0], everything)
    if "enum" in schema:
        return schema["enum"][-1]
    match schema.get("type"):
        case "object":
            required = schema.get("required", [])
            return {
                name: sample(member, everything)
                for name, member in schema.get("properties", {}).items()
                if name in required or (everything and not name.startswith("_"))
            }
        case "array":
            return [sample(schema["items"], everything)] * 2
        case "integer" | "number":
            return schema.get("minimum", 2)
        case "boolean":
            return True
    return "2026-01-31T09:30:00Z" if schema.get("format") == "date-time" else "c2FtcGxl"[: schema.get("maxLength")]


def without_replies(document: Json) -> Json:
    """With 204 as the only reply, any other status is Prism's own verdict on the request."""
    for item in document["paths"].values():
        for operation in item.values():
            if isinstance(operation, dict):
                operation["responses"] = {"204": {"description": "Accepted."}}
    drop_unused_schemas(document)
    return document


def drop_unused_schemas(document: Json) -> None:
    """Prism resolves every schema as it starts, and takes minutes over the cycles in Stripe's replies."""
    schemas = document["components"]["schemas"]
    document["components"]["schemas"] = kept = {}
    while missing := set(re.findall(r'"#/components/schemas/([^"/]+)', json.dumps(document))) - kept.keys():
        kept.update({name: schemas[name] for name in missing})


async def check(name: str) -> list[str]:
    port, faults, accepted = free_port(), [], 0
    with tempfile.TemporaryDirectory() as folder:
        document = Path(folder, "spec.json")
        document.write_text(json.dumps(without_replies(json.loads(spec(name).read_text()))))
        prism: list[Word] = [
            npm_programs(PRISM) / "prism",
            "mock",
            document,
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        serve: list[Word] = [binary("openapi2mcp"), "serve", spec(name), "--name", name, "--listing", "all"]
        server = stdio([*serve, "--base-url", f"http://127.0.0.1:{port}"], **CREDENTIALS[name])
        with listening(port, prism, env=node_environment()):
            async with Client(server) as client:
                tools = await list_tools(client)
                tools.pop("describe_tool", None)
                for tool in tools.values():
                    for everything in (False, True):
                        result = await client.call_tool(tool.name, sample(tool.input_schema, everything))
                        if result.structured_content == {"status": 204}:
                            accepted += 1
                        else:
                            faults.append(f"{tool.name} {everything}: {text(result)[:600]}")
    print(f"{name}: {accepted} of {2 * len(tools)} requests accepted")
    return faults


async def main() -> None:
    if faults := [fault for name in CREDENTIALS for fault in await check(name)]:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    anyio.run(main)
