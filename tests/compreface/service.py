"""A real facespace-server on ephemeral ports, and a client of its CompreFace routes."""

import base64
import os
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests

ADMIN_KEY = "the-admin-key-of-the-compreface-tests"
DATA = Path(os.environ.get("FACESPACE_TEST_DATA", "/nonexistent"))
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not name.startswith(("FACESPACE_", "COMPREFACE_"))}


def encode_input(image: bytes) -> dict[str, str]:
    return {"image": base64.b64encode(image).decode()}


def list_lfw_people() -> list[list[Path]]:
    """Returns the photos of each person, in a fixed order."""
    return [sorted(person.iterdir()) for person in sorted((DATA / "lfw").iterdir())
            if person.is_dir()]


def prepare_model(name: str, directory: Path) -> str:
    """Returns the value of --model for "stock" or "sface"."""
    if name == "stock":
        return name
    file = directory / "sface.model"
    subprocess.run(["facespace-model", "pull", "sface", "--from", DATA / "models", "--out", file],
                   check=True, capture_output=True)
    return str(file)


class Server:
    def __init__(self, directory: Path, model: str = "stock") -> None:
        self.process = subprocess.Popen(
            ["facespace-server", "--data", directory / "store", "--listen", "127.0.0.1:0",
             "--http-listen", "127.0.0.1:0", "--log-level", "error", "--model", model],
            env=ENVIRONMENT | {"FACESPACE_ADMIN_KEY": ADMIN_KEY}, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout is not None
        printed = {}
        for line in self.process.stdout:
            name, value = line.split()[:2]
            printed[name] = value
            if name == "console":
                break
        self.address, self.url = printed["gRPC"], printed["console"]
        self.session = requests.Session()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.session.close()
        self.process.terminate()
        self.process.communicate()

    def call(self, method: str, key: str = ADMIN_KEY, **request: Any) -> Any:
        """Calls the JSON API."""
        response = self.session.post(f"{self.url}/v1/{method}", json=request,
                                     headers={"Authorization": f"Bearer {key}"})
        assert response.ok, response.text
        return response.json()

    def create_gallery(self, **settings: Any) -> str:
        name = str(uuid.uuid4())
        self.call("CreateGallery", gallery=name, **settings)
        return name

    def create_client(self, role: str, *galleries: str, calls_per_second: float = 0) -> "Client":
        key = self.call("CreateKey", name="test", role=f"ROLE_{role.upper()}", galleries=galleries,
                        callsPerSecond=calls_per_second)["key"]
        return Client(self, key)

    def enroll_first_photos(self, gallery: str, people: list[list[Path]]) -> None:
        self.call("EnrollStream", items=[
            {"gallery": gallery, "subject": photos[0].parent.name,
             "input": encode_input(photos[0].read_bytes()) | {"face": "FACE_CHOICE_CENTRAL"}}
            for photos in people])

    def count_faces_by_subject(self, gallery: str) -> dict[str, int]:
        subjects = self.call("ListSubjects", gallery=gallery, pageSize=1000)["subjects"]
        return {subject["subject"]: subject["faceCount"] for subject in subjects}


@dataclass
class Client:
    server: Server
    key: str

    def send(self, verb: str, path: str, image: bytes | None = None,
             **options: Any) -> requests.Response:
        if image is not None:
            options["files"] = {"file": image}
        return self.server.session.request(verb, f"{self.server.url}/api/v1/{path}",
                                           headers={"x-api-key": self.key}, **options)

    def call(self, verb: str, path: str, image: bytes | None = None, **options: Any) -> Any:
        response = self.send(verb, path, image, **options)
        assert response.ok, response.text
        return response.json()

    def get_error(self, verb: str, path: str, image: bytes | None = None,
                  **options: Any) -> tuple[int, int]:
        """Returns the HTTP status and CompreFace's code."""
        response = self.send(verb, path, image, **options)
        assert list(response.json()) == ["code", "message"], response.text
        return response.status_code, response.json()["code"]

    def add_face(self, subject: str, image: bytes) -> str:
        return str(self.call("POST", "recognition/faces", image,
                             params={"subject": subject})["image_id"])

    def recognize(self, image: bytes, **options: Any) -> Any:
        return self.call("POST", "recognition/recognize", image, params=options)["result"]

    def verify(self, source: bytes, target: bytes) -> Any:
        [result] = self.call("POST", "verification/verify",
                             files={"source_image": source, "target_image": target})["result"]
        return result["face_matches"]
