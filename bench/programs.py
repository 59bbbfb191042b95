"""Installs the peers and builds this project's servers, each on first use, and gives their commands."""

import os
import resource
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from process import PORT, Command

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "openapi2mcp-bench"
WORK = ROOT / "target/bench"


def run(*command: str | Path) -> float:
    """Runs a command to its end, and gives the CPU seconds that it and its children took."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    print("$", *command, file=sys.stderr)
    before = spent()
    # A compiler cache would hide the cost of a build.
    subprocess.run(command, check=True, stdout=sys.stderr, env=os.environ | {"RUSTC_WRAPPER": ""})
    return spent() - before


def npm_package(name: str, version: str) -> Path:
    folder = CACHE / "node/node_modules" / name
    if not folder.exists():
        quiet = ["--no-audit", "--no-fund", "--no-update-notifier"]
        run("npm", "install", "--prefix", CACHE / "node", "--ignore-scripts", *quiet, f"{name}@{version}")
    return folder


def github_spec() -> Path:
    return npm_package("@octokit/openapi", "23.0.2") / "generated/api.github.com.json"


def fastmcp(spec: Path, base_url: str) -> Command:
    scripts = CACHE / "python/bin"
    if not (scripts / "fastmcp").exists():
        run(sys.executable, "-m", "venv", scripts.parent)
        run(scripts / "pip", "install", "--quiet", "--disable-pip-version-check", "fastmcp==4.2.*")
    return [scripts / "python", ROOT / "bench/fastmcp_server.py", spec, base_url]


def ivotoby(spec: Path, base_url: str) -> Command:
    script = npm_package("@ivotoby/openapi-mcp-server", "1.16") / "bin/mcp-server.js"
    return ["node", script, "--openapi-spec", spec, "--api-base-url", base_url, "--verbose", "false"]


def rmcp_openapi_install_seconds() -> float:
    """The CPU time of installing the Rust peer, which is recorded so that it is paid once."""
    record = CACHE / "cargo/cpu-seconds"
    if not record.exists():
        seconds = run(
            "cargo", "install", "rmcp-openapi-server", "--version", "^0.32", "--force", "--root", record.parent
        )
        record.write_text(str(seconds))
    return float(record.read_text())


def rmcp_openapi(spec: Path, base_url: str) -> Command:
    rmcp_openapi_install_seconds()
    return [CACHE / "cargo/bin/rmcp-openapi-server", spec, "--base-url", base_url, "--port", PORT]


def build(crate: Path, target: Path, *flags: str) -> float:
    return run("cargo", "build", "--quiet", "--manifest-path", crate / "Cargo.toml", "--target-dir", target, *flags)


@cache
def generator() -> Path:
    build(ROOT / "cli", ROOT / "target", "--release")
    return ROOT / "target/release/openapi2mcp"


def serve(spec: Path, base_url: str) -> Command:
    return [generator(), "serve", spec, "--base-url", base_url]


def generate(package: str, spec: Path, *flags: str | Path) -> Path:
    crate = WORK / package
    shutil.rmtree(crate, ignore_errors=True)
    run(generator(), "generate", spec, "--out", crate, *flags)
    return crate


@cache
def release_server(spec: Path) -> Path:
    package = "github-mcp" if spec == github_spec() else "tickets-mcp"
    build(generate(package, spec), WORK / "target", "--release")
    return WORK / "target/release" / package


def generated(spec: Path, base_url: str) -> Command:
    return [release_server(spec), "--base-url", base_url]


def plain_parser() -> Path:
    build(ROOT / "bench/parse", WORK / "target", "--release")
    return WORK / "target/release/parse"
