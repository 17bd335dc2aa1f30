"""Videos, camera servers on loopback, and a running facespace-camera."""

import base64
import hashlib
import io
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from PIL import Image
from servers import Server, run_process

# Has characters that a URL reserves.
PASSWORD = "s3cret/p@ss?w#rd&%41 +é"
H264 = "-c:v libx264 -preset ultrafast -tune zerolatency -pix_fmt yuv420p -g 20"


def wait_until(condition: Callable[[], object], timeout_seconds: float = 60) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition did not become true"
        time.sleep(0.02)


def compose_frame(
    photo: Path | None, x: int = 0, size: tuple[int, int] = (480, 256)
) -> Image.Image:
    """Returns a grey scene, with `photo` at `x` pixels from its left edge."""
    frame = Image.new("RGB", size, "grey")
    if photo:
        frame.paste(Image.open(photo), (x, 8))
    return frame


def make_encoder_command(size: tuple[int, int], options: str, output: str | Path) -> list[str]:
    """Returns an ffmpeg command that reads RGB frames at 10 a second from standard input."""
    raw = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r 10 -probesize 32 -i -"
    return [*f"ffmpeg -v error -y {raw} {options}".split(), str(output)]


def write_video(path: Path, frames: Iterable[Image.Image], options: str = H264) -> Path:
    frames = list(frames)
    data = b"".join(frame.tobytes() for frame in frames)
    subprocess.run(make_encoder_command(frames[0].size, options, path), input=data, check=True)
    return path


class CameraProcess:
    def __init__(self, process: subprocess.Popen[bytes], directory: Path) -> None:
        self.process = process
        self._directory = directory

    def read_output(self) -> str:
        return (self._directory / "out").read_text()

    def read_log(self) -> str:
        return (self._directory / "err").read_text()

    def read_responses(self) -> list[Any]:
        return [json.loads(line) for line in self.read_output().split("\n")[:-1]]

    def wait(self) -> int:
        return self.process.wait(120)

    def stop(self) -> int:
        self.process.terminate()
        return self.wait()


@contextmanager
def run_camera(
    server: Server, *arguments: str | Path, name: str = "door", password: str = ""
) -> Iterator[CameraProcess]:
    command = ["facespace-camera", "--server", server.address, "--camera", name, *arguments]
    secrets = {"FACESPACE_API_KEY": server.admin_key, "FACESPACE_CAMERA_PASSWORD": password}
    with (
        tempfile.TemporaryDirectory() as directory,
        Path(directory, "out").open("w") as out,
        Path(directory, "err").open("w") as err,
        run_process(
            command, env=os.environ | secrets, stdin=subprocess.PIPE, stdout=out, stderr=err
        ) as process,
    ):
        camera = CameraProcess(process, Path(directory))
        try:
            yield camera
        except BaseException as error:
            error.add_note(camera.read_log())
            raise


class MjpegCamera(ThreadingHTTPServer):
    """Serves `frame` as MJPEG to the user "admin", or to a URL that ends in a query."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), MjpegHandler)
        self.url = f"http://admin@127.0.0.1:{self.server_port}/video"
        self.frame: Image.Image | None = compose_frame(None)  # None stalls the stream.
        self.sent_count = 0
        self.connection_count = 0
        self.disconnect = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class MjpegHandler(BaseHTTPRequestHandler):
    server: MjpegCamera

    def do_GET(self) -> None:
        credentials = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {credentials}":
            # Echoes the request, as some cameras do, so that FFmpeg has the password to log.
            self.send_response(401, f"{self.path} {self.headers['Authorization']}")
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        self.server.connection_count += 1
        with suppress(ConnectionError):
            while not self.server.disconnect.wait(0.02):
                if frame := self.server.frame:
                    frame.save(jpeg := io.BytesIO(), "JPEG", quality=90)
                    header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(header % jpeg.tell() + jpeg.getvalue() + b"\r\n")
                    self.server.sent_count += 1

    def log_message(self, *arguments: object, **keywords: object) -> None:
        pass


def find_mediamtx() -> str | Path:
    """Returns the RTSP server mediamtx. Debian lacks it, so it may come from conda-forge."""
    prefix = Path(__file__).parents[2] / "build" / "mediamtx"
    if not (prefix / "bin" / "mediamtx").exists():
        if installed := shutil.which("mediamtx"):
            return installed
        if not shutil.which("micromamba"):
            pytest.skip("\nmissing program: mediamtx")  # `./run test` parses this line.
        command = "micromamba create -y -q -c conda-forge mediamtx -p"
        subprocess.run([*command.split(), prefix], check=True)
    return prefix / "bin" / "mediamtx"


@contextmanager
def run_rtsp_server(directory: Path) -> Iterator[str]:
    """Yields the address of a server to which anyone may publish, and which "admin" may read."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
    configuration = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
        "rtspAddress": address,
        "rtspTransports": ["tcp"],
        "readTimeout": "120s",
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "admin", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    (directory / "mediamtx.yml").write_text(json.dumps(configuration))
    log = directory / "mediamtx.log"
    command = [find_mediamtx(), directory / "mediamtx.yml"]
    with log.open("w") as file, run_process(command, stdout=file):
        wait_until(lambda: "listener opened" in log.read_text())
        yield address


def get_data_path(name: str) -> Path:
    path = Path(os.environ.get("FACESPACE_TEST_DATA", "/nonexistent"), name)
    if not path.exists():
        pytest.skip(f"\nmissing data set: {name}")  # `./run test` parses this line.
    return path


def list_fei_people(count: int) -> list[tuple[Path, Path]]:
    """Returns a frontal photo and a slightly turned one of each of `count` people."""
    people = sorted(get_data_path("fei").iterdir())[:count]
    poses = [sorted(person.iterdir(), key=lambda photo: int(photo.stem)) for person in people]
    return [(photos[7], photos[3]) for photos in poses]


def build_sface_model(directory: Path) -> Path:
    model = directory / "sface.model"
    arguments = ["pull", "sface", "--from", get_data_path("models"), "--out", model]
    subprocess.run(["facespace-model", *map(str, arguments)], check=True, capture_output=True)
    return model
