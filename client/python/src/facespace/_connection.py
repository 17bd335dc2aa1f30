"""What the blocking and the asyncio transport share: options, error conversion and retry policy."""

import ipaddress
import os
import random
import re
import time
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message

from facespace import _errors
from facespace._inputs import MAX_MESSAGE_BYTES
from facespace.v1 import errors, messages

INITIAL_BACKOFF_SECONDS = 0.08

type PemFile = str | os.PathLike[str]


@dataclass(eq=False)
class Connection:
    """The options of a client.

    Attributes:
        server: HOST:PORT. The default is $FACESPACE_SERVER, or else 127.0.0.1:50051.
        api_key: The default is $FACESPACE_API_KEY.
        timeout: Seconds for a call with all its attempts, or for each due response of a stream.
        attempts: The most attempts of a call that may be retried.
        tls: By default TLS is used, unless `server` is on loopback and no PEM file is given.
        tls_ca: The CA to trust instead of gRPC's default roots.
        tls_cert: The client's certificate, for mutual TLS.
        tls_key: The private key of `tls_cert`.
    """

    server: str = field(default_factory=lambda: os.getenv("FACESPACE_SERVER") or "127.0.0.1:50051")
    api_key: str = field(default_factory=lambda: os.getenv("FACESPACE_API_KEY", ""), repr=False)
    _: KW_ONLY
    timeout: float = 120
    attempts: int = 5
    tls: bool | None = None
    tls_ca: PemFile | None = None
    tls_cert: PemFile | None = None
    tls_key: PemFile | None = None

    def __post_init__(self) -> None:
        address = re.fullmatch(r"\[?([^/]+?)\]?:[0-9]{1,5}", self.server)
        if not address:
            raise ValueError(f"server must be HOST:PORT, and not {self.server!r}")
        api_key = self.api_key.strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise ValueError("api_key must be one line of ASCII text")
        if not self.timeout > 0 or self.attempts < 1:
            raise ValueError("timeout and attempts must be positive")
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("tls_cert and tls_key must be given together")
        self._metadata = (("authorization", f"Bearer {api_key}"),) if api_key else ()

        is_local = is_loopback(address[1])
        pem_files = (self.tls_ca, self.tls_key, self.tls_cert)
        uses_tls = (not is_local or any(pem_files)) if self.tls is None else self.tls
        pems = (Path(file).read_bytes() if file else None for file in pem_files)
        self._credentials = grpc.ssl_channel_credentials(*pems) if uses_tls else None
        self._channel_options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_retries", 0),
            ("grpc.enable_channelz", 0),
            ("grpc.enable_http_proxy", int(not is_local)),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 2000),
            # Pings fail an open call about 30 s after the server stops responding.
            ("grpc.keepalive_time_ms", 10_000),
            ("grpc.keepalive_timeout_ms", 20_000),
            ("grpc.http2.ping_timeout_ms", 20_000),
            ("grpc.http2.max_pings_without_data", 0),
        ]

    def _get_timeout(self, method: str, timeout: float | None) -> float | None:
        """Returns `timeout` if it is given, or else the default for `method`. None is no limit."""
        if timeout is not None or method in ("ActivateModel", "WatchEvents"):
            return timeout
        return self.timeout

    def _make_timeout_error(self) -> errors.Error:
        return errors.DeadlinePassedError(f"{self.server} did not answer within the deadline")

    def _convert_error(self, failure: grpc.RpcError) -> errors.Error:
        code, message = failure.code(), failure.details() or ""
        reason = _errors.read_reason(failure)
        if reason is None and code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return self._make_timeout_error()
        if reason is None and code == grpc.StatusCode.UNAVAILABLE:
            security = "with TLS" if self._credentials else "without TLS"
            return errors.ServerUnavailableError(
                f"cannot reach a server at {self.server} {security}: {message}"
            )
        return _errors.make_error(code, reason or errors.Error.reason, message)


class RetryPolicy:
    """The attempts of one call. Fills in an empty `request_id`, which makes a write idempotent."""

    def __init__(
        self, connection: Connection, method: str, request: Any, timeout: float | None
    ) -> None:
        if getattr(request, "request_id", None) == "":
            request.request_id = os.urandom(16).hex()
        timeout = connection._get_timeout(method, timeout)
        self._connection = connection
        self._request = request
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._failure_count = 0

    def get_remaining_seconds(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def get_backoff_or_raise(self, failure: grpc.RpcError) -> float:
        """Returns the seconds to wait before the next attempt, or raises `failure` as an Error."""
        error = self._connection._convert_error(failure)
        backoff = INITIAL_BACKOFF_SECONDS * 2.0**self._failure_count * random.uniform(0.75, 1.25)
        self._failure_count += 1
        remaining = self.get_remaining_seconds()
        is_retryable = isinstance(error, errors.OverloadedError | errors.RateLimitedError) or (
            isinstance(error, errors.ServerUnavailableError) and is_idempotent(self._request)
        )
        has_time = remaining is None or remaining > backoff
        if is_retryable and has_time and self._failure_count < self._connection.attempts:
            return backoff
        raise error from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_idempotent(request: Message) -> bool:
    """Returns whether `request` can be retried when its outcome is unknown."""
    match request:
        case messages.IdentifyRequest():
            return not request.learn
        case messages.IdentifyBatch():
            return not any(item.learn for item in request.items)
        case messages.EnrollBatch():
            # The server deduplicates a subject's images.
            return all(not item.mode or item.request_id for item in request.items)
    return not isinstance(request, messages.CreateKeyRequest | messages.CreateWebhookRequest)


def get_method_path(method: str) -> str:
    return f"/facespace.v1.FaceSpace/{method}"


def serialize_request(request: Message) -> bytes:
    data = request.SerializeToString()
    if len(data) > MAX_MESSAGE_BYTES:
        raise errors.LimitExceededError(
            f"a request of {len(data)} bytes is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB"
        )
    return data
