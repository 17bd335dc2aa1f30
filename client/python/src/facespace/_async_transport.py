"""The functions of `_transport`, for asyncio."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from facespace._connection import Connection, RetryPolicy, get_method_path, serialize_request


async def iterate_async[T](items: Iterable[T] | AsyncIterable[T]) -> AsyncIterator[T]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item


class AsyncTransport(Connection):
    @functools.cached_property
    def _channel(self) -> Any:
        """Created at the first call, since a channel binds to the running event loop."""
        if self._credentials:
            return grpc.aio.secure_channel(self.server, self._credentials, self._channel_options)
        return grpc.aio.insecure_channel(self.server, self._channel_options)

    async def close(self) -> None:
        """Closes the connection, and cancels the open calls."""
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _call[R: Message](
        self, method: str, request: Message, response_type: type[R], timeout: float | None
    ) -> R:
        policy = RetryPolicy(self, method, request, timeout)
        data = serialize_request(request)
        invoke = self._channel.unary_unary(get_method_path(method))
        while True:
            try:
                call = invoke(data, timeout=policy.get_remaining_seconds(), metadata=self._metadata)
                return response_type.FromString(await call)
            except grpc.RpcError as failure:
                await asyncio.sleep(policy.get_backoff_or_raise(failure))

    async def _call_pages[R: Message](
        self, method: str, request: Any, response_type: type[R], timeout: float | None
    ) -> AsyncIterator[R]:
        while True:
            page: Any = await self._call(method, request, response_type, timeout)
            request.page_token = page.next_page_token
            yield page
            if not request.page_token:
                return

    async def _read(self, call: Any, timeout: float | None, request: bytes | None = None) -> Any:
        """Sends `request`, if any. Returns the next response, or None once `call` has ended."""
        try:
            async with asyncio.timeout(timeout):
                if request is not None:
                    # A write to a call that has ended fails without the status, which `read` has.
                    with contextlib.suppress(asyncio.InvalidStateError, grpc.RpcError):
                        await call.write(request)
                response = await call.read()
        except TimeoutError:
            raise self._make_timeout_error() from None
        except grpc.RpcError as failure:
            raise self._convert_error(failure) from None
        return response if isinstance(response, bytes) else None

    async def _receive[R: Message](
        self, method: str, request: Message, response_type: type[R], timeout: float | None
    ) -> AsyncIterator[R]:
        invoke = self._channel.unary_stream(get_method_path(method))
        call = invoke(serialize_request(request), metadata=self._metadata)
        try:
            while (response := await self._read(call, timeout)) is not None:
                yield response_type.FromString(response)
                timeout = self._get_timeout(method, timeout)
        finally:
            call.cancel()

    async def _exchange[R: Message](
        self,
        method: str,
        requests: Iterable[Message] | AsyncIterable[Message],
        response_type: type[R],
        timeout: float | None,
    ) -> AsyncIterator[R]:
        timeout = self._get_timeout(method, timeout)
        call = self._channel.stream_stream(get_method_path(method))(metadata=self._metadata)
        try:
            async for request in iterate_async(requests):
                response = await self._read(call, timeout, serialize_request(request))
                if response is None:
                    return
                yield response_type.FromString(response)
            await call.done_writing()
            while (response := await self._read(call, timeout)) is not None:
                yield response_type.FromString(response)
        finally:
            call.cancel()

    async def _upload[R: Message](
        self,
        method: str,
        requests: Iterable[Message],
        response_type: type[R],
        timeout: float | None,
    ) -> R:
        merged = response_type()
        async for response in self._exchange(method, requests, response_type, timeout):
            merged.MergeFrom(response)
        return merged

    @staticmethod
    def _map[T, U](
        convert: Callable[[T], U], items: Iterable[T] | AsyncIterable[T]
    ) -> AsyncIterator[U]:
        return (convert(item) async for item in iterate_async(items))

    @staticmethod
    def _flatten[T, U](
        get_items: Callable[[T], Iterable[U]], pages: AsyncIterable[T]
    ) -> AsyncIterator[U]:
        return (item async for page in pages for item in get_items(page))
