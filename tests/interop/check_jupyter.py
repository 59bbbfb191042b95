"""Reads, edits and saves files in a real Jupyter Server, and checks the bytes on its disk afterwards."""

from __future__ import annotations

import base64
import json
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from mcp import Client
from mcp.types import CallToolResult

from support import Json, Word, binary, data, free_port, listening, pypi, stdio, text

TOKEN = "made-up-jupyter-token"
SECRET = "Zq7-made-up-Lantern9"
CUT = "[cut to fit]"

CURATION = """
version: 1
include: all
credentials:
  token: {type: api_key, in: header, name: Authorization, prefix: "token ", env: JUPYTER_TOKEN}
"""

HARMLESS = """import os
api_key = os.environ["API_KEY"]
token = tokenizer.next_token(line)
def connect(password: str, secret=None):
    print(f"password: {password}")
"""
SCRIPT = f'{HARMLESS}db_password = "{SECRET}"\nretries = 3\n'


@dataclass
class Jupyter:
    """What a model can do, and the folder that shows what came of it."""

    client: Client
    folder: Path

    async def call(self, tool: str, arguments: Json) -> CallToolResult:
        result = await self.client.call_tool(tool, arguments)
        assert SECRET not in result.model_dump_json(), f"{tool} showed the secret"
        return result

    async def read(self, path: str, **options: str) -> Json:
        return data(await self.call("get_api_contents_by_path", {"path": path, **options}))

    async def save(self, path: str, content: str, form: str = "text") -> CallToolResult:
        arguments = {"path": path, "type": "file", "format": form, "content": content}
        return await self.call("put_api_contents_by_path", arguments)


@asynccontextmanager
async def start_jupyter() -> AsyncIterator[Jupyter]:
    programs, port = pypi("jupyter-server==2.21.3"), free_port()
    spec = next(programs.parent.glob("lib/*/site-packages/jupyter_server/services/api/api.yaml"))
    with tempfile.TemporaryDirectory() as home:
        folder, curation = Path(home, "files"), Path(home, "curation.yaml")
        folder.mkdir()
        curation.write_text(CURATION)
        command: list[Word] = [programs / "jupyter-server", "--ip=127.0.0.1", f"--port={port}", "--allow-root"]
        command += ["--no-browser", f"--ServerApp.root_dir={folder}"]
        serve: list[Word] = [binary("openapi2mcp"), "serve", spec, "--curation", curation]
        serve += ["--base-url", f"http://127.0.0.1:{port}"]
        with listening(port, command, cwd=home, env={"HOME": home, "PATH": os.defpath, "JUPYTER_TOKEN": TOKEN}):
            async with Client(stdio(serve, JUPYTER_TOKEN=TOKEN)) as client:
                yield Jupyter(client, folder)


async def edit_script(jupyter: Jupyter) -> None:
    file = jupyter.folder / "load.py"
    file.write_text(SCRIPT)
    shown = (await jupyter.read(file.name))["content"]
    assert shown.startswith(HARMLESS), shown
    data(await jupyter.save(file.name, "# Nightly.\n" + shown.replace("retries = 3", "retries = 5")))
    assert file.read_text() == "# Nightly.\n" + SCRIPT.replace("retries = 3", "retries = 5")

    copied = await jupyter.save("copy.py", shown)
    assert copied.is_error and not (jupyter.folder / "copy.py").exists(), text(copied)


def notebook(script: str) -> Json:
    cell: Json = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    cells = [{**cell, "id": name, "source": code.splitlines(True)} for name, code in [("a", "n = 1"), ("b", script)]]
    return {"cells": cells, "metadata": {"db": {"user": "app", "password": SECRET}}, "nbformat": 4, "nbformat_minor": 5}


def contents(notebook: Json) -> list[Any]:
    return [notebook["metadata"], *("".join(cell["source"]) for cell in notebook["cells"])]


async def edit_notebook(jupyter: Jupyter) -> None:
    """The spec takes only text as `content`, so a notebook is saved as a file of JSON."""
    file = jupyter.folder / "report.ipynb"
    expected = notebook(SCRIPT.replace("retries = 3", "retries = 5"))
    for options in [{}, {"type": "file", "format": "text"}]:
        file.write_text(json.dumps(notebook(SCRIPT), indent=1))
        shown = (await jupyter.read(file.name, **options))["content"]
        retyped = json.dumps(json.loads(shown) if options else shown, sort_keys=True)
        data(await jupyter.save(file.name, retyped.replace("retries = 3", "retries = 5")))
        assert contents(json.loads(file.read_text())) == contents(expected), file.read_text()


async def edit_long_file(jupyter: Jupyter) -> None:
    file = jupyter.folder / "stations.txt"
    lines = [f"station {number:04} reports a level of {number * 7 % 1000:03} millimetres\n" for number in range(4860)]
    whole = "".join(lines[:3000]) + SCRIPT + "".join(lines[3000:])
    assert len(whole) > 233_000
    file.write_text(whole)

    part = await jupyter.read(file.name)
    first = part["content"].replace("station 0010", "station ten")
    for cut_copy in (first, first.removesuffix(CUT)):
        refused = await jupyter.save(file.name, cut_copy)
        assert refused.is_error and "read_more" in text(refused), text(refused)
        assert file.read_text() == whole

    read = part["content"].replace(CUT, "")
    while "_next" in part:
        part = data(await jupyter.call("read_more", {"cursor": part["_next"]}))
        read += part["content"].replace(CUT, "")
    data(await jupyter.save(file.name, read.replace("station 0010", "station ten")))
    assert file.read_text() == whole.replace("station 0010", "station ten")


async def edit_as_base64(jupyter: Jupyter) -> None:
    file = jupyter.folder / "settings.py"
    file.write_text(SCRIPT)
    shown = base64.b64decode((await jupyter.read(file.name, type="file", format="base64"))["content"]).decode()
    assert shown.startswith(HARMLESS) and SECRET not in shown, shown
    edited = base64.b64encode(shown.replace("retries = 3", "retries = 5").encode()).decode()
    data(await jupyter.save(file.name, edited, "base64"))
    assert file.read_text() == SCRIPT.replace("retries = 3", "retries = 5")

    picture = jupyter.folder / "every byte.bin"
    picture.write_bytes(bytes(range(256)))
    data(await jupyter.save("twin.bin", (await jupyter.read(picture.name))["content"], "base64"))
    assert (jupyter.folder / "twin.bin").read_bytes() == picture.read_bytes()


async def main() -> None:
    async with start_jupyter() as jupyter:
        for job in (edit_script, edit_notebook, edit_long_file, edit_as_base64):
            await job(jupyter)
            print(f"jupyter: {job.__name__} ok")


if __name__ == "__main__":
    anyio.run(main)
