"""Times Identify of one photo from Python and from C++, in alternating rounds on one server."""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from cameras import build_sface_model, get_data_path
from servers import Server, run_server

import facespace

ROUND_COUNT = 8
CALL_COUNT = 60


def time_cpp(server: Server, photo: Path) -> list[float]:
    command = ["time_identify", server.address, str(photo), str(CALL_COUNT)]
    output = subprocess.check_output(
        command, env=os.environ | {"FACESPACE_API_KEY": server.admin_key}
    )
    return [float(line) for line in output.split()]


def time_blocking(server: Server, photo: Path) -> list[float]:
    data, seconds = photo.read_bytes(), []
    with facespace.Client(server.address, server.admin_key) as client:
        for _ in range(CALL_COUNT):
            start = time.perf_counter()
            assert client.identify(data).faces
            seconds.append(time.perf_counter() - start)
    return seconds


async def time_asyncio(server: Server, photo: Path) -> list[float]:
    data, seconds = photo.read_bytes(), []
    async with facespace.AsyncClient(server.address, server.admin_key) as client:
        for _ in range(CALL_COUNT):
            start = time.perf_counter()
            assert (await client.identify(data)).faces
            seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    photos = [min(person.iterdir()) for person in sorted(get_data_path("lfw").iterdir())[:100]]
    for model in ("stock", "sface"):
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            argument = build_sface_model(directory) if model == "sface" else model
            with run_server(directory, "--model", argument) as server:
                with facespace.Client(server.address, server.admin_key) as client:
                    inputs = (facespace.make_input(p, face="FACE_CHOICE_CENTRAL") for p in photos)
                    client.enroll_batch(
                        facespace.EnrollRequest(subject=str(index), input=face)
                        for index, face in enumerate(inputs)
                    )
                seconds: dict[str, list[float]] = defaultdict(list)
                for _ in range(ROUND_COUNT):
                    seconds["C++"] += time_cpp(server, photos[0])
                    seconds["Client"] += time_blocking(server, photos[0])
                    seconds["AsyncClient"] += asyncio.run(time_asyncio(server, photos[0]))
        baseline = statistics.median(seconds["C++"])
        for caller, samples in seconds.items():
            median = statistics.median(samples)
            print(f"{model:6} {caller:12} median {median * 1000:5.2f} ms  {median / baseline:.2f}x")


if __name__ == "__main__":
    main()
