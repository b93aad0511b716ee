"""A real Ollama with a tiny model, and a scripted stand-in for right answers and faults."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from billtray.config.ollama import OllamaSettings
from tests.support.servers import free_port, listens, require, serving, wait_until

TINY_MODEL = "smollm2-135m"


@contextmanager
def running_ollama():
    """Gives the settings of a real server that has TINY_MODEL."""
    tools = Path(os.environ.get("BILLTRAY_TOOLS") or Path.home() / ".cache/billtray-tools")
    how = "scripts/install-test-model"
    program = require(shutil.which("ollama") or shutil.which(tools / "ollama/bin/ollama"), "Ollama", how)
    require(list(tools.glob(f"models/manifests/*/library/{TINY_MODEL}/latest")), "SmolLM2-135M", how)
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="billtray-ollama-") as home:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_MODELS": str(tools / "models"),
            "OLLAMA_NO_CLOUD": "1",
        }
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([program, "serve"], env=environment, **quiet) as server:
            try:
                wait_until(lambda: listens(port), "Ollama")
                yield OllamaSettings(url=f"http://127.0.0.1:{port}", model=TINY_MODEL)
            finally:
                server.terminate()


class ScriptedOllama:
    """Change the attributes at any time. A probe is the one-token request by which a client tests the server."""

    def __init__(self):
        self.url = None
        self.answer = {}  # values by field name, the reply's raw text, or a function from the prompt to either
        self.latency = 0  # seconds a question
        self.done_reason = "stop"
        self.fault = None  # an HTTP status, "drop" or "html"
        self.probes_pass = False  # whether a probe escapes the fault and the hang, so that the document is to blame
        self.has_model = True
        self.vision = False
        self.cloud = False
        self.family = "llama"
        self.version = "0.33.0"
        self.requests = []  # the bodies of the questions, without probes
        self.peak = 0  # the most questions that were open at once
        self.open = 0
        self._lock = threading.Lock()
        self._released = threading.Event()
        self._released.set()

    @property
    def calls(self):
        return len(self.requests)

    def settings(self, **changes):
        return OllamaSettings(url=self.url, **changes)

    def hang(self):
        self._released.clear()

    def release(self):
        self._released.set()

    def respond(self, path, body):
        """The status and the body, or None to drop the connection."""
        if path == "/api/version":
            return 200, {"version": self.version}
        if not self.has_model:
            return 404, {"error": f"model '{body['model']}' not found"}
        if path == "/api/show":
            shown = {"details": {"family": self.family}, "capabilities": ["completion", *["vision"] * self.vision]}
            return 200, shown | ({"remote_host": "https://cloud.example"} if self.cloud else {})
        if "format" not in body:
            return self._reply(body, "Hi") if self.probes_pass else self._generate(body, "Hi")
        with self._lock:
            self.requests.append(body)
            self.open += 1
            self.peak = max(self.peak, self.open)
        try:
            time.sleep(self.latency)
            return self._generate(body, self._said(body))
        finally:
            with self._lock:
                self.open -= 1

    def _said(self, body):
        answer = self.answer(body["messages"][-1]["content"]) if callable(self.answer) else self.answer
        if isinstance(answer, str):
            return answer
        return json.dumps({name: answer.get(name) for name in body["format"]["properties"]}, default=str)

    def _generate(self, body, text):
        self._released.wait()
        if self.fault == "drop":
            return None
        if self.fault == "html":
            return 200, "<html>It works!</html>"
        return (self.fault, {"error": "scripted fault"}) if self.fault else self._reply(body, text)

    def _reply(self, body, text):
        message = {"role": "assistant", "content": text}
        speed = {"eval_count": 20, "eval_duration": 10**9}
        return 200, {"model": body["model"], "message": message, "done": True, "done_reason": self.done_reason, **speed}


@contextmanager
def scripted_ollama(port=0):
    script = ScriptedOllama()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            if (response := script.respond(self.path, body)) is None:
                return
            status, reply = response
            data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with serving(Handler, port) as script.url:
        try:
            yield script
        finally:
            script.release()


@pytest.fixture(scope="session")
def real_ollama():
    with running_ollama() as settings:
        yield settings


@pytest.fixture
def fake_ollama():
    with scripted_ollama() as script:
        yield script
