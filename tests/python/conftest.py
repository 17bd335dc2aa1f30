import asyncio
import inspect
import os
import re
import subprocess
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Any, cast

import pytest
from servers import ScriptedServer, Server, run_server

import facespace

for name in [name for name in os.environ if re.match("FACESPACE_(?!TEST_)", name)]:
    del os.environ[name]


class BlockingAdapter:
    """Gives an AsyncClient the interface of a Client, so that each test covers both."""

    def __init__(self, client: facespace.AsyncClient, runner: asyncio.Runner) -> None:
        self._client = client
        self._runner = runner

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            result = getattr(self._client, name)(*arguments, **keywords)
            return (
                self._runner.run(result) if inspect.iscoroutine(result) else self._iterate(result)
            )

        return call

    def _iterate(self, items: AsyncIterator[Any]) -> Iterator[Any]:
        while (item := self._runner.run(anext(items, None))) is not None:
            yield item


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request: pytest.FixtureRequest) -> Iterator[Callable[..., facespace.Client]]:
    clients: list[Any] = []
    with asyncio.Runner() as runner:

        def make_client(*arguments: Any, **options: Any) -> facespace.Client:
            if request.param == "blocking":
                clients.append(facespace.Client(*arguments, **options))
            else:
                clients.append(
                    BlockingAdapter(facespace.AsyncClient(*arguments, **options), runner)
                )
            return cast(facespace.Client, clients[-1])

        yield make_client
        for client in clients:
            client.close()


@pytest.fixture(scope="session")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A model trained on other rendered people. The stock model confuses rendered faces."""
    directory = tmp_path_factory.mktemp("model")
    for arguments in (
        "render faces --people 40 --images 4 --first-person 100 --size 184x224",
        "train faces --input photo --out model",
    ):
        subprocess.run(["facespace-model", *arguments.split()], cwd=directory, check=True)
    return directory / "model"


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory, model: Path) -> Iterator[Server]:
    with run_server(tmp_path_factory.mktemp("server"), "--model", model) as running:
        yield running


@pytest.fixture
def client(connect: Callable[..., facespace.Client], server: Server) -> facespace.Client:
    """An admin's client, with an empty default gallery."""
    admin = connect(server.address, api_key=server.admin_key)
    admin.delete_gallery("default", force=True)
    return admin


@pytest.fixture
def scripted() -> Iterator[ScriptedServer]:
    running = ScriptedServer()
    yield running
    running.stop()


@pytest.fixture(scope="session")
def photos(tmp_path_factory: pytest.TempPathFactory) -> list[list[Path]]:
    """Three rendered portraits of each of three people."""
    directory = tmp_path_factory.mktemp("photos") / "faces"
    flags = ["--people", "3", "--images", "3", "--size", "184x224"]
    subprocess.run(["facespace-model", "render", directory, *flags], check=True)
    return [sorted(person.iterdir()) for person in sorted(directory.iterdir())]
