#!/usr/bin/env python3
"""Measures openapi2mcp beside its peers, and prints a table of ratios: `bench/run.py [ROW...]`.

Times are the CPU time of the server or the compiler. The exit status is 1 if a ratio is over its limit.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import programs
import workload
from process import PORT, Command, Process, connect, start
from programs import ROOT, WORK
from workload import compact

MB = 1_000_000
ROUNDS = 10
CALLS = 200
# A listing sends no request.
UNUSED_URL = "http://127.0.0.1:9"
STDIO_PEERS = {"FastMCP": programs.fastmcp, "ivotoby": programs.ivotoby}
RUST_PEER = "rmcp-openapi-server"


@dataclass(frozen=True)
class Cost:
    cpu: float
    memory: float


Round = Callable[[], Cost]
# Gives the command that serves a spec, for an API at a URL.
Server = Callable[[Path, str], Command]


@dataclass(frozen=True)
class Ratio:
    what: str
    ours: float
    # The smallest of these is the one to beat.
    others: dict[str, float]
    limit: float
    show: Callable[[float], str]

    def value(self) -> float:
        return self.ours / min(self.others.values())

    def is_met(self) -> bool:
        return self.value() <= self.limit

    def __str__(self) -> str:
        others = ", ".join(f"{name} {self.show(figure)}" for name, figure in self.others.items())
        cells = [self.what, self.show(self.ours), others, f"{self.value():.3g}", f"{self.limit:g}"]
        return f"| {' | '.join(cells)} | {'yes' if self.is_met() else 'no'} |"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.4g} {unit}" if seconds >= 1000 else f"{seconds * scale:.3g} {unit}"


def size(count: float) -> str:
    return f"{count / MB:.3g} MB" if count >= MB else f"{count:,.0f} bytes"


def saved(name: str, content: bytes) -> Path:
    WORK.mkdir(parents=True, exist_ok=True)
    (WORK / name).write_bytes(content)
    return WORK / name


def ticket_spec(resources: int) -> Path:
    return saved(f"tickets-{resources}.json", compact(workload.spec(resources)))


def listed(server: Command) -> tuple[Cost, int]:
    """The cost from a server's start to the end of its listing, and the listing's bytes."""
    with connect(server) as client:
        tools = client.tools()
        return Cost(client.process.cpu(), client.process.peak_memory()), len(compact(tools))


def take_turns(rounds: Mapping[str, Round]) -> list[dict[str, Cost]]:
    """Runs the rounds in turn, so that a slow spell of the machine falls on all."""
    return [{name: run() for name, run in rounds.items()} for _ in range(ROUNDS)]


def cheapest(rounds: Mapping[str, Round]) -> dict[str, Cost]:
    """Whatever else the machine does only adds to a round's cost, so the cheapest counts."""
    turns = take_turns(rounds)
    return {name: min((costs[name] for costs in turns), key=lambda cost: cost.cpu) for name in rounds}


def listing_costs(servers: dict[str, Command]) -> dict[str, Cost]:
    def cost(server: Command) -> Cost:
        return listed(server)[0]

    return cheapest({name: partial(cost, server) for name, server in servers.items()})


def repeated(process: Process, work: Callable[[], object], times: int) -> Cost:
    before = process.cpu()
    for _ in range(times):
        work()
    return Cost((process.cpu() - before) / times, process.peak_memory())


@contextmanager
def calling(server: Server, reply: bytes, times: int, *, is_ours: bool = False) -> Iterator[Round]:
    """Starts a server, checks one result, and yields a round of so many calls."""
    # The smallest spec is the peers' best case: one copies every tool for each request.
    with workload.upstream(reply) as url, connect(server(ticket_spec(1), url)) as client:
        # One peer shortens names, so the tool is found by its arguments.
        tool = next(
            tool["name"]
            for tool in client.tools()
            if workload.ARGUMENTS.keys() <= tool["inputSchema"]["properties"].keys()
        )
        text = client.call(tool, workload.ARGUMENTS)
        if "T1001" not in text or (is_ours and f'"{workload.SECRET_FIELD}":' in text):
            raise RuntimeError(f"{tool} gave a wrong result: {text[:500]}")
        yield partial(repeated, client.process, lambda: client.call(tool, workload.ARGUMENTS), times)


def call_ratios(what: str, flags: Command, peers: Mapping[str, Server], limit: float) -> Iterator[Ratio]:
    """The mean cost of early calls and of later ones, since a just-in-time compiler makes them differ."""
    ours: dict[str, Server] = {
        "`serve`": lambda spec, url: [*programs.serve(spec, url), *flags],
        "a generated server": lambda spec, url: [*programs.generated(spec, url), *flags],
    }
    reply = compact(workload.ticket(1001))
    with ExitStack() as running:
        rounds = {
            name: running.enter_context(calling(server, reply, CALLS, is_ours=name in ours))
            for name, server in {**peers, **ours}.items()
        }
        early, _, late = (take_turns(rounds) for _ in range(3))
    for when, turns in [(f"the first {ROUNDS * CALLS:,}", early), (f"after {2 * ROUNDS * CALLS:,}", late)]:
        cpu = {name: fmean(costs[name].cpu for costs in turns) for name in rounds}
        others = {name: cpu[name] for name in peers}
        for name in ours:
            yield Ratio(f"{what} to {name}, {when}", cpu[name], others, limit, duration)


def listing_all(command: Command) -> Command:
    return [*command, "--listing", "all"]


def row_listing() -> Iterator[Ratio]:
    server = programs.serve(programs.github_spec(), UNUSED_URL)
    yield Ratio("GitHub's listing, by default", listed(server)[1], {"budget": 4000}, 1, size)
    yield Ratio("GitHub's listing, `--listing all`", listed(listing_all(server))[1], {"budget": 1.25 * MB}, 1, size)


def row_start() -> Iterator[Ratio]:
    spec = programs.github_spec()
    servers = {
        name: peer(spec, UNUSED_URL) for name, peer in (STDIO_PEERS | {RUST_PEER: programs.rmcp_openapi}).items()
    }
    servers["generated"] = listing_all(programs.generated(spec, UNUSED_URL))
    servers["serve"] = listing_all(programs.serve(spec, UNUSED_URL))
    costs = listing_costs(servers)
    generated, served = costs.pop("generated"), costs.pop("serve")
    cpu = {name: cost.cpu for name, cost in costs.items()}
    memory = {name: cost.memory for name, cost in costs.items()}
    what = "Generated GitHub server, start to a full listing"
    yield Ratio(f"{what}: CPU", generated.cpu, cpu, 0.05, duration)
    yield Ratio(f"{what}: memory", generated.memory, memory, 0.25, size)
    yield Ratio("`serve` on GitHub's spec, start to a full listing", served.cpu, cpu, 0.5, duration)


def row_stdio() -> Iterator[Ratio]:
    yield from call_ratios("A call over stdio", [], STDIO_PEERS, 0.25)


def row_http() -> Iterator[Ratio]:
    modes: dict[str, Server] = {
        RUST_PEER: programs.rmcp_openapi,
        "with `--stateful`": lambda spec, url: [*programs.rmcp_openapi(spec, url), "--stateful"],
    }
    yield from call_ratios("A call over HTTP", ["--http", PORT], modes, 0.8)


def row_filter() -> Iterator[Ratio]:
    reply = workload.tickets(5 * MB)
    with (
        start([programs.plain_parser(), saved("reply.json", reply)]) as parser,
        calling(programs.generated, reply, 2, is_ours=True) as call,
    ):

        def parse() -> None:
            parser.write_line(b"")
            parser.read_line()

        ours, plain = cheapest({"call": call, "parse": partial(repeated, parser, parse, 2)}).values()
    yield Ratio("A whole call with a 5 MB reply", ours.cpu, {"`serde_json` parse": plain.cpu}, 1, duration)


def row_scale() -> Iterator[Ratio]:
    servers = {str(count): listing_all(programs.serve(ticket_spec(count), UNUSED_URL)) for count in (250, 2500)}
    specs = listing_costs(servers).values()
    with (
        calling(programs.generated, workload.tickets(2 * MB), 1, is_ours=True) as short,
        calling(programs.generated, workload.tickets(20 * MB), 1, is_ours=True) as long,
    ):
        replies = cheapest({"short": short, "long": long}).values()
    for what, base, (small, large) in [("spec", "500 operations", specs), ("reply", "2 MB", replies)]:
        yield Ratio(f"Ten times the {what}: CPU", large.cpu, {base: small.cpu}, 12, duration)
        yield Ratio(f"Ten times the {what}: memory", large.memory, {base: small.memory}, 12, size)


def row_build() -> Iterator[Ratio]:
    shop = ROOT / "examples/shop"
    crate = programs.generate("shop-mcp", shop / "openapi.yaml", "--curation", shop / "curation.yaml")
    shutil.rmtree(WORK / "target/debug", ignore_errors=True)
    ours = programs.build(crate, WORK / "target")
    peer = {f"`cargo install {RUST_PEER}`": programs.rmcp_openapi_install_seconds()}
    yield Ratio("A cold `cargo build` of the shop server", ours, peer, 0.3, duration)


def row_rebuild() -> Iterator[Ratio]:
    crate, target = programs.generate("github-mcp", programs.github_spec()), WORK / "target"
    programs.build(crate, target)
    # Cleaning also drops the incremental cache, so this is the cost of a change to every tool.
    programs.run("cargo", "clean", "--manifest-path", crate / "Cargo.toml", "--target-dir", target, "-p", crate.name)
    ours = programs.build(crate, target)
    yield Ratio("Recompiling the GitHub crate alone, debug", ours, {"budget": 15}, 1, duration)


ROWS = {
    "listing": row_listing,
    "start": row_start,
    "stdio": row_stdio,
    "http": row_http,
    "filter": row_filter,
    "scale": row_scale,
    "build": row_build,
    "rebuild": row_rebuild,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    names = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row `{unknown[0]}`; choose from {', '.join(ROWS)}")
    ratios = []
    for name in names:
        for ratio in ROWS[name]():
            print(ratio, file=sys.stderr)
            ratios.append(ratio)
    print("| What | openapi2mcp | Against | Ratio | At most | Met |", "|---" * 6 + "|", *ratios, sep="\n")
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}")
    return 0 if all(ratio.is_met() for ratio in ratios) else 1


if __name__ == "__main__":
    sys.exit(main())
