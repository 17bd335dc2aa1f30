"""A server for each model, a gallery for each test, and photos."""

import io
from collections.abc import Iterator
from pathlib import Path

import pytest
from PIL import Image

from service import DATA, Client, Server, prepare_model

LFW_PEOPLE = ["Colin_Powell", "Gloria_Macapagal_Arroyo", "Hu_Jintao", "Laura_Bush"]


def require_data(name: str) -> None:
    if not (DATA / name).is_dir():
        print(f"\nmissing data set: {name}")  # `./run test` parses this line.
        pytest.skip()


class Photos:
    """Samples 1 to 4 of people 1 to 4. A person's samples are framings of one photo, so they match
    under any model."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        for person, name in enumerate(LFW_PEOPLE, start=1):
            photo = Image.open(min((DATA / "lfw" / name).iterdir()))
            for sample in range(1, 5):
                framed = photo.resize((300, 360), box=(48 + sample, 30, 195 + 3 * sample, 212))
                framed.save(self.get_path(person, sample))
        self.blank = self.encode_png(Image.new("L", (300, 360), 128))
        # Person 1, and a smaller person 2 to the right.
        pair = Image.new("L", (600, 360), 128)
        pair.paste(Image.open(self.get_path(1, 2)))
        pair.paste(Image.open(self.get_path(2, 2)).resize((210, 252)), (350, 50))
        self.pair = self.encode_png(pair)

    @staticmethod
    def encode_png(image: Image.Image) -> bytes:
        file = io.BytesIO()
        image.save(file, "PNG")
        return file.getvalue()

    def get_path(self, person: int, sample: int) -> Path:
        return self.directory / f"{person}-{sample}.png"

    def read(self, person: int, sample: int) -> bytes:
        return self.get_path(person, sample).read_bytes()


@pytest.fixture(scope="session")
def photos(tmp_path_factory: pytest.TempPathFactory) -> Photos:
    require_data("lfw")
    return Photos(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="session", params=["stock", "sface"])
def server(request: pytest.FixtureRequest,
           tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    if request.param == "sface":
        require_data("models")
    directory = tmp_path_factory.mktemp("server")
    with Server(directory, prepare_model(request.param, directory)) as started:
        yield started


@pytest.fixture
def gallery(server: Server) -> str:
    return server.create_gallery()


@pytest.fixture
def client(server: Server, gallery: str) -> Client:
    return server.create_client("enrol", gallery)
