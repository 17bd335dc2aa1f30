"""The read-only routes of a CompreFace server, on loopback."""

import json
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

KEY = "5f0e6f0c-6d3e-4b0a-9a51-3c2f7d1e8b44"
MAX_PAGE_SIZE = 7  # Below what the importer asks for, so that it has to follow the pages.

Reply = tuple[int, Any]


class MockCompreFace(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.subjects: dict[str, None] = {}
        self.pictures: dict[str, tuple[str, bytes]] = {}
        self.paths: list[str] = []
        # Replaces the reply to a path, unless it returns None.
        self.intercept: Callable[[str], Reply | None] = lambda path: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def add_picture(self, subject: str, image: bytes) -> str:
        image_id = str(uuid.uuid4())
        self.subjects[subject] = None
        self.pictures[image_id] = (subject, image)
        return image_id

    def count_downloads(self) -> int:
        return sum(path.endswith("/img") for path in self.paths)

    def answer(self, target: str, key: str | None) -> Reply:
        url = urlsplit(target)
        self.paths.append(url.path)
        if key != KEY:
            return 404, {"code": 10, "message": f"Service with API Key {key} not found"}
        if reply := self.intercept(url.path):
            return reply
        match url.path.removeprefix("/api/v1/recognition/").split("/"):
            case ["subjects"]:
                return 200, {"subjects": list(self.subjects)}
            case ["faces"]:
                query = dict(parse_qsl(url.query))
                page, size = int(query["page"]), min(int(query["size"]), MAX_PAGE_SIZE)
                faces = [{"image_id": image_id, "subject": subject}
                         for image_id, (subject, _) in self.pictures.items()]
                return 200, {"faces": faces[page * size:][:size], "page_number": page,
                             "page_size": size, "total_pages": -(-len(faces) // size),
                             "total_elements": len(faces)}
            case ["faces", image_id, "img"]:
                return 200, self.pictures[image_id][1]
        return 404, {"code": 0, "message": "Not found"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: MockCompreFace

    def do_GET(self) -> None:
        status, body = self.server.answer(self.path, self.headers["x-api-key"])
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Location", "/redirected")
        self.end_headers()
        self.wfile.write(data)

    def handle(self) -> None:
        with suppress(ConnectionError):  # A test kills the importer.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass
