"""The API of desk/openapi.yaml: `python desk_api.py PORT [DELAY]`.

It refuses a credential that is not the tenant's, and echoes the one that it takes.
"""

from __future__ import annotations

import asyncio
import json
import sys
from contextlib import suppress
from urllib.parse import parse_qsl

TICKETS = 30
PAGE = 4
SAMPLES = {
    "text": (200, "text/plain", b"Plain words."),
    "image": (200, "image/png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
    "audio": (200, "audio/wav", b"RIFF\xff\0\0\0WAVEfmt \0"),
    "bytes": (200, "application/octet-stream", bytes(range(256))),
    "error": (500, "text/plain", b"Broken on purpose."),
}


def reply(status: int, body: object) -> tuple[int, str, bytes]:
    return status, "application/json", json.dumps(body).encode()


def answer(method: str, target: str, credential: str) -> tuple[int, str, bytes]:
    path, _, rest = target.partition("?")
    query, last = dict(parse_qsl(rest)), path.rpartition("/")[2]
    if path.startswith("/samples/"):
        return SAMPLES.get(last) or reply(200, {"id": last})
    tenant = query["tenant"]
    if credential != f"Bearer credential-of-{tenant}":
        return reply(403, {"message": "The credential is another tenant's."})
    if path == "/tickets":
        start = int(query.get("after", 0))
        end = min(start + PAGE, TICKETS)
        tickets = [{"id": number, "tenant": tenant} for number in range(start, end)]
        return reply(200, {"tickets": tickets, "next": str(end) if end < TICKETS else None})
    return reply(200, {"id": int(last), "tenant": tenant, "closed": method == "POST", "note": f"Seen by {credential}"})


async def read_message(reader: asyncio.StreamReader) -> tuple[list[str], dict[str, str], bytes]:
    """The words of the first line, the headers, and a body that has a Content-Length."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
    return first.split(" "), headers, await reader.readexactly(int(headers.get("content-length", 0)))


async def serve(port: int, delay: float) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                (method, target, _), headers, _ = await read_message(reader)
                await asyncio.sleep(delay)
                status, media_type, body = answer(method, target, headers.get("authorization", ""))
                head = f"HTTP/1.1 {status} Sample\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write(head.encode() + body)
        writer.close()

    await (await asyncio.start_server(converse, "127.0.0.1", port, backlog=1024)).serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 0))
