"""Runs five real MCP hosts on the entries that `config` prints, with a scripted model: `check_hosts.py [HOST]...`.

Each runs only in a network namespace that has nothing but loopback. `hosts/scenarios.py` says what it must do there.
"""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import PATIENCE, binary, conda, npm_programs, pypi

CODEX = "@openai/codex@0.177.3"
GEMINI = "@google/gemini-cli@0.72.0"
# The program itself. The package `opencode-ai` would choose and start it in an install script.
OPENCODE = f"opencode-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}@1.19.5"
SDKS = ("openai-agents==0.28.0", "pydantic-ai-slim[mcp,openai]==2.82.0")

INSTALL: dict[str, Callable[[], Path]] = {
    "opencode": lambda: npm_programs(OPENCODE).parent / OPENCODE.partition("@")[0] / "bin/opencode",
    "gemini": lambda: npm_programs(GEMINI) / "gemini",
    "codex": lambda: npm_programs(CODEX) / "codex",
    "openai-agents": lambda: pypi(*SDKS) / "python",
    "pydantic-ai": lambda: pypi(*SDKS) / "python",
}


def namespace() -> list[str]:
    """A command that runs the rest in new namespaces. The one for processes ends whatever a host leaves behind."""
    unshare = shutil.which("unshare")
    if not unshare:
        raise SystemExit("No host was run: this check needs `unshare`, from util-linux, to keep them off the network.")
    command = [unshare, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        command.append("--map-root-user")
    trial = subprocess.run([*command, "true"], capture_output=True, text=True, check=False)
    if trial.returncode:
        raise SystemExit(f"No host was run, since no network namespace can be made here: {trial.stderr.strip()}")
    return command


def main(names: list[str]) -> None:
    if unknown := set(names) - set(INSTALL):
        raise SystemExit(f"no such host: {', '.join(unknown)}; there are {', '.join(INSTALL)}")
    isolated, generator = namespace(), binary("openapi2mcp")
    variables = {"PATH": f"{conda('nodejs=24')}:/usr/bin:/bin"}

    def passes(name: str, program: Path) -> bool:
        command = [*isolated, sys.executable, "-m", "hosts.scenarios", name, str(program), str(generator)]
        done = subprocess.run(command, cwd=Path(__file__).parent, env=variables, timeout=4 * PATIENCE, check=False)
        return done.returncode == 0

    # The next host is installed while two run.
    with ThreadPoolExecutor(2) as pool:
        runs = {name: pool.submit(passes, name, INSTALL[name]()) for name in names}
    if failed := [name for name, run in runs.items() if not run.result()]:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or list(INSTALL))
