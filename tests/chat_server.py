"""A chat endpoint on loopback, whose answers a test decides."""

import http.server
import json
import threading
import time
import zlib
from contextlib import contextmanager, suppress

from toys import sentences


def completion(content, finish_reason="stop"):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "small",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": content},
                "finish_reason": finish_reason,
            }
        ],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10},
    }


def refusal(status, message="No.", code=None, **headers):
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return status, {"error": error}, {key.replace("_", "-"): e for key, e in headers.items()}


def usual_answer(asked, number):
    """As a judge, one more than the owls up to 5. As a writer, a sentence."""
    if "Score: N" in asked:
        return f"Fair.\nScore: {min(1 + asked.count('owl'), 5)}"
    return sentences(1, zlib.crc32(asked.encode()) + number)[0]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            number = len(server.requests)
            server.requests.append(
                body | {"path": self.path, "headers": dict(self.headers), "at": time.monotonic()}
            )
        time.sleep(server.delay)
        answer = server.answer(body["messages"][-1]["content"], number)
        answer = completion(answer) if isinstance(answer, str) else answer
        status, content, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(OSError):  # the client may have stopped waiting
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *details):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.lock = [], threading.Lock()
        server.answer, server.delay = usual_answer, 0
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
