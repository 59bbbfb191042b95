"""The tools of `examples/airflow`, as jobs of `check_airflow.py`."""

from __future__ import annotations

import json
from pathlib import Path

import anyio
from mcp import Client
from mcp.types import ElicitRequestParams, ElicitResult

from airflow import DAG, ERRORS, PASSWORD, RUN, USER, Airflow
from support import Json, data, stdio, text

EXAMPLE = Path(__file__).parents[2] / "examples/airflow/curation.yaml"
SECRET = "Vn4-made-up-Harbour2"
THE_RUN: Json = {"dag": DAG, "run": RUN}


class Person:
    def __init__(self, agrees: bool) -> None:
        self.agrees = agrees
        self.questions: list[str] = []

    async def __call__(self, context: object, params: ElicitRequestParams) -> ElicitResult:
        self.questions.append(params.message)
        return (
            ElicitResult(action="accept", content={"confirm": True}) if self.agrees else ElicitResult(action="decline")
        )


def connect(airflow: Airflow, person: Person | None = None) -> Client:
    command = airflow.serve(curation=EXAMPLE.read_text())
    return Client(stdio(command, AIRFLOW_USERNAME=USER, AIRFLOW_PASSWORD=PASSWORD), elicitation_callback=person)


def job_states(airflow: Airflow) -> dict[str, str | None]:
    jobs = airflow.ask(f"/api/v2/dags/{DAG}/dagRuns/{RUN}/taskInstances")["task_instances"]
    return {job["task_id"]: job["state"] for job in jobs}


async def explain_failed_run(airflow: Airflow) -> None:
    """One call gives the error of every failed job, out of logs that are each larger than a result."""
    async with connect(airflow) as client:
        assert [dag["dag_id"] for dag in data(await client.call_tool("list_dags", {}))["result"]] == [DAG]
        runs = data(await client.call_tool("recent_runs", {"dag": DAG}))["dag_runs"]
        assert (RUN, "failed") in [(run["dag_run_id"], run["state"]) for run in runs], runs
        result = await client.call_tool("explain_failed_run", THE_RUN)
    expected = [f"{job}, try 1: ValueError: {error}" for job, error in ERRORS.items()]
    assert sorted(data(result)["reasons"].strip().splitlines()) == expected, text(result)
    assert len(text(result)) < 500, text(result)


async def set_variable_key(airflow: Airflow) -> None:
    """A secret that only we withhold is kept. With one that Airflow hides, the change is refused."""
    kept, hidden = {"retries": 3, "db_pass": SECRET}, {"retries": 3, "password": SECRET}
    airflow.ask("/api/v2/variables", {"key": "export", "value": json.dumps(kept), "description": "Nightly."})
    airflow.ask("/api/v2/variables", {"key": "mail", "value": json.dumps(hidden)})
    async with connect(airflow) as client:
        changed = await client.call_tool("set_variable_key", {"variable": "export", "key": "retries", "value": 5})
        refused = await client.call_tool("set_variable_key", {"variable": "mail", "key": "retries", "value": 5})
    assert data(changed) == {"changed": "retries"}
    assert refused.is_error and "would lose" in text(refused) and SECRET not in text(refused), text(refused)
    query = "select val from variable where key = ?"
    assert json.loads(airflow.stored(query, "export")) == {**kept, "retries": 5}
    assert json.loads(airflow.stored(query, "mail")) == hidden
    assert airflow.stored("select description from variable where key = ?", "export") == "Nightly."


async def run_dag(airflow: Airflow) -> None:
    async def schedule() -> None:
        while len(runs := airflow.ask(f"/api/v2/dags/{DAG}/dagRuns")["dag_runs"]) < 2:
            await anyio.sleep(0.2)
        [name] = [run["dag_run_id"] for run in runs if run["dag_run_id"] != RUN]
        await anyio.to_thread.run_sync(airflow.finish_run, name)

    async with connect(airflow) as client, anyio.create_task_group() as group:
        group.start_soon(schedule)
        result = data(await client.call_tool("run_dag", {"dag": DAG, "conf": {"day": "Monday"}}))
    run = airflow.ask(f"/api/v2/dags/{DAG}/dagRuns/{result['dag_run_id']}")
    assert (result["state"], run["state"], run["conf"]) == ("failed", "failed", {"day": "Monday"}), result
    assert airflow.ask(f"/api/v2/dags/{DAG}/dagRuns")["total_entries"] == 2


async def clear_failed_jobs(airflow: Airflow) -> None:
    for agrees, state in [(False, "failed"), (True, None)]:
        person = Person(agrees)
        async with connect(airflow, person) as client:
            result = await client.call_tool("clear_failed_jobs", THE_RUN)
        assert person.questions == [f"Clear these jobs of {DAG}, run {RUN}: {', '.join(ERRORS)}?"], text(result)
        assert job_states(airflow) == {"extract": "success", **dict.fromkeys(ERRORS, state)}, text(result)
    assert data(result) == {"cleared": list(ERRORS)}
