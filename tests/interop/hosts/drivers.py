"""How each host is set up and run: with nobody there, or with a person who answers what it asks."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from hosts.stand_ins import Json

KEY = "made-up-key"


@dataclass
class Run:
    """One start of a host, in an empty home."""

    program: str
    home: Path
    model_url: str
    # What `config` printed.
    entry: str
    variables: dict[str, str]
    log: IO[str]
    # Says whether they agree to the call in hand. Without one, nobody is there.
    person: Callable[[], bool] | None
    folder: Path = field(init=False)

    def __post_init__(self) -> None:
        self.folder = self.home / "project"
        self.folder.mkdir()
        self.variables |= {"HOME": str(self.home), "DO_NOT_TRACK": "1"}

    def write(self, path: Path, content: str | Json) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def start(self, *arguments: str, **pipes: Any) -> subprocess.Popen[str]:
        command = [self.program, *arguments]
        return subprocess.Popen(command, cwd=self.folder, env=self.variables, text=True, stderr=self.log, **pipes)

    def finish(self, *arguments: str) -> None:
        status = self.start(*arguments, stdin=subprocess.DEVNULL, stdout=self.log).wait()
        assert status == 0, f"the host ended with {status}"


class Conversation:
    """JSON-RPC in lines with a host, as an editor has it. `answer` takes the host's own requests."""

    def __init__(self, run: Run, arguments: Sequence[str], answer: Callable[[str, Json], Json]) -> None:
        self.process = run.start(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.log, self.answer = run.log, answer

    def __enter__(self) -> Conversation:
        return self

    def __exit__(self, *_: object) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        self.process.terminate()
        self.process.wait()

    def send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method: str, params: Json) -> Any:
        self.send({"id": method, "method": method, "params": params})
        reply = self.until(lambda message: message.get("id") == method)
        assert "result" in reply, reply
        return reply["result"]

    def until(self, is_awaited: Callable[[Json], bool]) -> Json:
        assert self.process.stdout
        for line in self.process.stdout:
            print(line[:1000].rstrip(), file=self.log, flush=True)
            message: Json = json.loads(line)
            if "method" in message and "id" in message:
                self.send({"id": message["id"], "result": self.answer(message["method"], message["params"])})
            elif is_awaited(message):
                return message
        raise AssertionError("the host ended too soon")


def codex(run: Run) -> None:
    settings = f"""
        model = "mock"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features.plugins = false
        projects."{run.folder}".trust_level = "trusted"
        [model_providers.mock]
        name = "mock"
        base_url = "{run.model_url}/v1"
        env_key = "MOCK_KEY"
        wire_api = "responses"
    """
    run.write(run.home / ".codex/config.toml", f"{settings}\n{run.entry}")
    run.variables["MOCK_KEY"] = KEY
    person = run.person
    if not person:
        run.finish("exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox", "go")
        return

    def answer(method: str, params: Json) -> Json:
        assert method == "mcpServer/elicitation/request", method
        fields = params["requestedSchema"]["properties"]
        # Codex's own approval has no fields. Unless it is for a destructive tool it is given blindly,
        # as it is once a person has chosen "always", so that only the server's question is left.
        is_blind = not fields and "persist" in params["_meta"]
        if not is_blind and not person():
            return {"action": "decline"}
        return {"action": "accept", "content": dict.fromkeys(fields, True)}

    with Conversation(run, ["app-server"], answer) as host:
        host.request("initialize", {"clientInfo": {"name": "check", "version": "1"}})
        host.send({"method": "initialized"})
        thread = host.request("thread/start", {"cwd": str(run.folder)})["thread"]["id"]
        host.request("turn/start", {"threadId": thread, "input": [{"type": "text", "text": "go"}]})
        host.until(lambda message: message.get("method") == "turn/completed")


def gemini(run: Run) -> None:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    run.write(run.home / ".gemini/settings.json", settings)
    run.write(run.home / ".gemini/trustedFolders.json", {str(run.folder): "TRUST_FOLDER"})
    run.write(run.folder / ".gemini/settings.json", run.entry)
    run.variables |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": run.model_url, "GEMINI_CLI_NO_RELAUNCH": "true"}
    flags = ["--model", "gemini-2.5-pro", "--yolo"]
    if run.person:
        prompt_as_editor(run, [*flags, "--acp"], run.person)
    else:
        run.finish(*flags, "--prompt", "go")


def opencode(run: Run) -> None:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{run.model_url}/v1", "apiKey": KEY},
        "models": {"mock": {}},
    }
    settings = {"provider": {"mock": provider}, "model": "mock/mock", "share": "disabled"}
    # It would otherwise stop at the first refusal, and the rest of the script would prove nothing.
    settings["experimental"] = {"continue_loop_on_deny": True}
    run.write(run.home / ".config/opencode/opencode.json", settings)
    run.write(run.folder / "opencode.json", run.entry)
    for feature in "AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD":
        run.variables[f"OPENCODE_DISABLE_{feature}"] = "1"
    if run.person:
        prompt_as_editor(run, ["acp"], run.person)
    else:
        run.finish("run", "go")


def prompt_as_editor(run: Run, arguments: Sequence[str], person: Callable[[], bool]) -> None:
    """By the Agent Client Protocol, in which a host's approvals come as requests."""

    def answer(method: str, params: Json) -> Json:
        assert method == "session/request_permission", method
        kind = "allow_once" if person() else "reject_once"
        [option] = [option for option in params["options"] if option["kind"] == kind]
        return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}

    with Conversation(run, arguments, answer) as host:
        host.request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
        session = host.request("session/new", {"cwd": str(run.folder), "mcpServers": []})["sessionId"]
        host.request("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": "go"}]})


def sdk(run: Run, name: str) -> None:
    run.write(run.folder / "mcp.json", run.entry)
    run.variables |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{run.model_url}/v1"}
    run.variables |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "FASTMCP_CHECK_FOR_UPDATES": "off"}
    arguments = [str(Path(__file__).with_name("sdk_agent.py")), name]
    person = run.person
    if not person:
        run.finish(*arguments)
        return
    with Conversation(run, [*arguments, "--ask"], lambda *_: {"agrees": person()}) as host:
        host.until(lambda message: message.get("method") == "done")
