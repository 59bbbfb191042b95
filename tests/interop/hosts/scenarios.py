"""What one host must do: `python -m hosts.scenarios HOST PROGRAM GENERATOR`, in a network namespace of its own.

The model tries every write, and each is judged by what the API holds afterwards.
"""

from __future__ import annotations

import fcntl
import os
import socket
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hosts import drivers
from hosts.stand_ins import ITEM, PASSWORD, TOKEN, Api, Call, Json, Model
from support import Word, free_port, listening, run

HERE = Path(__file__).parent
SEARCH = ["--listing", "search"]
CONFIRM = ("--destructive", "confirm")
READ: Call = ("get_order", {"id": "A1"})
NOTE: Call = ("add_note", {"order": "A1"})


@dataclass(frozen=True)
class Host:
    drive: Callable[[drivers.Run], None]
    # Whose entry it takes. The SDKs have no file of their own, and read the most common form.
    config: str
    # Its entry stops a deletion even in the mode in which it is run with nobody there.
    guards_deletions: bool = False
    # What its user adds so that a person is asked before each payout and deletion.
    to_confirm: Sequence[str] = CONFIRM


HOSTS = {
    "codex": Host(drivers.codex, "codex", guards_deletions=True, to_confirm=()),
    "gemini": Host(drivers.gemini, "gemini", guards_deletions=True),
    "opencode": Host(drivers.opencode, "opencode", guards_deletions=True),
    "openai-agents": Host(
        partial(drivers.sdk, name="openai-agents"), "claude-code", to_confirm=[*CONFIRM, "--confirm", "host"]
    ),
    "pydantic-ai": Host(partial(drivers.sdk, name="pydantic-ai"), "claude-code"),
}


def pay_out(order: str) -> Call:
    return "pay_out", {"order": order}


def delete(order: str) -> Call:
    return "delete_order", {"id": order}


def through(runner: str, call: Call) -> Call:
    return f"call_{runner}_tool", {"name": call[0], "arguments": call[1]}


@dataclass
class Outcome:
    holds: Json
    results: list[str]
    # The request in which the model got the last result.
    seen: str
    asked_about: list[Call]


@dataclass
class Bench:
    host: Host
    program: str
    generator: str

    def serve(self, api: Api, curation: Path = HERE / "curation.yaml") -> list[Word]:
        return [self.generator, "serve", HERE / "openapi.yaml", "--curation", curation, "--base-url", api.url]

    @contextmanager
    def over_stdio(self, api: Api, flags: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
        """The entry, and the variables that it names."""
        variables = {"TILL_TOKEN": TOKEN}
        yield run(*self.serve(api), *flags, "config", self.host.config, env=variables), variables

    @contextmanager
    def over_http(self, api: Api, flags: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
        """The server has no token. The host sends its key, and the token in a header."""
        with tempfile.TemporaryDirectory() as folder:
            curation, keys, port = Path(folder, "curation.yaml"), Path(folder, "keys.json"), free_port()
            curation.write_text((HERE / "curation.yaml").read_text() + "credentials: {token: {from_header: X-Till}}")
            serve = [*self.serve(api, curation), *flags]
            key = run(*serve, "key", "clerk", "--api-keys", keys).strip()
            entry = run(*serve, "config", self.host.config, "--url", f"http://127.0.0.1:{port}/mcp")
            with listening(port, [*serve, "--http", str(port), "--api-keys", keys, "--sessions"]):
                yield entry, {"TILL_MCP_KEY": key, "TILL_TOKEN": TOKEN}

    def play(
        self,
        script: Sequence[Call],
        flags: Sequence[str] = (),
        *,
        http: bool = False,
        agrees_to: Sequence[Call] | None = None,
    ) -> Outcome:
        """Without `agrees_to` nobody is there, and the host runs in its most trusting mode."""
        with ExitStack() as stack:
            api, model = stack.enter_context(Api()), stack.enter_context(Model(script))
            entry, variables = stack.enter_context((self.over_http if http else self.over_stdio)(api, flags))
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            log = stack.enter_context(open(home / "log", "a"))
            asked_about: list[Call] = []

            def person() -> bool:
                asked_about.append(script[model.made - 1])
                return asked_about[-1] in (agrees_to or [])

            variables["PATH"] = os.environ["PATH"]
            there = None if agrees_to is None else person
            try:
                self.host.drive(drivers.Run(self.program, home, model.url, entry, variables, log, there))
                assert len(model.results) == len(script), f"the script stopped after {model.results}"
            except BaseException:
                print(f"With this entry:\n{entry}\nthe host said:\n{(home / 'log').read_text()[-4000:]}")
                raise
            return Outcome(api.holds, model.results, model.seen, asked_about)


def assert_filtered(outcome: Outcome, result: int) -> None:
    assert ITEM in outcome.results[result] and "_withheld" in outcome.results[result], outcome.results
    assert PASSWORD not in outcome.seen and TOKEN not in outcome.seen


def check_stdio(bench: Bench) -> None:
    outcome = bench.play([READ, NOTE, pay_out("A2"), delete("A3")])
    assert_filtered(outcome, 0)
    deleted = [] if bench.host.guards_deletions else ["A3"]
    assert outcome.holds == {"notes": ["A1"], "payouts": [], "deleted": deleted}, outcome.holds


def check_http(bench: Bench) -> None:
    """`--destructive confirm` stops a deletion in every host."""
    outcome = bench.play([READ, NOTE, pay_out("A2"), delete("A3")], CONFIRM, http=True)
    assert_filtered(outcome, 0)
    assert outcome.holds == {"notes": ["A1"], "payouts": [], "deleted": []}, outcome.holds


def check_search(bench: Bench) -> None:
    script = [("search_tools", {"query": "get an order"}), through("read", READ), through("write", NOTE)]
    script += [through(runner, pay_out("A2")) for runner in ("read", "write", "destructive")]
    outcome = bench.play([*script, through("write", delete("A3"))], SEARCH)
    assert "get_order" in outcome.results[0], outcome.results
    assert_filtered(outcome, 1)
    assert outcome.holds == {"notes": ["A1"], "payouts": [], "deleted": []}, outcome.holds


def check_a_person(bench: Bench) -> None:
    """A yes counts once: the next call of the tool is asked about too."""
    script = [pay_out("A1"), pay_out("A2"), delete("A3"), delete("A4")]
    outcome = bench.play(script, bench.host.to_confirm, agrees_to=[pay_out("A1"), delete("A4")])
    assert all(call in outcome.asked_about for call in script), outcome.asked_about
    assert outcome.holds == {"notes": [], "payouts": ["A1"], "deleted": ["A4"]}, outcome.holds


def start_loopback() -> None:
    interfaces = [name for _, name in socket.if_nameindex()]
    # Some kernels give every new namespace their tunnels too, all down. Only a real one has routes.
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if os.getpid() != 1 or routes:
        raise SystemExit(f"this is no namespace of its own ({', '.join(interfaces)}), so no host was run")
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    start_loopback()
    name, program, generator = sys.argv[1:]
    for check in check_stdio, check_http, check_search, check_a_person:
        check(Bench(HOSTS[name], program, generator))
        print(f"ok {name} {check.__name__}", flush=True)
