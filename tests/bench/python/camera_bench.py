"""Measures facespace-camera on 720p H.264 at 10 frames a second, from an RTSP server on loopback.

The baseline is ffmpeg, which decodes the same streams at the same time and discards the frames.
"""

import math
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import numpy as np
from cameras import (
    PASSWORD,
    CameraProcess,
    build_sface_model,
    get_data_path,
    list_fei_people,
    run_camera,
    run_rtsp_server,
    wait_until,
    write_video,
)
from PIL import Image
from servers import Server, run_process, run_server

import facespace

SIZE = (1280, 720)
FRAMES_PER_SECOND = 10
CLIP_FRAME_COUNT = 40
MEASURED_SECONDS = 16
# A typical camera's settings: High profile, 2 Mbit/s, a key frame every 2 seconds.
ENCODER_OPTIONS = "-c:v libx264 -preset veryfast -bf 0 -g 20 -b:v 2M -pix_fmt yuv420p"


def write_clip(path: Path, photo: Path | None, is_moving: bool) -> Path:
    """Writes a scene with sensor noise, in which `photo` sways and tilts if `is_moving`."""
    rng = np.random.default_rng(1)
    background = Image.open(min(get_data_path("nonface").iterdir())).convert("RGB").resize(SIZE)
    frames = []
    for index in range(CLIP_FRAME_COUNT):
        phase = math.sin(2 * math.pi * index / CLIP_FRAME_COUNT) if is_moving else 0
        scene = background.copy()
        if photo:
            tilted = Image.open(photo).rotate(8 * phase, Image.Resampling.BILINEAR)
            scene.paste(tilted, (400 + round(200 * phase), 200))
        noise = rng.integers(-3, 4, (SIZE[1], SIZE[0], 1), dtype=np.int16)
        frames.append(Image.fromarray((np.asarray(scene) + noise).clip(0, 255).astype(np.uint8)))
    return write_video(path, frames, ENCODER_OPTIONS)


def get_cpu_seconds(pid: int) -> float:
    return time.clock_gettime((~pid << 3) | 2)  # The id that clock_getcpuclockid returns.


def count_frames(camera: CameraProcess) -> int:
    """Returns how many frames the camera had decoded, up to the last one that was answered."""
    return int(camera.read_responses()[-1]["frame"]) + 1


def measure_scene(title: str, clips: list[Path], server: Server, rtsp_address: str) -> None:
    with ExitStack() as stack:
        cameras, decoders = [], []
        for clip in clips:
            url = f"{rtsp_address}/{clip.stem}"
            publish = f"ffmpeg -v error -re -stream_loop -1 -i {clip} -c copy -f rtsp"
            stack.enter_context(
                run_process(
                    [*publish.split(), "-nostdin", "-rtsp_transport", "tcp", f"rtsp://{url}"]
                )
            )
            camera = stack.enter_context(
                run_camera(
                    server, f"rtsp://admin@{url}", "--json", name=clip.stem, password=PASSWORD
                )
            )
            wait_until(camera.read_responses)
            cameras.append(camera)
            source = f"rtsp://admin:{quote(PASSWORD, safe='')}@{url}"
            decode = (
                f"ffmpeg -v quiet -nostdin -threads 1 -rtsp_transport tcp -i {source} -f null -"
            )
            decoders.append(stack.enter_context(run_process(decode.split())))
        time.sleep(4)

        groups = [[d.pid for d in decoders], [c.process.pid for c in cameras], [server.pid]]
        start_cpu = [sum(map(get_cpu_seconds, pids)) for pids in groups]
        start_responses = [len(camera.read_responses()) for camera in cameras]
        start_frames = [count_frames(camera) for camera in cameras]
        start = time.monotonic()
        # How far each camera's answers have fallen behind the clock since `start`.
        delays = []
        while (elapsed := time.monotonic() - start) < MEASURED_SECONDS:
            for camera, first in zip(cameras, start_frames, strict=True):
                delays.append(elapsed - (count_frames(camera) - first) / FRAMES_PER_SECOND)
            time.sleep(0.53)
        decoding, capturing, serving = (
            100 * (sum(map(get_cpu_seconds, pids)) - before) / elapsed
            for pids, before in zip(groups, start_cpu, strict=True)
        )
        responses = [
            response
            for camera, first in zip(cameras, start_responses, strict=True)
            for response in camera.read_responses()[first:]
        ]

    print(title)
    print(
        f"  % of a core: decoding alone {decoding:.1f}, facespace-camera {capturing:.1f}, "
        f"server {serving:.1f}; together {(capturing + serving) / decoding:.2f}x decoding alone"
    )
    if len(clips) > 1:
        named_count = sum(any("subject" in face for face in r["faces"]) for r in responses)
        quarter = len(delays) // 4
        growth = statistics.mean(delays[-quarter:]) - statistics.mean(delays[:quarter])
        print(
            f"  {len(responses) / elapsed / len(clips):.1f} frames a second for each camera, "
            f"{100 * named_count / len(responses):.0f}% with a name; the delay changed by "
            f"{1000 * growth:+.0f} ms from the first quarter to the last"
        )


def main() -> None:
    people = list_fei_people(20)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        with (
            run_rtsp_server(directory) as rtsp_address,
            run_server(directory, "--model", build_sface_model(directory)) as server,
            facespace.Client(server.address, server.admin_key) as client,
        ):
            for index, person in enumerate(people):
                client.enroll(f"person {index}", person[0])
            scenes: dict[str, list[tuple[Path | None, bool]]] = {
                "four cameras, each with a moving face": [(p[1], True) for p in people[:4]],
                "one camera, still and empty": [(None, False)],
                "one camera, still with a face": [(people[0][1], False)],
            }
            for number, (title, contents) in enumerate(scenes.items()):
                clips = [
                    write_clip(directory / f"camera-{number}-{index}.mp4", *content)
                    for index, content in enumerate(contents)
                ]
                measure_scene(title, clips, server, rtsp_address)


if __name__ == "__main__":
    main()
