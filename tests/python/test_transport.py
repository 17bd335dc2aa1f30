"""Retries and timeouts, against a scripted server."""

from collections.abc import Callable
from typing import Any

import pytest
from servers import ScriptedServer

import facespace
from facespace import _connection

type Connect = Callable[..., facespace.Client]


@pytest.fixture(autouse=True)
def shorten_backoff(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_connection, "INITIAL_BACKOFF_SECONDS", 0.001)


def test_retries_a_write_with_one_request_id(connect: Connect, scripted: ScriptedServer) -> None:
    scripted.steps = ["OVERLOADED", "disconnect", "RATE_LIMITED"]
    client = connect(scripted.address)
    client.enroll("Ada", b"image")
    client.enroll("Ada", b"image")
    ids = [facespace.EnrollRequest.FromString(data).request_id for data in scripted.requests]
    assert ids == [ids[0]] * 4 + [ids[4]]
    assert "" != ids[0] != ids[4]


def test_stops_after_the_last_attempt(connect: Connect, scripted: ScriptedServer) -> None:
    scripted.steps = ["OVERLOADED"] * 5
    with pytest.raises(facespace.OverloadedError):
        connect(scripted.address, attempts=3).get_status()
    assert len(scripted.requests) == 3


def test_does_not_repeat_what_is_not_idempotent(connect: Connect, scripted: ScriptedServer) -> None:
    client = connect(scripted.address)
    calls: list[Callable[[], object]] = [
        lambda: client.identify(b"image", learn=True),
        lambda: client.identify_batch([facespace.IdentifyRequest(learn=True)]),
        lambda: client.enroll_batch([facespace.EnrollRequest(mode="ENROLL_MODE_REPLACE")]),
        lambda: client.create_key("door"),
        lambda: client.create_webhook("http://127.0.0.1/"),
    ]
    for call in calls:
        scripted.steps = ["disconnect"]
        with pytest.raises(facespace.ServerUnavailableError):
            call()
    assert len(scripted.requests) == len(calls)


def test_an_unknown_reason_raises_the_class_of_its_code(
    connect: Connect, scripted: ScriptedServer
) -> None:
    scripted.steps = ["NEWER_REASON"]
    with pytest.raises(facespace.Error) as caught:
        connect(scripted.address).get_status()
    assert (caught.type, caught.value.reason) == (facespace.ResourceExhaustedError, "NEWER_REASON")


def test_times_out_calls_and_streams(connect: Connect, scripted: ScriptedServer) -> None:
    scripted.steps = ["hang"] * 3
    client = connect(scripted.address, timeout=0.05)
    with pytest.raises(facespace.DeadlinePassedError):
        client.get_status()
    with pytest.raises(facespace.DeadlinePassedError):
        list(client.track([b"frame"]))
    with pytest.raises(facespace.DeadlinePassedError):
        list(client.backup(timeout=0.05))


def test_leaving_a_stream_cancels_it(scripted: ScriptedServer) -> None:
    with facespace.Client(scripted.address) as client:
        for _ in client.track([b"frame"] * 3):
            break
        assert scripted.call_ended.wait(60)
    assert len(scripted.requests) == 1


def test_refuses_an_oversized_request_without_sending_it(
    connect: Connect, scripted: ScriptedServer
) -> None:
    with pytest.raises(facespace.LimitExceededError, match="65 MiB"):
        connect(scripted.address).identify(bytes(66 << 20))
    assert not scripted.requests


@pytest.mark.parametrize(
    "options",
    [
        {"server": "http://127.0.0.1:8080"},
        {"server": "localhost"},
        {"api_key": "secret\nkey"},
        {"timeout": 0},
        {"tls_cert": "tls.crt"},
    ],
)
def test_names_a_bad_option(options: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=next(iter(options))) as caught:
        facespace.Client(**options)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("server", "uses_tls"),
    [("localhost:1", False), ("[::1]:1", False), ("127.1.2.3:1", False), ("127.example:1", True)],
)
def test_sends_a_key_in_plain_text_only_on_loopback(server: str, uses_tls: bool) -> None:
    client = facespace.AsyncClient(server, "secret")  # It does not connect.
    assert (client._credentials is not None) == uses_tls
    assert "secret" not in repr(client)
