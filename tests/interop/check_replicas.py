"""Runs two replicas behind nginx with no stickiness and a real Valkey, and stops each under load."""

from __future__ import annotations

import asyncio
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

from desk_api import TICKETS
from desk_support import Caller, api
from replicas_support import PASSWORD, PLANTED, Issuer, Replica, Valkey, fleet, issuing, replica, serve
from support import PATIENCE, Json, Word, free_port, run

CALLERS = 40
STATE_KEY = ["--state-key", "shared by both replicas"]
# What docs/replicas.md says that the server needs.
RIGHTS = "~openapi2mcp:* +get +set +del +time +evalsha +script|load +select +info"


async def eventually(holds: Callable[[], Awaitable[bool]]) -> None:
    while not await holds():
        await asyncio.sleep(0.1)


async def agree(caller: Caller) -> tuple[Json, str]:
    """What a client adds to its second call, and the replica that asked."""
    asked, headers = await caller.call("close_ticket", {"id": 3})
    answers = dict.fromkeys(asked["inputRequests"], {"action": "accept", "content": {"confirm": True}})
    return {"inputResponses": answers, "requestState": asked["requestState"]}, headers["x-replica"]


async def check_confirmation(port: int, key: str, valkey: Valkey) -> None:
    caller = Caller(port, key, "north")

    async def is_refused(answer: Json) -> bool:
        _, _, reply = await Caller(port, key, "north").send("close_ticket", {"id": 3}, **answer)
        assert b'"closed"' not in reply, reply
        return b"used already" in reply

    async def both_refuse() -> bool:
        return await is_refused(answer) and await is_refused(answer)

    answer, asker = await agree(caller)
    valkey.ask("SAVE")
    done, headers = await caller.call("close_ticket", {"id": 3}, **answer)
    assert done["structuredContent"]["closed"] and headers["x-replica"] != asker
    assert await both_refuse()
    print("A confirmation began on one replica, ended on the other, and was then refused by both.")

    # First with the snapshot from before its use, and then with nothing.
    for tickets in ["1", "0"]:
        valkey.close()
        valkey.start()
        assert str(len(valkey.ask("KEYS", "*:ticket:*").split())) == tickets
        await eventually(both_refuse)
        (valkey.folder / "dump.rdb").unlink(missing_ok=True)
    print("It stayed refused when Valkey came back from an older snapshot, and empty.")

    answer, _ = await agree(caller)
    racing = [Caller(port, key, "north").send("close_ticket", {"id": 3}, **answer) for _ in range(CALLERS)]
    replies = [reply for _, _, reply in await asyncio.gather(*racing)]
    assert sum(b'"closed"' in reply for reply in replies) == 1
    assert sum(b"used already" in reply for reply in replies) == CALLERS - 1
    print(f"Of {CALLERS} uses at once, one was sent.")


async def check_paging(caller: Caller) -> None:
    arguments: Json = {}
    numbers, replicas = [], set()
    while True:
        result, headers = await caller.call("list_tickets", arguments)
        page = result["structuredContent"]
        numbers += [ticket["id"] for ticket in page["items"]]
        replicas.add(headers["x-replica"])
        if "_next" not in page:
            break
        arguments = {"_cursor": page["_next"]}
    assert numbers == list(range(TICKETS)) and len(replicas) == 2, (numbers, replicas)
    print(f"A list of {TICKETS} tickets came whole from both replicas.")


async def check_stopping(port: int, key: str, victim: subprocess.Popen[bytes]) -> int:
    """Gives the number of calls, all of which succeeded."""
    answered: Counter[str] = Counter()

    async def keep_calling(caller: Caller) -> None:
        calls_after_exit = 0
        while calls_after_exit < 10:
            answered[(await caller.get_ticket(answered.total()))["x-replica"].split()[-1]] += 1
            if answered.total() == 1000:
                victim.terminate()
            calls_after_exit += victim.poll() is not None

    await asyncio.gather(*(keep_calling(Caller(port, key, "north")) for _ in range(CALLERS)))
    assert victim.returncode == 0 and len(answered) == 2
    print(f"One replica stopped under {CALLERS} callers, and none of {answered.total()} calls was lost.")
    return answered.total()


async def check_outage(port: int, key: str, how: str, stop: Callable[[], None], resume: Callable[[], None]) -> int:
    """Gives the number of calls that were admitted."""
    seen: Counter[tuple[str, str, str]] = Counter()
    phase, longest = "before", 0.0

    async def keep_calling(caller: Caller) -> None:
        nonlocal longest
        while phase != "over":
            began_in, began = phase, time.monotonic()
            status, headers, reply = await caller.send("get_ticket", {"id": 1})
            if status != "200":
                assert status == "503" and b"--store" in reply and headers["retry-after"], (status, reply)
                longest = max(longest, time.monotonic() - began)
                await asyncio.sleep(0.02)
            seen[began_in if began_in == phase else "between", status, headers["x-replica"]] += 1

    async def both_answer(status: str) -> None:
        while sum(kind[:2] == (phase, status) and count >= 200 for kind, count in seen.items()) < 2:
            await asyncio.sleep(0.05)

    async with asyncio.TaskGroup() as callers:
        for _ in range(CALLERS):
            callers.create_task(keep_calling(Caller(port, key, "north")))
        await both_answer("200")
        stop()
        phase = "down"
        await both_answer("503")
        phase = "after"
        resume()
        await both_answer("200")
        phase = "over"
    assert not any(kind[:2] == ("down", "200") for kind in seen), seen
    print(f"With Valkey {how} under load every call got 503, within {longest:.1f} s, and both replicas recovered.")
    return sum(count for (_, status, _), count in seen.items() if status == "200")


async def check_callers(folder: Path, valkey: Valkey) -> None:
    keys, log = folder / "keys.json", folder / "audit.jsonl"
    rights = ["--scope", "tickets:read,tickets:write", "--claim", "tenant=north"]
    key, other = (run(*serve("tenants"), "key", name, "--api-keys", keys, *rights).strip() for name in ["a", "b"])
    with api(delay=0.05) as base_url:
        flags: list[Word] = ["--base-url", base_url, "--api-keys", keys, "--store", valkey.url]
        with fleet("tenants", *flags, *STATE_KEY, "--rate-limit", "10/h") as (port, _):
            replies = await asyncio.gather(
                *(Caller(port, key, "north").send("get_ticket", {"id": 1}) for _ in range(30))
            )
            assert Counter(status for status, _, _ in replies) == {"200": 10, "429": 20}
            assert len({headers["x-replica"] for _, headers, _ in replies}) == 2
            assert all(300 < int(headers["retry-after"]) <= 360 for status, headers, _ in replies if status == "429")
            await Caller(port, other, "north").get_ticket(1)
        for more, expected in [("--state-key=another", "429"), ("--public-url=http://localhost/mcp", "200")]:
            with replica("tenants", *flags, more, "--rate-limit", "10/h") as third:
                assert (await Caller(third.port, key, "north").send("get_ticket", {"id": 1}))[0] == expected
        print(
            "Of 30 calls at once 10 were admitted, as by one server. Another caller and another server had their own."
        )

        with fleet("tenants", *flags, *STATE_KEY, "--rate-limit", "100000/s", "--audit-log", log) as (port, replicas):
            await check_paging(Caller(port, key, "north"))
            calls = await check_outage(port, key, "killed", valkey.close, valkey.start)
            calls += await check_outage(
                port,
                key,
                "hanging",
                lambda: valkey.process.send_signal(signal.SIGSTOP),
                lambda: valkey.process.send_signal(signal.SIGCONT),
            )
            await check_confirmation(port, key, valkey)
            calls += await check_stopping(port, key, replicas[0].process)
    assert log.read_text().count('"get_ticket"') == calls, "a call ran twice, ran though refused, or was not audited"


async def read(port: int, sample: str = "plain") -> str:
    """The error of a call, or nothing."""
    _, _, reply = await Caller(port, "", "").send("get_sample", {"id": sample})
    return reply.decode() if b'"isError":true' in reply or b'"result"' not in reply else ""


async def works(port: int) -> bool:
    error = await read(port)
    assert not error or "--store" in error, error
    return not error


async def check_interrupted_renewal(issuer: Issuer, valkey: Valkey, first: Replica, second: Replica) -> None:
    issuer.accepted = None
    issuer.may_answer.clear()
    renewing = asyncio.create_task(read(first.port))
    await asyncio.to_thread(issuer.is_renewing.wait)
    valkey.close()
    issuer.may_answer.set()
    assert not await renewing
    assert "--store" in await read(second.port) and not await read(first.port)
    valkey.start()
    await eventually(lambda: works(second.port))
    assert not await read(first.port) and not issuer.reuses
    print("Valkey died during a renewal and came back empty. One replica went on, and the other got its token.")


async def check_refresh_token(valkey: Valkey) -> None:
    with issuing() as issuer:
        flags = ["--base-url", issuer.url, "--store", valkey.url]
        variables = {"DESK_SSO_TOKEN_URL": f"{issuer.url}/token", "DESK_SSO_REFRESH_TOKEN": f"{PLANTED}-refresh-0"}
        with fleet("refreshing", *flags, *STATE_KEY, **variables) as (port, replicas):
            for rotation in range(1, 11):
                issuer.accepted = None
                replies = await asyncio.gather(
                    *(Caller(port, "", "").send("get_sample", {"id": "a"}) for _ in range(20))
                )
                assert all(b'"seen"' in reply and PLANTED.encode() not in reply for _, _, reply in replies), replies
                assert len({headers["x-replica"] for _, headers, _ in replies}) == 2
                assert (issuer.renewals, issuer.reuses) == (rotation, 0)
            print("Ten rotations under 20 callers took ten requests, and no refresh token came twice.")
            dump = valkey.dump()
            assert b":refresh:" in dump and PLANTED.encode() not in dump

            with replica("refreshing", *flags, "--state-key", "another", **variables) as stranger:
                assert "--state-key" in await read(stranger.port)
            await check_interrupted_renewal(issuer, valkey, *replicas)
        issuer.accepted = None
        with replica("refreshing", *flags, *STATE_KEY, **variables) as later:
            assert not await read(later.port) and not issuer.reuses
        print(
            "A new replica with the first refresh token went on with the latest. One with another state key spent none."
        )


async def check_session(valkey: Valkey) -> None:
    with issuing() as issuer, issuing() as another:
        flags = ["--base-url", issuer.url, "--store", valkey.url, *STATE_KEY]
        with fleet("session", *flags, DESK_PASSWORD=f"{PLANTED}-password") as (port, (first, second)):
            assert not any(await asyncio.gather(*(read(port) for _ in range(20)))) and issuer.logins == 1
            name = valkey.ask("KEYS", "*:tokens:*")
            before = valkey.ask("GET", name)
            assert not await read(first.port, "new-cookie")
            await eventually(lambda: asyncio.to_thread(lambda: valkey.ask("GET", name) != before))
            assert not await read(second.port) and issuer.logins == 1
            # The second replica's session ends, and so does the next, which it has not seen.
            issuer.accepted = None
            assert not await read(first.port)
            issuer.accepted = None
            assert not await read(second.port) and issuer.logins == 3
        with replica("session", "--base-url", another.url, *flags[2:], DESK_PASSWORD=f"{PLANTED}-password") as other:
            assert (
                not await read(other.port)
                and another.logins == 1
                and len(valkey.ask("KEYS", "*:tokens:*").split()) == 2
            )
        with fleet("session", *flags, DESK_PASSWORD=f"{PLANTED}-mistake") as (port, _):
            for _ in range(4):
                assert "401" in await read(port)
            assert issuer.logins == 4
    assert PLANTED.encode() not in valkey.dump()
    print("Two replicas shared a session and its new cookie, and tried a wrong password once. Valkey holds no secret.")


def check_doctor(folder: Path) -> None:
    certificate, key, port = folder / "store.pem", folder / "store.key", free_port()
    subject = ["-subj", "/CN=store", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, *subject)
    tls: list[Word] = ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with closing(Valkey(folder, "--tls-port", str(port), *tls)) as valkey, api() as base_url:

        def says(url: str, *flags: Word) -> str:
            command = [*serve("tenants"), "--base-url", base_url, *flags, "--store", url, "doctor"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            assert PLANTED not in done.stdout + done.stderr
            return next(line for line in done.stdout.splitlines() if "the store at" in line)

        secure = f"rediss://:{PASSWORD}@127.0.0.1:{port}/2"
        assert says(secure, "--ca-file", certificate).startswith("ok")
        assert "certificate" in says(secure)
        assert "refused the user or the password" in says(valkey.url.replace(PASSWORD, f"{PLANTED}-mistake"))
        assert "wants a password" in says(f"redis://127.0.0.1:{valkey.port}")
        valkey.ask("CONFIG", "SET", "maxmemory", "1")
        assert "OOM" in says(valkey.url)
    print("doctor tells a store that works, also over TLS, from a wrong password, certificate or state.")


async def check(folder: Path) -> None:
    with closing(Valkey(folder, "--user", "mcp", "on", f">{PASSWORD}", *RIGHTS.split())) as valkey:
        valkey.url = valkey.url.replace("//", "//mcp")
        await check_callers(folder, valkey)
        await check_refresh_token(valkey)
        await check_session(valkey)


if __name__ == "__main__":
    # Neither the build nor the download counts as hanging.
    serve("tenants")
    with tempfile.TemporaryDirectory() as temporary:
        check_doctor(Path(temporary))
        asyncio.run(asyncio.wait_for(check(Path(temporary)), PATIENCE))
