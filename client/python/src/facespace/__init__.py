"""The client of the facespace face recognition service.

    client = facespace.Client("127.0.0.1:50051", api_key=key)
    client.enroll("Ada", "ada.jpg")
    print(client.identify("visitor.jpg").faces[0].subject)

Every message, enum and enum value of the API is also a name in this module.
"""

from facespace._arrays import to_array as to_array
from facespace._inputs import ImageLike as ImageLike
from facespace._inputs import make_input as make_input
from facespace.v1 import methods as _methods
from facespace.v1.errors import *
from facespace.v1.messages import *


class Client(_methods.Methods):
    """A blocking client. Thread-safe. It connects at the first call, and reconnects as needed."""


class AsyncClient(_methods.AsyncMethods):
    """A client for asyncio, with the methods of `Client`. It belongs to one event loop."""
