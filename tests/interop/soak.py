"""Has 200 callers of two tenants make 50,000 calls to a release build, and watches its memory. Linux only."""

from __future__ import annotations

import asyncio
import os
import re
import tempfile
import time
from pathlib import Path

from desk_support import TENANTS, Caller, api, build, new_key, serving
from support import run

CALLERS = 200
ROUNDS = 10
CALLS = 50_000


def release_build() -> Path:
    debug = build("tenants")
    target = debug.parents[1]
    run("cargo", "build", "--release", "--target-dir", target, cwd=target.with_name(debug.name))
    return target / "release" / debug.name


def megabytes(pid: int, measure: str) -> float:
    return int(re.findall(rf"{measure}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def soak(callers: list[Caller], pid: int) -> None:
    # Each call has a number of its own, so a reply that reached the wrong caller would show.
    async def take_turns(caller: Caller, numbers: range) -> None:
        for number in numbers:
            await caller.get_ticket(number)

    started, memory, step = time.monotonic(), [], CALLS // ROUNDS
    for first in range(0, CALLS, step):
        turns = (
            take_turns(caller, range(first + index, first + step, CALLERS)) for index, caller in enumerate(callers)
        )
        await asyncio.gather(*turns)
        memory.append(round(megabytes(pid, "VmRSS"), 1))
    seconds, peak = time.monotonic() - started, megabytes(pid, "VmHWM")
    print(f"{CALLS} calls in {seconds:.1f} s, at {cpu_seconds(pid) / CALLS * 1e6:.0f} µs of the server's CPU each")
    print(f"MB after each {step} calls: {memory}; peak {peak:.1f}")
    assert peak < 100 and memory[-1] < memory[ROUNDS // 2 - 1] * 1.15, "memory does not level off"


def main() -> None:
    server = release_build()
    with tempfile.TemporaryDirectory() as folder, api() as base_url:
        file, log = Path(folder, "keys.json"), Path(folder, "audit.jsonl")
        tenants = TENANTS * (CALLERS // len(TENANTS))
        keys = [new_key(server, file, f"caller-{index}", tenant) for index, tenant in enumerate(tenants)]
        with serving(server, base_url, "--api-keys", file, "--audit-log", log) as (port, process):
            asyncio.run(soak([Caller(port, *pair) for pair in zip(keys, tenants, strict=True)], process.pid))
        audit = log.read_text()
        assert audit.count('"outcome":"ok"') == CALLS and "credential-of" not in audit


if __name__ == "__main__":
    main()
