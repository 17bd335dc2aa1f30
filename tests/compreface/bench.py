"""Times Identify of a photo through CompreFace's route and through the JSON API."""

import http.client
import io
import statistics
import tempfile
import time
from pathlib import Path

from PIL import Image
from urllib3 import encode_multipart_formdata

from service import ADMIN_KEY, DATA, Server, list_lfw_people, prepare_model

MEMBER_COUNT = 200
MAX_RATIO = 1.2


def time_call(connection: http.client.HTTPConnection, path: str, part: str, image: bytes) -> float:
    """Returns milliseconds."""
    body, content_type = encode_multipart_formdata({part: ("photo.jpg", image)})
    headers = {"Content-Type": content_type, "Authorization": f"Bearer {ADMIN_KEY}",
               "x-api-key": ADMIN_KEY}
    start = time.perf_counter()
    connection.request("POST", path, body, headers)
    response = connection.getresponse()
    text = response.read()
    elapsed = time.perf_counter() - start
    assert response.status == 200, text
    return 1000 * elapsed


def make_hd_frame(photo: Path) -> bytes:
    frame = Image.new("RGB", (1920, 1080), "grey")
    frame.paste(Image.open(photo).resize((500, 500)), (700, 300))
    file = io.BytesIO()
    frame.save(file, "JPEG", quality=90)
    return file.getvalue()


def compare_routes(server: Server, label: str, images: list[bytes]) -> bool:
    """Prints the medians of alternating calls. Returns whether their ratio is within the limit."""
    routes = [("/v1/Identify", "image"),
              ("/api/v1/recognition/recognize?det_prob_threshold=0.8", "file")]
    times: dict[tuple[str, str], list[float]] = {route: [] for route in routes}
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    for image in images:
        routes.reverse()
        for route in routes:
            times[route].append(time_call(connection, *route, image))
    connection.close()
    own, adapter = (statistics.median(each) for each in times.values())
    print(f"{label:<20} JSON API {own:6.2f} ms, CompreFace route {adapter:6.2f} ms, "
          f"ratio {adapter / own:.2f}, medians of {len(images)}")
    return adapter / own <= MAX_RATIO


def main() -> int:
    if not (DATA / "lfw").is_dir():
        print("missing data set: lfw")
        return 0
    members = [photos for photos in list_lfw_people() if len(photos) > 1][:MEMBER_COUNT]
    probes = [photos[1] for photos in members]
    results = []
    for model in ("stock", "sface"):
        with (tempfile.TemporaryDirectory() as directory,
              Server(Path(directory), prepare_model(model, Path(directory))) as server):
            server.enroll_first_photos("default", members)
            results += [
                compare_routes(server, f"{model}, 250x250", [path.read_bytes() for path in probes]),
                compare_routes(server, f"{model}, 1920x1080",
                               [make_hd_frame(path) for path in probes[:40]])]
    return 0 if all(results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
