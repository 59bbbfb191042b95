"""Holds a session with a real Django app that checks CSRF, over TLS with a certificate from `openssl req -x509`."""

from __future__ import annotations

import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import anyio
from mcp import Client

from support import Word, binary, data, free_port, listening, pypi, run, stdio, text

DJANGO = "django==5.2.20"
PASSWORD = "made-up-password-7"

# Django's own login view, sessions and CSRF middleware. Each try at a password is noted, and each note is a group.
APP = f"""
import json, ssl, sys
from wsgiref.simple_server import make_server
import django
from django.conf import settings

FORM = '<form method="post">{{% csrf_token %}}{{{{ form }}}}</form>'
settings.configure(
    SECRET_KEY="made-up", ALLOWED_HOSTS=["localhost"], ROOT_URLCONF="__main__", LOGIN_REDIRECT_URL="/notes",
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    DATABASES={{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": "notes.db"}}}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.ScryptPasswordHasher"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[{{
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "OPTIONS": {{"loaders": [("django.template.loaders.locmem.Loader", {{"registration/login.html": FORM}})]}},
    }}],
)
django.setup()
from django.contrib.auth import signals
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import Group, User
from django.contrib.auth.views import LoginView
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path

@login_required
def notes(request):
    if request.method == "POST":
        Group.objects.create(name=json.loads(request.body)["text"])
    seen = " and ".join(request.COOKIES.values())
    return JsonResponse({{"user": request.user.username, "count": Group.objects.count(), "seen": seen}})

def note(word):
    return lambda **_: print(word, file=open("tries", "a"), flush=True)

urlpatterns = [path("accounts/login/", LoginView.as_view()), path("notes", notes)]
signals.user_logged_in.connect(note("right"), weak=False)
signals.user_login_failed.connect(note("wrong"), weak=False)
call_command("migrate", verbosity=0)
User.objects.create_user("ada", password="{PASSWORD}")
server = make_server("127.0.0.1", int(sys.argv[1]), get_wsgi_application())
server.base_environ["HTTPS"] = "on"
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert.pem", "key.pem")
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
"""

NOTE = {"content": {"application/json": {"schema": {"type": "object", "properties": {"text": {"type": "string"}}}}}}
SPEC = {
    "openapi": "3.1.0",
    "info": {"title": "Notes", "version": "1"},
    "paths": {
        "/notes": {"get": {"operationId": "countNotes"}, "post": {"operationId": "addNote", "requestBody": NOTE}}
    },
}

CURATION = """
version: 1
name: notes
credentials:
  session:
    type: cookies
    login:
      request: POST /accounts/login/
      media_type: application/x-www-form-urlencoded
      arguments: {username: {env: NOTES_USER}, password: {env: NOTES_PASSWORD}}
    csrf: {cookie: csrftoken, header: X-CSRFToken}
"""


@dataclass
class Site:
    home: Path
    port: int

    def serve(self, curation: str = CURATION) -> list[Word]:
        (self.home / "curation.yaml").write_text(curation)
        source: list[Word] = [self.home / "spec.json", "--curation", self.home / "curation.yaml"]
        return [binary("openapi2mcp"), "serve", *source, "--base-url", f"https://localhost:{self.port}"]

    def connect(self, password: str = PASSWORD, curation: str = CURATION) -> Client:
        command = [*self.serve(curation), "--ca-file", self.home / "cert.pem"]
        return Client(stdio(command, NOTES_USER="ada", NOTES_PASSWORD=password))

    def sql(self, query: str) -> list[str]:
        with closing(sqlite3.connect(self.home / "notes.db")) as database, database:
            return [row[0] for row in database.execute(query)]

    def take_tries(self) -> list[str]:
        tries = (self.home / "tries").read_text().split()
        (self.home / "tries").write_text("")
        return tries


async def write_through_two_sessions(site: Site) -> None:
    async with site.connect() as client:
        first = data(await client.call_tool("add_note", {"text": "first"}))
        assert first == {"user": "ada", "count": 1, "seen": "[withheld] and [withheld]"}, first
        assert data(await client.call_tool("count_notes", {}))["count"] == 1
        assert site.take_tries() == ["right"]
        site.sql("DELETE FROM django_session")
        data(await client.call_tool("add_note", {"text": "second"}))
        assert site.take_tries() == ["right"]
    assert site.sql("SELECT name FROM auth_group ORDER BY id") == ["first", "second"]


async def try_a_wrong_password_once(site: Site) -> None:
    """Django answers it with 200, its form and a cookie."""
    async with site.connect("made-up-typo") as client:
        for tool in ["count_notes", "add_note"] * 3:
            result = await client.call_tool(tool, {})
            assert result.is_error and "NOTES_PASSWORD" in text(result) and "typo" not in text(result), text(result)
    assert site.take_tries() == ["wrong"]


async def fail_without_the_header(site: Site) -> None:
    """Shows that the app does check."""
    async with site.connect(curation=CURATION.replace("X-CSRFToken", "X-Other")) as client:
        result = await client.call_tool("add_note", {"text": "third"})
        assert result.is_error and "403" in text(result), text(result)
    assert site.take_tries() == []


async def ask_the_doctor(site: Site) -> None:
    def doctor(*flags: Word) -> str:
        variables = {"NOTES_USER": "ada", "NOTES_PASSWORD": PASSWORD}
        command = [*site.serve(), *flags, "doctor"]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False).stdout

    assert "self-signed; to trust it, give it with --ca-file" in (report := doctor()), report
    assert "signed in, and GET /notes accepted it" in (report := doctor("--ca-file", site.home / "cert.pem")), report


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), free_port())
        (site.home / "spec.json").write_text(json.dumps(SPEC))
        (site.home / "app.py").write_text(APP)
        files = ["-keyout", "key.pem", "-out", "cert.pem"]
        run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", *files, cwd=folder)
        with listening(site.port, [pypi(DJANGO) / "python", "app.py", str(site.port)], cwd=folder):
            for job in (write_through_two_sessions, try_a_wrong_password_once, fail_without_the_header, ask_the_doctor):
                await job(site)
                print(f"django: {job.__name__} ok")


if __name__ == "__main__":
    anyio.run(main)
