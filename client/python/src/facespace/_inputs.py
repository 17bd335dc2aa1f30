"""Builds requests from paths, bytes, NumPy arrays and PIL images."""

import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from google.protobuf.message import Message
lazy import numpy as np
lazy from numpy.typing import NDArray
lazy from PIL import Image, ImageOps

from facespace.v1 import errors, messages

# As in proto/limits.h.
MAX_IMAGE_BYTES = 32 << 20
MAX_MESSAGE_BYTES = 2 * MAX_IMAGE_BYTES + (1 << 20)

# The size that a part of a model, or a message of Cluster, is filled to.
PART_BYTES = 4 << 20
MAX_PART_ITEMS = 1000

# By the number of channels.
PIXEL_FORMATS = {
    1: messages.PIXEL_FORMAT_UNSPECIFIED,
    3: messages.PIXEL_FORMAT_RGB,
    4: messages.PIXEL_FORMAT_RGBA,
}

type FileLike = str | os.PathLike[str] | bytes | bytearray | memoryview
type ImageLike = FileLike | NDArray[np.uint8] | Image.Image | messages.Weights | messages.Input
type BoxLike = messages.Box | tuple[int, int, int, int]


def make_message[M: Message](message_type: type[M], **fields: Any) -> M:
    """Calls `message_type(**fields)`, but refuses what protobuf would silently drop or split."""
    given = {name: value for name, value in fields.items() if value is not None}
    descriptors = message_type.DESCRIPTOR.fields_by_name
    oneof_members: dict[str, str] = {}
    for name, value in given.items():
        field = descriptors[name]
        if field.is_repeated and isinstance(value, str):
            raise TypeError(f"{name} must be a collection, and not a str")
        if (oneof := field.containing_oneof) and oneof_members.setdefault(oneof.name, name) != name:
            raise ValueError(f"{oneof_members[oneof.name]} and {name} cannot both be given")
    return message_type(**given)


def make_input(
    image: ImageLike,
    *,
    face: messages.FaceChoice | str | None = None,
    box: BoxLike | None = None,
    eyes: messages.Eyes | None = None,
    min_face_size: int | None = None,
    min_confidence: float | None = None,
) -> messages.Input:
    """Converts `image` to the message that requests carry.

    Args:
        image: The path or the bytes of an image file, a PIL image, weights from `project`, or an
            array of uint8 with the shape (height, width) or (height, width, channels), where the
            channels are grey, RGB or RGBA.
        face: Which face to take, such as FACE_CHOICE_LARGEST.
        box: Where the face is: a response's box, or (x, y, width, height).
        eyes: Where its eyes are, instead of `box`.
        min_face_size: The side in pixels of the smallest face to search for.
        min_confidence: Ignores the faces whose detection is less confident, from 0 to 1.
    """
    if isinstance(box, tuple):
        x, y, width, height = box
        box = messages.Box(x=x, y=y, width=width, height=height)
    result = convert_image(image)
    result.MergeFrom(
        make_message(
            messages.Input,
            face=face,
            box=box,
            eyes=eyes,
            min_face_size=min_face_size,
            min_confidence=min_confidence,
        )
    )
    return result


def convert_image(image: ImageLike) -> messages.Input:
    # NumPy and Pillow come last, so that files do not import them.
    match image:
        case str() | os.PathLike():
            with Path(image).open("rb") as file:
                if os.fstat(file.fileno()).st_size > MAX_IMAGE_BYTES:
                    limit = MAX_IMAGE_BYTES >> 20
                    raise errors.ImageTooLargeError(f"{image} is over the limit of {limit} MiB")
                return messages.Input(image=file.read())
        case bytes() | bytearray() | memoryview():
            return messages.Input(image=bytes(image))
        case messages.Weights():
            return messages.Input(weights=image)
        case messages.Input():
            copy = messages.Input()
            copy.CopyFrom(image)
            return copy
        case np.ndarray():
            return convert_array(image)
        case Image.Image():
            return convert_pil_image(image)
    raise TypeError(
        f"image must be a path, bytes, a NumPy array or a PIL image, and not {type(image).__name__}"
    )


def convert_array(array: NDArray[Any]) -> messages.Input:
    if array.dtype != np.uint8:
        raise TypeError(f"an image array must have the dtype uint8, and not {array.dtype}")
    channel_count = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channel_count not in PIXEL_FORMATS:
        raise ValueError(
            "an image array must have the shape (height, width) or (height, width, 1, 3 or 4), "
            f"and not {array.shape}"
        )
    height, width = array.shape[:2]
    if array.nbytes > MAX_IMAGE_BYTES:
        image = Image.fromarray(array.reshape(height, width) if channel_count == 1 else array)
        background = Image.new("RGB", image.size, "white")
        background.paste(image, mask=image if channel_count == 4 else None)
        file = io.BytesIO()
        background.save(file, "JPEG", quality=95)
        return messages.Input(image=file.getvalue())
    pixel_format = PIXEL_FORMATS[channel_count]
    pixels = messages.Pixels(width=width, height=height, data=array.tobytes(), format=pixel_format)
    return messages.Input(pixels=pixels)


def convert_pil_image(image: Image.Image) -> messages.Input:
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I;16"):  # Pillow's own conversion would clip the levels to 255.
        return convert_array((np.asarray(upright) >> 8).astype(np.uint8))
    if upright.mode in ("I", "F"):
        raise TypeError(f"a PIL image of mode {upright.mode} has no fixed range; convert it to L")
    if upright.has_transparency_data:
        upright = upright.convert("RGBA")
    elif upright.mode not in ("L", "RGB"):
        upright = upright.convert("RGB")
    return convert_array(np.asarray(upright))


def get_source(source: str | None, image: ImageLike) -> str | None:
    """Returns `source`, which defaults to the path of `image`."""
    if source is None and isinstance(image, str | os.PathLike):
        return os.fsencode(image).decode(errors="backslashreplace")
    return source


def make_frame_converter(
    template: messages.TrackRequest,
) -> Callable[[ImageLike | messages.TrackRequest], messages.TrackRequest]:
    """Returns a function that numbers frames from 0, and gives each the fields of `template`."""
    frame_numbers = itertools.count()

    def convert_frame(frame: ImageLike | messages.TrackRequest) -> messages.TrackRequest:
        if not isinstance(frame, messages.TrackRequest):
            frame = messages.TrackRequest(input=make_input(frame))
        request = messages.TrackRequest(frame=next(frame_numbers))
        request.MergeFrom(template)
        request.MergeFrom(frame)
        return request

    return convert_frame


def split_model(file: FileLike) -> Iterator[messages.UploadModelRequest]:
    data = Path(file).read_bytes() if isinstance(file, str | os.PathLike) else bytes(file)
    for start in range(0, max(len(data), 1), PART_BYTES):
        end = start + PART_BYTES
        yield messages.UploadModelRequest(data=data[start:end], last=end >= len(data))


def split_cluster_request(
    template: messages.ClusterRequest, images: Iterable[ImageLike]
) -> Iterator[messages.ClusterRequest]:
    """Yields the messages that carry `images`, each with the fields of `template`."""
    if isinstance(images, str | bytes):
        raise TypeError("images must be a collection of images, and not one image")
    request, byte_count = messages.ClusterRequest(more=True), 0
    for image in images:
        request.items.append(make_input(image))
        byte_count += request.items[-1].ByteSize()
        if byte_count >= PART_BYTES or len(request.items) == MAX_PART_ITEMS:
            request.MergeFrom(template)
            yield request
            request, byte_count = messages.ClusterRequest(more=True), 0
    request.MergeFrom(template)
    request.more = False
    yield request
