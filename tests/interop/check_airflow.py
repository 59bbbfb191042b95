"""Does everyday jobs in a real Airflow, and checks what it holds afterwards. It starts once, for all of `JOBS`."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable

import anyio
from mcp import Client

from airflow import DAG, RUN, Airflow, start_airflow
from support import data, inspect, stdio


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


# In this order. A job that clears the failed run goes after those that read it.
JOBS: list[Callable[[Airflow], Awaitable[None]]] = [
    stay_signed_in,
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
