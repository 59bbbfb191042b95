"""FastMCP as a stdio server for a spec: `fastmcp_server.py SPEC BASE_URL`. It runs in the peer's own environment."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def drop_output_schema(_route: Any, tool: Any) -> None:
    """Output schemas make FastMCP's listing and its calls several times dearer, so it is measured without them."""
    tool.output_schema = None


# Imported by name, since the type checker runs where the peer is not installed.
server = import_module("fastmcp").FastMCP.from_openapi(
    json.loads(Path(sys.argv[1]).read_bytes()),
    client=import_module("httpx2").AsyncClient(base_url=sys.argv[2]),
    mcp_component_fn=drop_output_schema,
    validate_output=False,
)
server.run(show_banner=False)
