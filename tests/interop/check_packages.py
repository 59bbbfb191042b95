"""Builds the wheel and the npm packages, and uses them as someone with no Rust does.

Each is installed outside the checkout, and also run by `uvx` or `npx`. Nothing is asked of a registry.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import anyio
from mcp import Client

from support import (
    PATIENCE,
    ROOT,
    Word,
    binary,
    conda,
    data,
    free_port,
    listening,
    pypi,
    run,
    stdio,
    text,
    wait_for,
)

TOOLS = pypi("maturin==1.17.0", "uv==0.13.15")
NODE = conda("nodejs=24")

# maturin selects one package, which changes the features of dependencies and so would compile them all again.
CARGO_FOR_WORKSPACE = """#!/bin/sh
[ "$1" = rustc ] || exec cargo "$@"
exec cargo build --workspace --bin openapi2mcp --test e2e --message-format json
"""


@dataclass(frozen=True)
class User:
    """Someone with a home of their own, and only uv, Node and a shell on their path."""

    home: Path
    api: str

    @property
    def variables(self) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "PATH": str(self.home / "bin"),
            "SHOP_TOKEN": "shop-demo-token",
            "UV_OFFLINE": "1",
            "UV_PYTHON": os.path.realpath(sys.executable),
            "npm_config_offline": "true",
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
        }

    @property
    def shop(self) -> list[Word]:
        return [self.home / "shop/openapi.yaml", "--curation", self.home / "shop/curation.yaml"]

    @property
    def serve(self) -> list[Word]:
        return ["serve", *self.shop, "--base-url", self.api]

    def move_in(self) -> None:
        (self.home / "bin").mkdir(parents=True)
        programs = [TOOLS / "uv", TOOLS / "uvx", NODE / "node", NODE / "npm", NODE / "npx", Path("/bin/sh")]
        for program in programs:
            (self.home / "bin" / program.name).symlink_to(program)
        shutil.copytree(ROOT / "examples/shop", self.home / "shop", ignore=shutil.ignore_patterns("api", "*-mcp"))

    def run(self, *command: Word) -> str:
        return run(*command, cwd=self.home, env=self.variables, stdin=subprocess.DEVNULL, timeout=PATIENCE)

    def fail(self, *command: Word) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, env=self.variables, capture_output=True, text=True, timeout=PATIENCE)

    def empty_caches(self) -> None:
        for cache in [".cache", ".npm"]:
            shutil.rmtree(self.home / cache, ignore_errors=True)


def build(out: Path) -> tuple[Path, list[Path]]:
    """The wheel, and the npm packages."""
    assert (ROOT / "packaging/wheel/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    out.mkdir()
    cargo = out / "cargo"
    cargo.write_text(CARGO_FOR_WORKSPACE)
    cargo.chmod(0o755)
    flags = ["--profile", "dev", "--compression-method", "stored", "--out", str(out)]
    run(TOOLS / "maturin", "build", *flags, cwd=ROOT / "packaging/wheel", env={**os.environ, "CARGO": str(cargo)})
    [wheel] = out.glob("*.whl")
    run(sys.executable, ROOT / "packaging/npm/build.py", "--out", out, wheel)
    return wheel, sorted(out.glob("*.tgz"))


def check_call(user: User, server: list[Word]) -> None:
    async def call() -> None:
        with anyio.fail_after(PATIENCE):
            async with Client(stdio(server, **user.variables)) as client:
                result = await client.call_tool("get_order", {"id": "A1001"})
                assert data(result)["id"] == "A1001", text(result)
                assert "customer.notes" in data(result)["_withheld"], text(result)
                assert "notes" not in data(result)["customer"], text(result)
                # The client checks this result against the tool's output schema.
                assert data(await client.call_tool("search_orders", {}))["items"]

    anyio.run(call)


def check_installed(user: User, program: Path) -> None:
    check_call(user, [program, *user.serve])
    assert "get_order" in user.run(program, "inspect", *user.shop)
    with tempfile.TemporaryDirectory(dir=user.home) as folder:
        curation, crate = Path(folder, "curation.yaml"), Path(folder, "shop-mcp")
        user.run(program, "init", user.shop[0], "--name", "shop", "--out", curation)
        user.run(program, "generate", user.shop[0], "--curation", curation, "--out", crate)
        assert (crate / "vendor/openapi2mcp-runtime/src/lib.rs").is_file()
    assert user.fail(program, *user.serve, "call", "get_order", '{"id": "none"}').returncode == 1


def check_signals(user: User, launcher: Path) -> None:
    """A listener drains and exits with 0, so that shows that the signal reached it."""
    for number in [signal.SIGTERM, signal.SIGINT]:
        port = free_port()
        command = [launcher, *user.serve, "--http", str(port)]
        with subprocess.Popen(command, env=user.variables, stdin=subprocess.DEVNULL) as server:
            try:
                wait_for(port, server)
            finally:
                server.send_signal(number)
            assert server.wait(PATIENCE) == 0, number

    pipes = subprocess.PIPE
    with subprocess.Popen([launcher, *user.serve], env=user.variables, stdin=pipes, stdout=pipes) as process:
        assert process.stdin and process.stdout
        process.stdin.write(b"no JSON\n")
        process.stdin.flush()
        assert b"error" in process.stdout.readline()
        process.terminate()
        assert process.wait(PATIENCE) == -signal.SIGTERM


def check_lasting(user: User, runner: list[Word]) -> None:
    """What `config` prints and `skill` writes must work once the runner's cache is gone."""
    entry = json.loads(user.run(*runner, *user.serve, "config", "claude-code"))["mcpServers"]["shop"]
    command = [entry["command"], *entry["args"]]
    assert Path(entry["command"]).name == runner[0], command
    assert not any("/.cache/uv/" in word or "/.npm/" in word for word in command), command
    user.run(*runner, *user.serve, "skill", "--force")
    user.empty_caches()
    check_call(user, command)
    script = user.home / ".agents/skills/shop/scripts/shop"
    assert not any(cache in script.read_text() for cache in ["/.cache/uv/", "/.npm/"]), script.read_text()
    assert json.loads(user.run(script, "call", "get_order", '{"id": "A1001"}'))["id"] == "A1001"
    # The runner must pass on the `--` that keeps an agent's words from being flags.
    refused = user.fail(script, "call", "refund_order", '{"order_id": "A1001"}', "--confirm=host")
    assert refused.returncode == 2 and "unexpected argument" in refused.stderr, refused


def check_wheel(user: User, wheel: Path) -> None:
    user.run("uv", "tool", "install", wheel)
    check_installed(user, user.home / ".local/bin/openapi2mcp")
    user.run("uv", "tool", "uninstall", "openapi2mcp")
    check_lasting(user, ["uvx", "--from", wheel, "openapi2mcp"])


def check_npm(user: User, archives: list[Path]) -> None:
    modules = user.home / "project/node_modules"
    user.run("npm", "install", "--prefix", modules.parent, *archives)
    launcher = modules / ".bin/openapi2mcp"
    check_installed(user, launcher)
    check_signals(user, launcher)
    [platform] = modules.glob("openapi2mcp-*")
    shutil.rmtree(platform)
    missing = user.fail(launcher, "--version")
    assert missing.returncode == 2 and f"{platform.name} is not installed" in missing.stderr, missing
    check_lasting(user, ["npx", "--yes", *(f"--package={archive}" for archive in archives), "openapi2mcp"])


def main() -> None:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, listening(port, [binary("shop-api"), "--port", str(port)]):
        wheel, archives = build(Path(folder, "dist"))
        user = User(Path(folder, "home"), f"http://127.0.0.1:{port}")
        user.move_in()
        check_wheel(user, wheel)
        print(f"{wheel.name}: ok")
        check_npm(user, archives)
        print(f"{', '.join(archive.name for archive in archives)}: ok")


if __name__ == "__main__":
    main()
