"""Blocking calls and streams. The generated methods call these by the RPC's name."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from facespace._connection import Connection, RetryPolicy, get_method_path, serialize_request


class Transport(Connection):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._channel = (
            grpc.secure_channel(self.server, self._credentials, self._channel_options)
            if self._credentials
            else grpc.insecure_channel(self.server, self._channel_options)
        )

    def close(self) -> None:
        """Closes the connection, and cancels the open calls."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _call[R: Message](
        self, method: str, request: Message, response_type: type[R], timeout: float | None
    ) -> R:
        policy = RetryPolicy(self, method, request, timeout)
        data = serialize_request(request)
        invoke: Callable[..., bytes] = self._channel.unary_unary(get_method_path(method))
        while True:
            try:
                remaining = policy.get_remaining_seconds()
                return response_type.FromString(invoke(data, remaining, self._metadata))
            except grpc.RpcError as failure:
                time.sleep(policy.get_backoff_or_raise(failure))

    def _call_pages[R: Message](
        self, method: str, request: Any, response_type: type[R], timeout: float | None
    ) -> Iterator[R]:
        while True:
            page: Any = self._call(method, request, response_type, timeout)
            request.page_token = page.next_page_token
            yield page
            if not request.page_token:
                return

    def _read(self, call: Any, timeout: float | None) -> bytes | None:
        """Returns the next response of `call`, or None once it has ended without an error."""
        has_expired = threading.Event()

        def cancel_call() -> None:
            has_expired.set()
            call.cancel()

        # A gRPC deadline would cover the whole stream.
        timer = threading.Timer(timeout or 0, cancel_call)
        if timeout is not None:
            timer.start()
        try:
            response: bytes | None = next(call, None)
            return response
        except grpc.RpcError as failure:
            expired = has_expired.is_set()
            raise (
                self._make_timeout_error() if expired else self._convert_error(failure)
            ) from None
        finally:
            timer.cancel()

    def _receive[R: Message](
        self, method: str, request: Message, response_type: type[R], timeout: float | None
    ) -> Iterator[R]:
        invoke: Callable[..., Any] = self._channel.unary_stream(get_method_path(method))
        call = invoke(serialize_request(request), metadata=self._metadata)
        try:
            # The server writes a whole archive before its first chunk, so that has no default.
            while (response := self._read(call, timeout)) is not None:
                yield response_type.FromString(response)
                timeout = self._get_timeout(method, timeout)
        finally:
            call.cancel()

    def _exchange[R: Message](
        self,
        method: str,
        requests: Iterable[Message],
        response_type: type[R],
        timeout: float | None,
    ) -> Iterator[R]:
        """Sends each request once the one before it is answered, so that none is dropped."""
        timeout = self._get_timeout(method, timeout)
        outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        invoke: Callable[..., Any] = self._channel.stream_stream(get_method_path(method))
        call = invoke(iter(outgoing.get, None), metadata=self._metadata)
        try:
            for request in requests:
                outgoing.put(serialize_request(request))
                if (response := self._read(call, timeout)) is None:
                    return
                yield response_type.FromString(response)
            outgoing.put(None)
            while (response := self._read(call, timeout)) is not None:
                yield response_type.FromString(response)
        finally:
            call.cancel()
            outgoing.put(None)  # Ends the thread in which gRPC consumes `outgoing`.

    def _upload[R: Message](
        self,
        method: str,
        requests: Iterable[Message],
        response_type: type[R],
        timeout: float | None,
    ) -> R:
        """Exchanges all of `requests`, and merges their responses."""
        merged = response_type()
        for response in self._exchange(method, requests, response_type, timeout):
            merged.MergeFrom(response)
        return merged

    @staticmethod
    def _map[T, U](convert: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        return map(convert, items)

    @staticmethod
    def _flatten[T, U](get_items: Callable[[T], Iterable[U]], pages: Iterable[T]) -> Iterator[U]:
        return (item for page in pages for item in get_items(page))
