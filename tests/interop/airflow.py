"""A real Airflow on loopback, with one DAG of ours and a failed run of it."""

from __future__ import annotations

import json
import os
import signal
import sqlite3
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import PATIENCE, Json, Word, binary, free_port, listening, pypi, run

PACKAGES = ("apache-airflow-core==3.3.2", "apache-airflow-task-sdk==1.3.2", "apache-airflow-providers-standard==1.20.1")

USER, PASSWORD = "bot", "made-up-password-7"

DAG, RUN = "nightly", "first"
# The run's jobs that fail, each with the error at the end of its log. The job `extract` succeeds.
ERRORS = {"load_orders": "column ship_date is missing", "load_refunds": "the ledger is locked"}
LOG_LINES = 1500

DAG_FILE = f"""
import logging

from airflow.sdk import DAG, task

@task
def extract():
    print("extracted")

@task
def load(error):
    for number in range({LOG_LINES}):
        logging.getLogger("airflow.task").info("row %d of the batch was checked against the catalogue", number)
    raise ValueError(error)

with DAG("{DAG}", schedule=None, is_paused_upon_creation=False):
    extract() >> [load.override(task_id=name)(error) for name, error in {ERRORS}.items()]
"""

# All that a new user has to write.
CURATION = """
version: 1
include: all
credentials:
  HTTPBearer: {env: AIRFLOW_TOKEN}
"""


@dataclass
class Airflow:
    url: str
    home: Path
    environment: dict[str, str]
    token: str = ""

    @property
    def spec(self) -> Path:
        return self.home / "openapi.json"

    def ask(self, path: str, body: Json | None = None, method: str | None = None) -> Any:
        """Asks Airflow directly, to see what is really there."""
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        content = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(urllib.request.Request(self.url + path, content, headers, method=method)) as reply:
            return json.loads(reply.read() or "{}")

    def stored(self, query: str, *values: str) -> Any:
        """One value from Airflow's database. Its API masks secrets, and so cannot show that they are still there."""
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            return database.execute(query, values).fetchone()[0]

    def source(self, curation: str = CURATION) -> list[Word]:
        """The arguments that name Airflow's own spec and a curation with this text."""
        with tempfile.NamedTemporaryFile("w", dir=self.home, suffix=".yaml", delete=False) as file:
            file.write(curation)
        return [self.spec, "--curation", file.name]

    def serve(self, *flags: str, curation: str = CURATION) -> list[Word]:
        """The command of an MCP server for this Airflow. The default curation reads `AIRFLOW_TOKEN`."""
        return [binary("openapi2mcp"), "serve", *self.source(curation), "--base-url", self.url, *flags]

    def finish_run(self, name: str) -> str:
        """Waits for a run's end, and gives its state. The scheduler is never idle, so it runs only meanwhile."""
        with tempfile.TemporaryFile("w+") as log:
            command: list[Word] = [pypi(*PACKAGES) / "airflow", "scheduler", "--skip-serve-logs"]
            options: dict[str, Any] = {"cwd": self.home, "env": self.environment, "stdout": log, "stderr": log}
            scheduler = subprocess.Popen(command, start_new_session=True, **options)
            try:
                deadline = time.monotonic() + PATIENCE
                while scheduler.poll() is None and time.monotonic() < deadline:
                    state = str(self.ask(f"/api/v2/dags/{DAG}/dagRuns/{name}")["state"])
                    if state in ("success", "failed"):
                        return state
                    time.sleep(0.5)
                log.seek(0)
                raise SystemExit(f"the run {name} never ended. The scheduler said:\n{log.read()[-3000:]}")
            finally:
                # Its workers are in its process group.
                with suppress(ProcessLookupError):
                    os.killpg(scheduler.pid, signal.SIGKILL)
                scheduler.wait()


def settings(home: Path, port: int) -> dict[str, str]:
    return {
        "HOME": str(home),
        "PATH": f"{pypi(*PACKAGES)}{os.pathsep}{os.defpath}",
        "DO_NOT_TRACK": "1",
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__API__HOST": "127.0.0.1",
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": f"http://127.0.0.1:{port}",
        "AIRFLOW__API_AUTH__JWT_SECRET": "made-up-signing-key-" * 4,
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
        # With no key, values are stored as they are, and `stored` can read them.
        "AIRFLOW__CORE__FERNET_KEY": "",
        "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__PARALLELISM": "1",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
    }


@contextmanager
def start_airflow() -> Iterator[Airflow]:
    program = pypi(*PACKAGES) / "airflow"
    with tempfile.TemporaryDirectory() as folder:
        home, port = Path(folder), free_port()
        airflow = Airflow(f"http://127.0.0.1:{port}", home, settings(home, port))
        (home / "dags").mkdir()
        (home / "dags/nightly.py").write_text(DAG_FILE)
        (home / "simple_auth_manager_passwords.json.generated").write_text(json.dumps({USER: PASSWORD}))
        options: dict[str, Any] = {"cwd": home, "env": airflow.environment}
        run(program, "db", "migrate", **options)
        run(program, "dags", "reserialize", **options)
        with listening(port, [program, "api-server"], **options):
            airflow.token = airflow.ask("/auth/token", {"username": USER, "password": PASSWORD})["access_token"]
            airflow.spec.write_text(json.dumps(airflow.ask("/openapi.json")))
            airflow.ask(f"/api/v2/dags/{DAG}/dagRuns", {"dag_run_id": RUN, "logical_date": None})
            assert airflow.finish_run(RUN) == "failed"
            yield airflow
