"""Runs two replicas behind nginx with no stickiness, and stops one of them under load."""

from __future__ import annotations

import asyncio
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from desk_api import TICKETS
from desk_support import Caller, api, build, new_key, serving
from support import PATIENCE, Json, Word, free_port, listening, nginx

CALLERS = 40

# `proxy_next_upstream` keeps its default, so a POST that was sent is never sent again.
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    upstream replicas { server 127.0.0.1:%d; server 127.0.0.1:%d; keepalive 32; }
    server {
        listen 127.0.0.1:%d;
        location / {
            proxy_pass http://replicas;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_set_header Host $host;
            add_header X-Replica $upstream_addr;
        }
    }
}
"""


async def check_confirmation(caller: Caller) -> None:
    asked, first = await caller.call("close_ticket", {"id": 3})
    answers = dict.fromkeys(asked["inputRequests"], {"action": "accept", "content": {}})
    done, second = await caller.call(
        "close_ticket", {"id": 3}, inputResponses=answers, requestState=asked["requestState"]
    )
    assert done["structuredContent"]["closed"] and first["x-replica"] != second["x-replica"]
    print("A confirmation began on one replica and ended on the other.")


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


async def check(server: Path, folder: Path) -> None:
    keys, log, port = folder / "keys.json", folder / "audit.jsonl", free_port()
    key = new_key(server, keys, "clerk", "north")
    flags: list[Word] = ["--api-keys", keys, "--audit-log", log, "--state-key", "shared by both replicas"]
    with (
        api(delay=0.05) as base_url,
        serving(server, base_url, *flags) as (first, victim),
        serving(server, base_url, *flags) as (second, _),
    ):
        (folder / "nginx.conf").write_text(NGINX % (first, second, port))
        with listening(port, [nginx(), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]):
            await check_confirmation(Caller(port, key, "north"))
            await check_paging(Caller(port, key, "north"))
            calls = await check_stopping(port, key, victim)
    assert log.read_text().count('"get_ticket"') == calls, "a call ran twice, or was not audited"


if __name__ == "__main__":
    built = build("tenants")
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(asyncio.wait_for(check(built, Path(temporary)), PATIENCE))
