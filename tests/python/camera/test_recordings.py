"""facespace-camera on files and pipes."""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest
from cameras import H264, compose_frame, run_camera, wait_until, write_video
from PIL import Image
from servers import Server

import facespace


def walk_past(photo: Path) -> list[Image.Image]:
    return [compose_frame(photo, x) for x in range(0, 100, 10)]


@pytest.fixture
def admin(server: Server, photos: list[list[Path]]) -> Iterator[facespace.Client]:
    with facespace.Client(server.address, server.admin_key) as client:
        client.delete_gallery("default", force=True)
        client.enroll("Ada", photos[0][0])
        client.enroll("Bob\x1b", photos[1][0])
        yield client


def list_subjects_seen(client: facespace.Client) -> list[str]:
    events = list(client.iter_events(oldest_first=True))
    assert all(event.ended and event.camera == "door" for event in events)
    return [event.subject for event in events]


def test_each_person_in_a_file_is_an_event_by_its_exit(
    server: Server, admin: facespace.Client, photos: list[list[Path]], tmp_path: Path
) -> None:
    gap = [compose_frame(None)] * 30
    frames = [frame for person in (0, 2, 1, 0) for frame in walk_past(photos[person][1]) + gap]
    with run_camera(server, write_video(tmp_path / "12:00.mp4", frames)) as camera:
        assert camera.wait() == 0
        assert list_subjects_seen(admin) == ["Ada", "", "Bob\x1b", "Ada"]
        assert camera.read_output().splitlines() == [
            "door: frame 0, track 1: match Ada",
            "door: frame 40, track 2: unknown",
            r"door: frame 80, track 3: match Bob\x1b",
            "door: frame 120, track 4: match Ada",
        ]
        assert "read 160 frames and sent 44" in camera.read_log()
    starts = [event.start_stream_seconds for event in admin.iter_events(oldest_first=True)]
    assert starts == pytest.approx([0, 4, 8, 12])


def test_a_person_who_stands_still_is_one_event(
    server: Server, admin: facespace.Client, photos: list[list[Path]], tmp_path: Path
) -> None:
    video = write_video(tmp_path / "still.mkv", [compose_frame(photos[0][1])] * 79)
    with run_camera(server, video) as camera:
        assert camera.wait() == 0
        assert "read 79 frames and sent 1\n" in camera.read_log()
    [event] = admin.iter_events()
    assert event.subject == "Ada"
    assert event.end_stream_seconds == pytest.approx(7.8)
    with run_camera(server, video, "--json", "--motion-threshold", "0") as camera:
        assert camera.wait() == 0
        assert [int(response["frame"]) for response in camera.read_responses()] == list(range(79))
    with run_camera(server, video, "--motion-threshold", "0", "--fps", "2") as camera:
        assert camera.wait() == 0
        assert "sent 17\n" in camera.read_log()


@pytest.mark.parametrize(
    ("name", "encoder_options", "flags"),
    [
        ("b-frames.mp4", "-c:v libx264 -bf 3 -pix_fmt yuv420p", ["--encoding", "jpeg"]),
        ("no-timestamps.h264", H264, []),
        ("10-bit.mkv", "-c:v ffv1 -pix_fmt yuv422p10le", []),
        ("odd-size.avi", "-c:v png -vf scale=479:255", []),
        ("anamorphic.ts", f"{H264} -vf scale=240:256,setsar=2", []),
        ("upside-down.mkv", f"{H264} -vf vflip", ["--filter", "vflip,crop=400:256:0:0"]),
    ],
)
def test_reads_every_frame_of_each_format(
    server: Server,
    admin: facespace.Client,
    photos: list[list[Path]],
    tmp_path: Path,
    name: str,
    encoder_options: str,
    flags: list[str],
) -> None:
    frames = walk_past(photos[0][1])
    expected = admin.detect(frames[-1]).faces[0].box
    video = write_video(tmp_path / name, frames, encoder_options)
    with run_camera(server, video, "--json", *flags) as camera:
        assert camera.wait() == 0
        responses = camera.read_responses()
    assert [response["faces"][0]["subject"] for response in responses] == ["Ada"] * 10
    assert responses[-1]["faces"][0]["box"]["x"] == pytest.approx(expected.x, abs=8)


def test_turns_a_phone_video_upright(
    server: Server, admin: facespace.Client, photos: list[list[Path]], tmp_path: Path
) -> None:
    frames = walk_past(photos[0][1])
    expected = admin.detect(frames[0]).faces[0].box
    for degrees in (90, 180, 270):
        write_video(tmp_path / "in.mp4", [frames[0].rotate(-degrees, expand=True)])
        remux = f"ffmpeg -v error -y -i in.mp4 -c copy -metadata:s:v rotate={degrees} out.mp4"
        subprocess.run(remux.split(), cwd=tmp_path, check=True)
        with run_camera(server, tmp_path / "out.mp4", "--json") as camera:
            assert camera.wait() == 0
            box = camera.read_responses()[0]["faces"][0]["box"]
        assert (box["x"], box["y"]) == pytest.approx((expected.x, expected.y), abs=8)


@pytest.mark.parametrize("ending", ["end of file", "signal"])
def test_reads_a_pipe(
    server: Server, admin: facespace.Client, photos: list[list[Path]], tmp_path: Path, ending: str
) -> None:
    video = write_video(tmp_path / "video.y4m", walk_past(photos[0][1]), "-pix_fmt yuv420p")
    with run_camera(server, "-", "--json") as camera:
        assert camera.process.stdin
        camera.process.stdin.write(video.read_bytes())
        if ending == "signal":
            wait_until(lambda: len(camera.read_responses()) == 10)
            assert camera.stop() == 0
        camera.process.stdin.close()
        assert camera.wait() == 0
        assert len(camera.read_responses()) == 10
    assert list_subjects_seen(admin) == ["Ada"]


def test_keeps_the_events_of_a_file_that_is_cut_short(
    server: Server, admin: facespace.Client, photos: list[list[Path]], tmp_path: Path
) -> None:
    video = write_video(
        tmp_path / "cut.mp4", walk_past(photos[0][1]), f"{H264} -movflags faststart"
    )
    video.write_bytes(video.read_bytes()[:-200])
    with run_camera(server, video) as camera:
        assert camera.wait() == 0
        assert "damaged or cut short" in camera.read_log()
    assert list_subjects_seen(admin) == ["Ada"]


def test_names_the_cause_of_a_failure(server: Server, tmp_path: Path) -> None:
    video = write_video(tmp_path / "video.mp4", [compose_frame(None)])
    (tmp_path / "text.mp4").write_text("not a video")
    cases: list[tuple[Server, list[str | Path], str]] = [
        (server, [tmp_path / "absent.mp4"], "absent.mp4: No such file"),
        (server, [tmp_path / "text.mp4"], "text.mp4: Invalid data"),
        (server, [video, "--filter", "crop=9999:9999"], "do not fit a frame of 480x256"),
        (server, [video, "--input-option", "colour=1"], "no option colour"),
        (server, [video, "--input-format", "vhs"], "no demuxer named vhs"),
        (server, [video, "--gallery", "absent"], "GALLERY_NOT_FOUND"),
        (server, [video, "--false-match-rate", "2"], "false_match_rate"),
        (replace(server, admin_key="wrong"), [video], "KEY_INVALID"),
        (replace(server, address="127.0.0.1:0"), [video, "--timeout", "0.1"], "127.0.0.1:0"),
    ]
    for target, arguments, expected in cases:
        with run_camera(target, *arguments) as camera:
            assert camera.wait() == 1
            assert expected in camera.read_log().splitlines()[-1]
