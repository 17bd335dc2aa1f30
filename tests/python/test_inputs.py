"""The conversion of images and arguments."""

import io
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import ExifTags, Image

import facespace
from facespace import _inputs


def get_pixels(image: facespace.ImageLike) -> Any:
    pixels = facespace.make_input(image).pixels
    return np.frombuffer(pixels.data, np.uint8).reshape(pixels.height, pixels.width, -1)


def test_any_view_of_an_array_keeps_its_pixels() -> None:
    rng = np.random.default_rng(1)
    for _ in range(100):
        shape = (*rng.integers(1, 9, size=2), rng.choice([1, 3, 4]))
        rows, columns = (slice(None, None, rng.choice([-2, -1, 1, 2])) for _ in range(2))
        view = rng.integers(256, size=shape, dtype=np.uint8)[rows, columns].swapaxes(0, 1)
        assert np.array_equal(get_pixels(view), view)


def test_a_pil_image_is_sent_upright_and_in_8_bits() -> None:
    sideways = Image.frombytes("L", (2, 1), bytes([10, 20]))
    sideways.getexif()[ExifTags.Base.Orientation] = 6
    assert get_pixels(sideways).tolist() == [[[10]], [[20]]]
    assert get_pixels(Image.new("I;16", (1, 1), 0x8000)).tolist() == [[[128]]]
    assert get_pixels(Image.new("CMYK", (1, 1), (0, 255, 255, 0))).tolist() == [[[255, 0, 0]]]
    assert get_pixels(Image.new("LA", (1, 1), (7, 9))).tolist() == [[[7, 7, 7, 9]]]


def test_an_array_over_the_limit_is_sent_as_jpeg(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_inputs, "MAX_IMAGE_BYTES", 1000)
    transparent = np.zeros((20, 30, 4), np.uint8)
    sent = Image.open(io.BytesIO(facespace.make_input(transparent).image))
    assert (sent.format, sent.size, sent.getpixel((0, 0))) == ("JPEG", (30, 20), (255, 255, 255))


def test_refuses_bad_arguments_by_name(tmp_path: Path) -> None:
    client: Any = facespace.Client("127.0.0.1:1")
    with pytest.raises(TypeError, match="uint8, and not float64"):
        client.identify(np.zeros((8, 8)))
    with pytest.raises(ValueError, match=r"not \(3, 8, 8\)"):
        client.identify(np.zeros((3, 8, 8), np.uint8))
    with pytest.raises(TypeError, match="not NoneType"):
        client.identify(None)
    with pytest.raises(ValueError, match="false_match_rate and max_distance"):
        client.identify(b"image", false_match_rate=0.1, max_distance=1)
    with pytest.raises(TypeError, match="galleries must be a collection"):
        client.create_key("door", galleries="staff")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 1 << 40)
    with pytest.raises(facespace.ImageTooLargeError, match="32 MiB"):
        client.identify(tmp_path / "huge")


def test_a_file_name_that_is_not_utf8_gives_a_valid_source() -> None:
    assert _inputs.get_source(None, os.fsdecode(b"caf\xe9.jpg")) == r"caf\xe9.jpg"


def test_files_load_neither_numpy_nor_pillow() -> None:
    code = (
        "import sys, facespace; facespace.make_input(b''); "
        "assert not {'numpy', 'PIL'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
