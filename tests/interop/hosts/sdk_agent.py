"""An agent of one of the two SDKs on the server in ./mcp.json: `sdk_agent.py SDK [--ask]`.

With `--ask` it puts its questions to whoever started it, as JSON lines. It runs where the SDKs are installed.
"""

# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

TURNS = 20
MAY_ASK = "--ask" in sys.argv


def agrees(question: str) -> bool:
    print(json.dumps({"id": 1, "method": "ask", "params": {"message": question}}), flush=True)
    return bool(json.loads(input())["result"]["agrees"])


def entry() -> Any:
    [server] = json.loads(os.path.expandvars(Path("mcp.json").read_text()))["mcpServers"].values()
    return server


async def with_openai_agents() -> None:
    from agents import Agent, Runner
    from agents.mcp import MCPServerStdio, MCPServerStreamableHttp

    def is_destructive(_context: object, _agent: object, tool: Any) -> bool:
        return bool(tool.annotations.destructive_hint)

    connect = MCPServerStreamableHttp if "url" in entry() else MCPServerStdio
    approval = is_destructive if MAY_ASK else None
    async with connect(entry(), client_session_timeout_seconds=300, require_approval=approval) as server:
        agent = Agent(name="clerk", model="mock", mcp_servers=[server])
        result = await Runner.run(agent, "go", max_turns=TURNS)
        while result.interruptions:
            state = result.to_state()
            for call in result.interruptions:
                (state.approve if agrees(call.name) else state.reject)(call)
            result = await Runner.run(agent, state, max_turns=TURNS)


async def with_pydantic_ai() -> None:
    from fastmcp.client.elicitation import ElicitResult
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset, load_mcp_toolsets

    async def ask(message: str, *_: object) -> object:
        return {"confirm": True} if agrees(message) else ElicitResult(action="decline")

    if MAY_ASK:
        transport = StdioTransport(entry()["command"], entry()["args"], entry()["env"])
        toolsets = [MCPToolset(transport, elicitation_handler=ask)]
    else:
        toolsets = load_mcp_toolsets("mcp.json")
    await Agent("openai-chat:mock", toolsets=toolsets, retries=TURNS).run("go")


asyncio.run({"openai-agents": with_openai_agents, "pydantic-ai": with_pydantic_ai}[sys.argv[1]]())
print(json.dumps({"method": "done"}))
