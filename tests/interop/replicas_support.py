"""What check_replicas.py runs: a Valkey, replicas behind nginx, and an API that hands out tokens."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from desk_support import DESK
from support import Word, binary, conda, free_port, listening, nginx, run, wait_for

# Every secret starts with this.
PLANTED = "planted"
PASSWORD = f"{PLANTED}-store-password"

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
            add_header X-Replica $upstream_addr always;
        }
    }
}
"""


class Valkey:
    """It saves nothing unless it is told to."""

    def __init__(self, folder: Path, *flags: Word) -> None:
        self.folder, self.flags, self.port = folder, flags, free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}"
        self.programs = conda("valkey-server=9.1")
        self.start()

    def start(self) -> None:
        place: list[Word] = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.folder]
        rest = ["--requirepass", PASSWORD, "--save", "", "--rdbcompression", "no"]
        command = [self.programs / "valkey-server", *place, *rest, *self.flags]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(self.port, self.process)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, *words: str) -> str:
        cli = self.programs / "valkey-cli"
        return run(cli, "-h", "127.0.0.1", "-p", str(self.port), "--no-auth-warning", "-a", PASSWORD, *words).strip()

    def dump(self) -> bytes:
        """All that it holds, with no compression."""
        self.ask("SAVE")
        file = self.folder / "dump.rdb"
        contents = file.read_bytes()
        file.unlink()
        return contents


def serve(curation: str) -> list[Word]:
    return [binary("openapi2mcp"), "serve", DESK / "openapi.yaml", "--curation", DESK / f"{curation}.yaml"]


@dataclass
class Replica:
    port: int
    process: subprocess.Popen[bytes]


@contextmanager
def replica(curation: str, *flags: Word, **variables: str) -> Iterator[Replica]:
    port = free_port()
    command = [*serve(curation), "--http", str(port), *flags]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, stderr=log, env={**os.environ, **variables}) as process:
            try:
                wait_for(port, process)
                yield Replica(port, process)
            except BaseException:
                log.seek(0)
                print(f"A replica said:\n{log.read()[-3000:].decode()}")
                raise
            finally:
                process.kill()
        log.seek(0)
        assert PLANTED.encode() not in log.read(), "a replica logged a secret"


@contextmanager
def fleet(curation: str, *flags: Word, **variables: str) -> Iterator[tuple[int, list[Replica]]]:
    """Two replicas, and the port of an nginx that takes them in turn."""
    with ExitStack() as stack:
        replicas = [stack.enter_context(replica(curation, *flags, **variables)) for _ in range(2)]
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        (folder / "nginx.conf").write_text(NGINX % (replicas[0].port, replicas[1].port, port))
        stack.enter_context(listening(port, [nginx(), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]))
        yield port, replicas


@dataclass
class Issuer:
    """An API with its own issuer and login. Each sign-in ends the token or session before it, and a
    refresh token that comes twice ends them for good, as RFC 9700 advises."""

    url: str = ""
    renewals: int = 0
    reuses: int = 0
    logins: int = 0
    # The one `Authorization` or `Cookie` that it takes.
    accepted: str | None = None
    # Set while a renewal is answered, which then waits for `may_answer`.
    is_renewing: threading.Event = field(default_factory=threading.Event)
    may_answer: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def renew(self, form: dict[str, str]) -> tuple[int, object]:
        with self.lock:
            self.reuses += form["refresh_token"] != f"{PLANTED}-refresh-{self.renewals}"
            if self.reuses:
                self.accepted = None
                return 400, {"error": "invalid_grant"}
            self.renewals += 1
            access, refresh = (f"{PLANTED}-{kind}-{self.renewals}" for kind in ["access", "refresh"])
            self.accepted = f"Bearer {access}"
        self.is_renewing.set()
        self.may_answer.wait()
        # Long enough for another replica to try the same.
        time.sleep(0.1)
        self.is_renewing.clear()
        return 200, {"access_token": access, "refresh_token": refresh, "expires_in": 3600}

    def answer(self, path: str, shown: str | None, body: str) -> tuple[int, object, str | None]:
        """The status, the body, and a cookie to set."""
        if path == "/token":
            return *self.renew(dict(parse_qsl(body))), None
        if path == "/login":
            self.logins += 1
            if json.loads(body)["password"] != f"{PLANTED}-password":
                return 401, {}, None
            self.accepted = f"session={PLANTED}-session-{self.logins}"
            return 200, {}, self.accepted
        if shown is None or shown != self.accepted:
            return 401, {}, None
        if path == "/samples/new-cookie":
            self.accepted = f"{shown}-next"
            return 200, {}, self.accepted
        return 200, {"seen": shown, "next": f"{PLANTED}-refresh-{self.renewals}" if self.renewals else None}, None


@contextmanager
def issuing() -> Iterator[Issuer]:
    issuer = Issuer()
    issuer.may_answer.set()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
            status, reply, cookie = issuer.answer(
                self.path, self.headers["authorization"] or self.headers["cookie"], body
            )
            text = json.dumps(reply).encode()
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text)))
            if cookie:
                self.send_header("Set-Cookie", cookie)
            self.end_headers()
            self.wfile.write(text)

        do_POST = do_GET

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, request: object, client_address: object) -> None:
            """A replica that is killed resets its connections."""

    with Server(("127.0.0.1", 0), Handler) as server:
        issuer.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield issuer
        finally:
            server.shutdown()
