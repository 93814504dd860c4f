"""A stand-in for huggingface.co on this computer, for the real client to download from."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from clustercraft_gui.files.content_model import REVISION


class Hub(ThreadingHTTPServer):
    def __init__(self, content):
        super().__init__(("127.0.0.1", 0), Handler)
        self.content, self.requests, self.flowing = content, [], threading.Event()
        self.flowing.set()  # once cleared, a download stalls half way
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.flowing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        self.send_response(200)
        for header in {"X-Repo-Commit": REVISION, "ETag": "a" * 64, "Content-Length": len(self.server.content)}.items():
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        content = memoryview(self.server.content)
        with suppress(ConnectionError):
            self.wfile.write(content[: len(content) // 2])
            self.server.flowing.wait()
            self.wfile.write(content[len(content) // 2 :])

    def log_message(self, *_):
        pass
