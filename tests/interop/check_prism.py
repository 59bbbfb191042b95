"""Prism, an independent validator, accepts the requests built from Petstore's and Stripe's specs.

Each tool is called twice with arguments made from its schema: the required ones, and all.
"""

from __future__ import annotations

import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import anyio
from mcp import Client

from support import (
    Json,
    Word,
    binary,
    data,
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


def is_folded(schema: Json) -> bool:
    """Whether the schema says too little to make a valid value from."""
    needed = [schema["properties"][name] for name in schema.get("required", [])]
    needed += schema.get("anyOf", [])[:1] + ([schema["items"]] if "items" in schema else [])
    return bool(re.search(r"\((folded|one of \d+)", schema.get("description", ""))) or any(map(is_folded, needed))


def sample(schema: Json, everything: bool, is_nested: bool = True) -> Any:
    """A value that fits `schema`."""
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return sample(branches[0], everything)
    if "enum" in schema:
        return schema["enum"][-1]
    match schema.get("type"):
        case "object":
            members = {n: m for n, m in schema.get("properties", {}).items() if n[0] != "_" and not is_folded(m)}
            names = list(members) if everything else schema.get("required", [])
            # A form has no way to write an empty object.
            names = names or (list(members)[:1] if is_nested else [])
            return {name: sample(schema["properties"][name], everything) for name in names}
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
    kept: Json = {}
    document["components"]["schemas"] = kept
    while missing := set(re.findall(r'"#/components/schemas/([^"/]+)', json.dumps(document))) - kept.keys():
        kept.update({name: schemas[name] for name in missing})


def prisms_own_fault(failure: Json, arguments: Json) -> str | None:
    """Prism has faults of its own with `deepObject`, and a refusal that is only these says nothing."""
    body = failure.get("body", {})
    if "Cannot deserialize JSON object array" in body.get("detail", ""):
        return "it cannot read items[0][key]"

    def is_misread(complaint: Json) -> bool:
        value: Any = arguments
        for step in complaint.get("location", [])[1:]:
            value = value.get(step) if isinstance(value, dict) else value
        missing = re.search(r"required property '(.+)'", complaint["message"])
        return bool(missing and (value is None or isinstance(value.get(missing[1]), list)))

    complaints = body.get("validation", [])
    return "it invents objects and drops nested lists" if complaints and all(map(is_misread, complaints)) else None


async def check(name: str) -> list[str]:
    port, faults, accepted = free_port(), [], 0
    unjudged: Counter[str] = Counter()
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
                is_folding = tools.pop("describe_tool", None) is not None
                for tool in tools.values():
                    schema = tool.input_schema
                    if is_folding:
                        schema = data(await client.call_tool("describe_tool", {"name": tool.name}))["input_schema"]
                    for everything in (False, True):
                        arguments = sample(schema, everything, is_nested=False)
                        result = await client.call_tool(tool.name, arguments)
                        if result.structured_content == {"status": 204}:
                            accepted += 1
                        elif excuse := prisms_own_fault(result.structured_content, arguments):
                            unjudged[excuse] += 1
                        else:
                            faults.append(f"{tool.name} {everything}: {text(result)[:900]}")
    print(f"{name}: {accepted} of {2 * len(tools)} requests accepted")
    for excuse, count in unjudged.items():
        print(f"  {count} not judged by Prism, since {excuse}")
    return faults


async def main() -> None:
    if faults := [fault for name in CREDENTIALS for fault in await check(name)]:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    anyio.run(main)
