"""facespace-camera on MJPEG over HTTP, and on a real RTSP server."""

import base64
import itertools
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from cameras import (
    H264,
    PASSWORD,
    MjpegCamera,
    build_sface_model,
    compose_frame,
    list_fei_people,
    make_encoder_command,
    run_camera,
    run_rtsp_server,
    wait_until,
)
from servers import Server, run_process, run_server

import facespace


@pytest.fixture
def mjpeg() -> Iterator[MjpegCamera]:
    with MjpegCamera() as camera:
        yield camera
        camera.disconnect.set()
        camera.shutdown()


def test_reconnects_to_the_camera_and_to_the_server(
    mjpeg: MjpegCamera, model: Path, photos: list[list[Path]], tmp_path: Path
) -> None:
    (tmp_path / "password").write_text(PASSWORD + "\n")
    with (
        run_server(tmp_path, "--model", model) as server,
        facespace.Client(server.address, server.admin_key) as admin,
    ):
        admin.enroll("Ada", photos[0][0])
        flags: list[str | Path] = ["--password-file", tmp_path / "password"]
        with run_camera(server, mjpeg.url, *flags, "--source-timeout", "1") as camera:

            def wait_for_open_event(after_id: int) -> int:
                def find_open_ids() -> list[int]:
                    events = admin.iter_events("Ada")
                    return [e.event_id for e in events if e.event_id > after_id and not e.ended]

                wait_until(find_open_ids)
                return admin.list_events().events[0].event_id

            mjpeg.frame = still = compose_frame(photos[0][1])
            first_id = wait_for_open_event(0)

            mjpeg.frame = None
            wait_until(lambda: "no video arrived for 1 s; reconnecting" in camera.read_log())
            wait_until(lambda: not admin.list_cameras().cameras[0].connected)
            mjpeg.frame = still
            second_id = wait_for_open_event(first_id)

            os.kill(server.pid, signal.SIGKILL)
            wait_until(lambda: "; retrying" in camera.read_log())
            with run_server(tmp_path, listen=server.address):
                # The scene has not changed, yet the new server needs the picture.
                third_id = wait_for_open_event(second_id)
                assert camera.stop() == 0
                assert admin.get_event(first_id).ended
                assert admin.get_event(third_id).ended


def test_skips_to_the_newest_frame_after_a_stall(
    server: Server, mjpeg: MjpegCamera, photos: list[list[Path]]
) -> None:
    flags = ["--json", "--motion-threshold", "0", "--fps", "1000"]
    with run_camera(server, mjpeg.url, *flags, password=PASSWORD) as camera:
        wait_until(camera.read_responses)
        os.kill(server.pid, signal.SIGSTOP)
        try:
            resume_count = mjpeg.sent_count + 40
            wait_until(lambda: mjpeg.sent_count > resume_count)
        finally:
            os.kill(server.pid, signal.SIGCONT)
        wait_until(lambda: int(camera.read_responses()[-1]["frame"]) >= resume_count)
        frames = [int(response["frame"]) for response in camera.read_responses()]
    assert max(after - before for before, after in itertools.pairwise(frames)) >= 10


def test_prints_no_password(server: Server, mjpeg: MjpegCamera) -> None:
    host = f"127.0.0.1:{mjpeg.server_port}"
    cases = [
        ([mjpeg.url], "hunter2", "refused the user or password"),
        ([f"http://{host}/?pwd={{password}}"], "hunter2", "refused the user or password"),
        ([f"http://admin:hunter2@{host}/hunter2"], "", "refused the user or password"),
        ([f"htp://admin:hunter2@{host}/"], "", "must be a path, or a URL"),
        ([f"http:/admin:hunter2@{host}/"], "", "No such file"),
        (["a.mp4", f"http://admin:hunter2@{host}/"], "", "more than one SOURCE"),
    ]
    for arguments, password, expected in cases:
        with run_camera(server, *arguments, password=password) as camera:
            assert camera.wait() != 0
            printed = camera.read_output() + camera.read_log()
        assert expected in printed
        assert "hunter2" not in printed
        assert base64.b64encode(b"admin:hunter2").decode() not in printed


def test_twenty_people_over_rtsp_give_twenty_events(tmp_path: Path) -> None:
    """Three in four are enrolled, in another pose. The others are strangers."""
    people = list_fei_people(20)
    expected = ["" if index % 4 == 3 else f"person {index}" for index in range(20)]
    size = (640, 376)
    with (
        run_rtsp_server(tmp_path) as address,
        run_server(tmp_path, "--model", build_sface_model(tmp_path)) as server,
        facespace.Client(server.address, server.admin_key) as admin,
        # The camera starts before there is a stream to read.
        run_camera(server, f"rtsp://admin@{address}/door", password=PASSWORD) as camera,
        run_process(
            make_encoder_command(
                size, f"{H264} -g 5 -f rtsp -rtsp_transport tcp", f"rtsp://{address}/door"
            ),
            stdin=subprocess.PIPE,
        ) as publisher,
    ):
        for name, person in zip(expected, people, strict=True):
            if name:
                admin.enroll(name, person[0])

        def publish_frame(photo: Path | None, x: int = 0) -> None:
            assert publisher.stdin
            publisher.stdin.write(compose_frame(photo, x, size).tobytes())
            time.sleep(0.04)

        def publish_until_logged() -> bool:
            publish_frame(None)
            return "sending to" in camera.read_log()

        wait_until(publish_until_logged)
        for index, person in enumerate(people):
            for step in range(1000):
                publish_frame(person[1], x=abs(step * 8 % 320 - 160))
                if step >= 7 and f"track {index + 1}:" in camera.read_output():
                    break
            publish_frame(None)
        assert camera.stop() == 0
        assert [event.subject for event in admin.iter_events(oldest_first=True)] == expected
