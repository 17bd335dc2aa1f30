"""Converts the weights and pictures of responses to NumPy arrays."""

import io
from collections.abc import Iterable
from typing import Any, overload

lazy import numpy as np
lazy from numpy.typing import NDArray
lazy from PIL import Image

from facespace.v1.messages import Weights


@overload
def to_array(value: Weights) -> NDArray[np.float32]: ...
@overload
def to_array(value: bytes | Iterable[bytes]) -> NDArray[np.uint8]: ...
def to_array(value: Weights | bytes | Iterable[bytes]) -> NDArray[Any]:
    """Converts weights to a vector, a picture to its pixels, or a list of pictures to a stack.

    A picture has the shape (height, width), or (height, width, 3) in RGB order.
    """
    if isinstance(value, Weights):
        return np.array(value.values, dtype=np.float32)
    if isinstance(value, bytes):
        if not value:
            raise ValueError("the picture is empty: the response does not have this field")
        return np.array(Image.open(io.BytesIO(value)))
    return np.array([to_array(picture) for picture in value], dtype=np.uint8)
