"""Runs the official conformance suite against a generated server, in both eras.

A failure must be listed with its reason in desk/unmet-VERSION.yaml, and what is listed must still fail.
"""

from __future__ import annotations

import subprocess

from desk_support import DESK, api, build, serving
from support import node_environment, npm_programs

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
FLAGS = {"2025-11-25": ["--sessions"], "2026-07-28": []}


def passes(port: int, version: str) -> bool:
    command = [str(npm_programs(SUITE) / "conformance"), "server", "--url", f"http://127.0.0.1:{port}/mcp"]
    command += ["--suite", "all", "--spec-version", version, "--expected-failures", f"{DESK}/unmet-{version}.yaml"]
    done = subprocess.run(command, env=node_environment(), capture_output=True, text=True, check=False)
    summary = done.stdout[max(done.stdout.rfind("=== SUMMARY"), 0) :]
    print(f"{version}\n{summary}{done.stderr[-2000:]}")
    return done.returncode == 0


def main() -> None:
    server, failed = build("conformance"), []
    for version, flags in FLAGS.items():
        with api() as base_url, serving(server, base_url, *flags) as (port, _):
            failed += [] if passes(port, version) else [version]
    assert not failed, failed


if __name__ == "__main__":
    main()
