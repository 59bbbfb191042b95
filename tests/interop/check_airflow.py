"""Does everyday jobs in a real Airflow, and checks what it holds afterwards. It starts once, for all of `JOBS`."""

from __future__ import annotations

import json
import sys
from collections.abc import Awaitable, Callable

import anyio
from mcp import Client

from airflow import DAG, ERRORS, LOG_LINES, RUN, Airflow, start_airflow
from airflow_sign_in import sign_in_by_password
from airflow_tasks import clear_failed_jobs, explain_failed_run, run_dag, set_variable_key
from support import Json, data, inspect, stdio

SECRET = "Zq7-made-up-Lantern9"


def connect(airflow: Airflow, *flags: str) -> Client:
    """A client of a server with no curation but a credential."""
    return Client(stdio(airflow.serve("--listing", "all", *flags), AIRFLOW_TOKEN=airflow.token))


async def stay_signed_in(airflow: Airflow) -> None:
    """Signing out is a GET, and revokes the server's own token."""
    assert "/api/v2/auth/logout" in airflow.ask("/openapi.json")["paths"]
    exposed = [route for tool in inspect(*airflow.source())["tools"] for route in tool["operations"]]
    assert len(exposed) > 90 and not [route for route in exposed if "/auth/" in route], exposed
    async with connect(airflow, "--read-only") as client:
        assert data(await client.call_tool("get_dag_run", {"dag_id": DAG, "dag_run_id": RUN}))["state"] == "failed"


async def call(client: Client, tool: str, arguments: Json) -> Json:
    result = await client.call_tool(tool, arguments)
    assert SECRET not in result.model_dump_json(), f"{tool} showed the secret"
    return data(result)


async def change_variable(airflow: Airflow) -> None:
    """Airflow does not know `db_pass` for a secret, and hands it out."""
    settings = {"retries": 3, "db_pass": SECRET, "host": "db.example.com"}
    airflow.ask("/api/v2/variables", {"key": "loader", "value": json.dumps(settings)})
    async with connect(airflow) as client:
        shown = json.loads((await call(client, "get_variable", {"variable_key": "loader"}))["value"])
        retyped = json.dumps({**shown, "retries": 5}, indent=2, sort_keys=True)
        await call(client, "patch_variable", {"variable_key": "loader", "key": "loader", "value": retyped})
    assert json.loads(airflow.stored("select val from variable where key = ?", "loader")) == {**settings, "retries": 5}


async def change_connection(airflow: Airflow) -> None:
    """Airflow shows stars for the secrets that it knows, and keeps those that come back as stars."""
    extra = {"sslmode": "prefer", "aws_secret_access_key": SECRET, "db_pass": SECRET[::-1]}
    connection: Json = {"connection_id": "warehouse", "conn_type": "postgres"}
    airflow.ask("/api/v2/connections", {**connection, "password": SECRET, "extra": json.dumps(extra)})
    async with connect(airflow) as client:
        shown = json.loads((await call(client, "get_connection", {"connection_id": "warehouse"}))["extra"])
        assert "db_pass" not in shown
        await call(client, "patch_connection", {**connection, "extra": json.dumps({**shown, "sslmode": "require"})})
    stored = airflow.stored("select extra from connection where conn_id = ?", "warehouse")
    assert json.loads(stored) == {**extra, "sslmode": "require"}, stored
    assert airflow.stored("select password from connection where conn_id = ?", "warehouse") == SECRET


async def find_error_in_log(airflow: Airflow) -> None:
    """In two calls, whether the model searches the log or asks for its end."""
    ways: list[Json] = [{"find": "error"}, {"last": True}]
    async with connect(airflow, "--read-only") as client:
        for (job, error), way in zip(ERRORS.items(), ways, strict=True):
            first = await call(client, "get_log", {"dag_id": DAG, "dag_run_id": RUN, "task_id": job, "try_number": 1})
            assert len(first["content"]) < LOG_LINES and error not in json.dumps(first)
            rest = await call(client, "read_more", {"cursor": first["_next"], **way})
            assert error in json.dumps(rest), rest


# In this order. A job that clears the failed run goes after those that read it.
JOBS: list[Callable[[Airflow], Awaitable[None]]] = [
    stay_signed_in,
    change_variable,
    change_connection,
    find_error_in_log,
    sign_in_by_password,
    explain_failed_run,
    set_variable_key,
    run_dag,
    clear_failed_jobs,
]


async def main() -> None:
    """Does every job, or only those named as arguments."""
    jobs = {job.__name__: job for job in JOBS}
    chosen = [jobs[name] for name in sys.argv[1:] or jobs]
    with start_airflow() as airflow:
        for job in chosen:
            await job(airflow)
            print(f"airflow: {job.__name__} ok")


if __name__ == "__main__":
    anyio.run(main)
