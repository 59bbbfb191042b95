"""Works in a real Gitea through a server generated from its own spec and `examples/gitea`."""

from __future__ import annotations

import base64
import json
import os
import shutil
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from mcp import Client

from support import (
    ROOT,
    Json,
    binary,
    conda,
    data,
    free_port,
    generate,
    inspect,
    list_tools,
    listening,
    run,
    stdio,
    text,
)

OWNER = "maintainer"
REPO = {"owner": OWNER, "repo": "handbook"}

CURATION = ROOT / "examples/gitea/curation.yaml"

# Gitea shows a client secret only once, as it makes one. So this curation allows what the example does not.
REGISTERING = """
version: 1
credentials:
  AuthorizationHeaderToken: {env: GITEA_API_TOKEN, prefix: "token "}
tools:
  register: {operation: userCreateOAuth2Application, allow_credentials: To see that the secret stays out.}
"""

SETTINGS = """
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


@dataclass
class Gitea:
    url: str
    token: str

    @property
    def spec(self) -> str:
        return f"{self.url}/swagger.v1.json"

    def fetch(self, path: str, body: Json | None = None) -> bytes:
        """Asks Gitea directly, to see what is really there."""
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode() if body else None, headers)
        with urllib.request.urlopen(request) as reply:
            return bytes(reply.read())


@contextmanager
def start_gitea() -> Iterator[Gitea]:
    with tempfile.TemporaryDirectory() as folder:
        home, port = Path(folder), free_port()
        (home / "app.ini").write_text(SETTINGS.format(home=home, port=port))
        # Gitea will not run as root, and another user may not be able to read the cache.
        gitea = [shutil.copy(conda("gitea=1.25") / "gitea", home), "--config", str(home / "app.ini")]
        options: dict[str, Any] = {"cwd": home, "env": {"HOME": folder, "PATH": os.defpath}}
        if os.geteuid() == 0:
            run("chown", "-R", "nobody", home)
            options["user"] = "nobody"
        run(*gitea, "migrate", **options)
        user = ["--username", OWNER]
        account = ["--email", "maintainer@example.com", "--random-password", "--must-change-password=false"]
        run(*gitea, "admin", "user", "create", *user, *account, **options)
        token = run(*gitea, "admin", "user", "generate-access-token", *user, "--scopes", "all", "--raw", **options)
        with listening(port, [*gitea, "web"], **options):
            yield Gitea(f"http://127.0.0.1:{port}", token.split()[-1])


def encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


async def check_files(client: Client) -> None:
    repository = data(await client.call_tool("create_repository", {"name": REPO["repo"]}))
    assert (repository["full_name"], repository["private"]) == (f"{OWNER}/handbook", True)
    file, content = {**REPO, "path": "guides/first steps.md"}, "# Größe\n"
    written = data(await client.call_tool("create_file", {**file, "content": encoded(content.encode())}))
    assert written["content"]["path"] == file["path"]
    assert text(await client.call_tool("read_file", file)) == content


async def check_issues(client: Client) -> None:
    for number in range(1, 24):
        opened = data(await client.call_tool("open_issue", {**REPO, "title": f"Chapter {number}"}))
        assert opened["number"] == number
    first = data(await client.call_tool("list_issues", REPO))
    rest = data(await client.call_tool("list_issues", {**REPO, "_cursor": first["_next"]}))
    assert len(first["items"]) == 15 and "_next" not in rest
    assert sorted(issue["number"] for issue in first["items"] + rest["items"]) == list(range(1, 24))


async def check_attachment(client: Client, gitea: Gitea) -> None:
    content = bytes(range(256))
    file = {"content": encoded(content), "filename": "every byte.zip"}
    attached = data(await client.call_tool("attach_file", {**REPO, "number": 1, "attachment": file}))
    assert attached["name"] == "every byte.zip"
    assert gitea.fetch(f"/attachments/{attached['uuid']}") == content


async def check_task(client: Client, gitea: Gitea) -> None:
    change = {**REPO, "branch": "faq", "path": "a/FAQ.md", "content": encoded(b"Ask."), "title": "Add a FAQ"}
    proposed = data(await client.call_tool("propose_file", change))
    pull = json.loads(gitea.fetch(f"/api/v1/repos/{OWNER}/handbook/pulls/{proposed['number']}"))
    assert (pull["title"], pull["head"]["sha"]) == ("Add a FAQ", proposed["commit"])
    again = await client.call_tool("propose_file", change)
    assert again.is_error and "already exists" in text(again), text(again)


async def check_client_secret(client: Client, gitea: Gitea) -> None:
    application = {"name": "wiki", "redirect_uris": [f"{gitea.url}/callback"], "confidential_client": True}
    assert json.loads(gitea.fetch("/api/v1/user/applications/oauth2", application))["client_secret"].startswith("gto_")
    listed = data(await client.call_tool("list_oauth_applications"))
    assert "client_secret" not in listed["result"][0] and "client_secret" in listed["_withheld"]

    with tempfile.NamedTemporaryFile("w") as curation:
        Path(curation.name).write_text(REGISTERING)
        serve = [str(binary("openapi2mcp")), "serve", gitea.spec, "--curation", curation.name]
        async with Client(stdio(serve, GITEA_API_TOKEN=gitea.token)) as allowed:
            registered = await allowed.call_tool("register", application)
    assert data(registered)["client_id"] and "gto_" not in registered.model_dump_json()


def check_no_tool_issues_a_token(gitea: Gitea) -> None:
    """This holds with no curation at all."""
    report = inspect(gitea.spec)
    refused = {entry["operation"] for entry in report["skipped"] if entry["kind"] == "credential"}
    assert {"POST /users/{username}/tokens", "POST /user/applications/oauth2"} <= refused, refused
    exposed = [operation for tool in report["tools"] for operation in tool["operations"]]
    assert len(exposed) > 300 and not [operation for operation in exposed if "registration-token" in operation]


async def main() -> None:
    with start_gitea() as gitea:
        check_no_tool_issues_a_token(gitea)
        server = generate("gitea-mcp", gitea.spec, "--curation", CURATION)
        async with Client(stdio([server], GITEA_API_TOKEN=gitea.token)) as client:
            assert len(await list_tools(client)) == 8
            await check_files(client)
            await check_issues(client)
            await check_attachment(client, gitea)
            await check_task(client, gitea)
            await check_client_secret(client, gitea)
    print("gitea: ok")


if __name__ == "__main__":
    anyio.run(main)
