"""A real facespace-server, and a scripted one that fails on demand."""

import os
import subprocess
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from facespace.v1.error_details_pb2 import RpcErrorInfo, RpcStatus


@dataclass
class Server:
    address: str
    admin_key: str
    pid: int


@contextmanager
def run_process(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Starts `command`, and kills it on exit."""
    with subprocess.Popen(command, bufsize=0, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def run_server(
    directory: Path, *flags: str | Path, listen: str = "127.0.0.1:0"
) -> Iterator[Server]:
    """Runs the facespace-server on the PATH, with its store in `directory`."""
    addresses = ["--listen", listen, "--http-listen", "127.0.0.1:0"]
    xdg = {"XDG_DATA_HOME": str(directory), "XDG_STATE_HOME": str(directory)}
    with (
        (directory / "server.log").open("a") as log,
        run_process(
            ["facespace-server", "--data", directory / "store", *addresses, *flags],
            env=os.environ | xdg,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as process,
    ):
        assert process.stdout
        lines = (line.decode().split() for line in process.stdout)
        address = next((words[1] for words in lines if words[:1] == ["gRPC"]), None)
        assert address, (directory / "server.log").read_text()
        yield Server(address, (directory / "store" / "admin.key").read_text().strip(), process.pid)


class ScriptedServer(grpc.GenericRpcHandler):
    """Answers each request of any method with the next of `steps`, and then with empty messages.

    A step is "answer", "hang", "disconnect", or the name of an ErrorReason.
    """

    def __init__(self) -> None:
        self.steps: list[str] = []
        self.requests: list[bytes] = []
        self.call_ended = threading.Event()
        self._server = grpc.server(ThreadPoolExecutor(4), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def stop(self) -> None:
        self._server.stop(grace=None).wait()

    def service(self, handler_call_details: object) -> Any:
        return grpc.stream_stream_rpc_method_handler(self._answer)

    def _answer(self, requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
        has_ended = threading.Event()
        context.add_callback(has_ended.set)
        context.add_callback(self.call_ended.set)
        for request in requests:
            self.requests.append(request)
            match self.steps.pop(0) if self.steps else "answer":
                case "answer":
                    yield b""
                case "hang":
                    has_ended.wait()
                case "disconnect":
                    context.abort(grpc.StatusCode.UNAVAILABLE, "connection reset")
                case reason:
                    info = RpcErrorInfo(reason=reason, domain="facespace")
                    details = RpcStatus(details=[RpcStatus.Detail(value=info)]).SerializeToString()
                    context.set_trailing_metadata([("grpc-status-details-bin", details)])
                    context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "scripted")
