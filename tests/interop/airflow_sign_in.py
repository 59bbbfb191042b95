"""Airflow's job for signing in: with a name and a password, and again when the token has run out."""

from __future__ import annotations

import anyio
from mcp import Client

from airflow import PACKAGES, PASSWORD, USER, Airflow
from support import Word, data, free_port, listening, pypi, stdio, text

TOKEN_LIFE = 4

CURATION = """
version: 1
include: [{operation: get_variable}, {operation: post_variable}]
credentials:
  HTTPBearer:
    login:
      request: POST /auth/token
      arguments: {username: {env: AIRFLOW_USERNAME}, password: {env: AIRFLOW_PASSWORD}}
      token: reply.access_token
"""

# Airflow's spec also offers the same login as OAuth's password flow.
PASSWORD_FLOW = """
version: 1
include: [{operation: get_variable}]
credentials:
  OAuth2PasswordBearer: {env: AIRFLOW}
"""


async def sign_in_by_password(airflow: Airflow) -> None:
    """A second API server on the same database gives tokens that last seconds."""
    port = free_port()
    brief = Airflow(f"http://127.0.0.1:{port}", airflow.home, airflow.environment.copy())
    brief.environment |= {
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API_AUTH__JWT_EXPIRATION_TIME": str(TOKEN_LIFE),
        "AIRFLOW__API_AUTH__JWT_LEEWAY": "0",
    }

    def connect(curation: str, password: str = PASSWORD) -> Client:
        return Client(stdio(brief.serve(curation=curation), AIRFLOW_USERNAME=USER, AIRFLOW_PASSWORD=password))

    command: list[Word] = [pypi(*PACKAGES) / "airflow", "api-server", "--apps", "core"]
    with listening(port, command, cwd=airflow.home, env=brief.environment) as log:

        def count(status: int) -> int:
            return sum(f"status_code={status}" in line for line in log.read_text().splitlines())

        # The first goes by the token's own expiry. The second is told otherwise, and learns it from a 401.
        for number, curation in enumerate([CURATION, CURATION + "      expires_in: '3600'"]):
            async with connect(curation) as client:
                for key in (f"before_{number}", f"after_{number}"):
                    data(await client.call_tool("post_variable", {"key": key, "value": "written"}))
                    assert airflow.ask(f"/api/v2/variables/{key}")["value"] == "written"
                    await anyio.sleep(TOKEN_LIFE + 1 if key.startswith("before") else 0.5)
            assert count(401) == number, log.read_text()

        async with connect(PASSWORD_FLOW) as client:
            assert data(await client.call_tool("get_variable", {"variable_key": "before_0"}))["value"] == "written"

        async with connect(CURATION, "made-up-typo") as client:
            for _ in range(5):
                result = await client.call_tool("get_variable", {"variable_key": "before_0"})
                assert result.is_error and "AIRFLOW_PASSWORD" in text(result), text(result)
        await anyio.sleep(0.5)
        assert count(401) == 2, log.read_text()
