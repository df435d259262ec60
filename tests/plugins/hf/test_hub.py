"""Loading by name, against a hub of our own on loopback."""

import hashlib
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import safetensors.torch
import torch

COMMIT = "1234567890" * 4
PROGRAM = """
import json, sys, sparring
recipe, found = json.loads(sys.argv[1]), {}
for name in sys.argv[2:]:
    try:
        run = sparring.run(recipe, {"critics.c.model": name})
        scored = sparring.load(run.path).score("An owl.")
        found[name] = [run.summary["critics"]["c"]["revision"], scored]
    except sparring.SparringError as error:
        found[name] = str(error)
print(json.dumps(found))
"""


class Hub(http.server.BaseHTTPRequestHandler):
    requests = []

    def do_HEAD(self):
        self.requests.append(self.path)
        repo, _, rest = self.path.strip("/").partition("/resolve/")
        revision, _, name = rest.partition("/")
        path = Path(self.server.folder, repo, name)
        found = revision in ("main", COMMIT) and path.is_file()
        content = path.read_bytes() if found else b"[]" if "/tree/" in self.path else b""
        self.send_response(401 if "gated" in repo else 200 if content else 404)
        if not content:
            self.send_header("X-Error-Code", "GatedRepo" if "gated" in repo else "EntryNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_GET = do_POST = do_HEAD

    def log_message(self, *details):
        pass


class Planted:
    def __reduce__(self):
        return Path.touch, (Path("planted").resolve(),)


def test_a_model_with_only_a_pickle_loads_by_name_and_then_offline_and_runs_no_code(models, graded):
    for name in ("old", "planted"):
        folder = shutil.copytree(models / "xlnet", Path("hub/maker", name))
        weights = safetensors.torch.load_file(folder / "model.safetensors")
        torch.save(
            weights | ({"x": Planted()} if name == "planted" else {}), folder / "pytorch_model.bin"
        )
        (folder / "model.safetensors").unlink()
    critic = {"use": "xlnet", "finetune": False}
    recipe = {
        "data": graded | {"rows": 60},
        "generator": "markov",
        "critics": {"c": critic},
        "stages": {"pretrain": "mle"},
        "metrics": [],
    }

    def load(*names):
        own = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith("HF_") and "proxy" not in key.lower()
        }
        own |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": "cache",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        words = [sys.executable, "-c", PROGRAM, json.dumps(recipe), *names]
        result = subprocess.run(words, env=own, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder = Path("hub").resolve()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        online = load("maker/old", "maker/planted", "maker/gated")
        server.shutdown()
    assert online["maker/old"][0] == COMMIT
    assert not [each for each in Hub.requests if "discussions" in each or "refs" in each]
    assert "could run code" in online["maker/planted"]
    assert not Path("planted").exists()
    assert "hf auth login" in online["maker/gated"]
    assert load("maker/old") == {"maker/old": online["maker/old"]}
