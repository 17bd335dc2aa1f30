"""`facespace import-compreface`, from a mock of CompreFace and from the adapter itself."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from conftest import Photos
from mock_compreface import KEY, MockCompreFace, Reply
from service import ADMIN_KEY, ENVIRONMENT, Client, Server


@pytest.fixture
def mock() -> Iterator[MockCompreFace]:
    with MockCompreFace() as started:
        yield started
        started.shutdown()


def start_import(server: Server, gallery: str, url: str, key: str = KEY) -> subprocess.Popen[str]:
    return subprocess.Popen(
        ["facespace", "--server", server.address, "--gallery", gallery, "import-compreface", url],
        env=ENVIRONMENT | {"FACESPACE_API_KEY": ADMIN_KEY, "COMPREFACE_API_KEY": key},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def run_import(server: Server, gallery: str, url: str, key: str = KEY) -> tuple[int, str]:
    """Returns the exit status and the output."""
    process = start_import(server, gallery, url, key)
    output, _ = process.communicate()
    return process.returncode, output


def test_copies_subjects_and_pictures(server: Server, mock: MockCompreFace, photos: Photos) -> None:
    for person, name in enumerate(["Ada", "Zoë / Z", "Grace"], start=1):
        for sample in (1, 3, 4):
            mock.add_picture(name, photos.read(person, sample))
    mock.add_picture("Ada", photos.pair)
    mock.subjects["No pictures"] = None
    status, output = run_import(server, "imported", mock.url + "/")
    assert status == 0 and "Imported 10 faces; 0 were there already, and 0 failed." in output
    assert server.count_faces_by_subject("imported") == {
        "Ada": 4, "Zoë / Z": 3, "Grace": 3, "No pictures": 0}
    [face] = server.create_client("recognise", "imported").recognize(photos.read(2, 2))
    assert face["subjects"][0]["subject"] == "Zoë / Z"

    server.call("UpdateSubject", gallery="imported", subject="Ada", newSubject="Ada L")
    status, output = run_import(server, "imported", mock.url)
    assert status == 0 and "Imported 0 faces; 10 were there already" in output
    assert mock.count_downloads() == 10
    assert "Ada" not in server.count_faces_by_subject("imported")


def test_goes_on_after_sigkill(server: Server, gallery: str, mock: MockCompreFace,
                               photos: Photos) -> None:
    for index in range(70):
        mock.add_picture(f"Person {index}", photos.read(1 + index % 4, 1))

    def kill_in_second_batch(path: str) -> None:
        if mock.count_downloads() == 67:
            process.kill()

    mock.intercept = kill_in_second_batch
    process = start_import(server, gallery, mock.url)
    process.communicate()
    copied_count = len(server.count_faces_by_subject(gallery))
    assert 0 < copied_count < 70
    mock.paths.clear()
    assert run_import(server, gallery, mock.url)[0] == 0
    assert mock.count_downloads() == 70 - copied_count
    assert server.count_faces_by_subject(gallery) == {name: 1 for name in mock.subjects}


def test_retries_and_then_stops_without_losing_its_downloads(
        server: Server, gallery: str, mock: MockCompreFace, photos: Photos) -> None:
    _, flaky, failing = (mock.add_picture("Ada", photos.read(1, sample)) for sample in (1, 2, 3))

    def fail(path: str) -> Reply | None:
        is_failure = failing in path or (flaky in path and mock.paths.count(path) == 1)
        return (503, b"<html>") if is_failure else None

    mock.intercept = fail
    status, output = run_import(server, gallery, mock.url)
    assert status == 1 and "HTTP 503" in output and "run again" in output
    assert server.count_faces_by_subject(gallery) == {"Ada": 2}


def test_reports_each_picture_that_it_cannot_use(server: Server, gallery: str,
                                                 mock: MockCompreFace, photos: Photos) -> None:
    blank, empty = mock.add_picture("Blank", photos.blank), mock.add_picture("Empty", b"")
    mock.add_picture("Ada", photos.read(1, 1))
    status, output = run_import(server, gallery, mock.url)
    assert status == 1 and "Imported 1 face; 0 were there already, and 2 failed." in output
    assert f"Blank/{blank}: error" in output
    assert f"Empty/{empty}: error: CompreFace kept no picture" in output
    assert server.count_faces_by_subject(gallery) == {"Ada": 1, "Blank": 0, "Empty": 0}


@pytest.mark.parametrize("reply, message", [
    ((200, b"<html>"), "did not answer with the JSON"),
    ((200, {"total_elements": 1, "faces": [{"image_id": "../x", "subject": "A"}]}), "the JSON"),
    ((200, {"total_elements": 2, "faces": [{"image_id": "1", "subject": "A"}]}), "but listed 1"),
    ((302, b""), "HTTP 302")])
def test_refuses_a_bad_listing(server: Server, gallery: str, mock: MockCompreFace, reply: Reply,
                               message: str) -> None:
    mock.intercept = lambda path: reply if path.endswith("/faces") else None
    status, output = run_import(server, gallery, mock.url)
    assert status == 1 and message in output
    assert mock.count_downloads() == 0 and "/redirected" not in mock.paths


def test_prints_no_key_or_password(server: Server, gallery: str, mock: MockCompreFace) -> None:
    for url, key, message in [(mock.url, "secret", "refused COMPREFACE_API_KEY"),
                              (mock.url, "", "set COMPREFACE_API_KEY"),
                              (mock.url, "secret\r\nHost: x", "one line"),
                              (mock.url.replace("//", "//me:secret@"), KEY, "a password")]:
        status, output = run_import(server, gallery, url, key)
        assert status == 1 and message in output and "secret" not in output


def test_copies_from_the_adapter(server: Server, gallery: str, client: Client,
                                 photos: Photos) -> None:
    for person, sample in [(1, 1), (1, 3), (2, 1)]:
        client.add_face(f"Person {person}", photos.read(person, sample))
    client.call("POST", "recognition/subjects", json={"subject": "No pictures"})
    copy = server.create_gallery()
    for _ in range(2):
        assert run_import(server, copy, server.url, client.key)[0] == 0
        assert server.count_faces_by_subject(copy) == server.count_faces_by_subject(gallery)
    assert server.create_client("enrol", copy).recognize(photos.pair) == client.recognize(
        photos.pair)


def test_the_commands_of_the_docs_page(mock: MockCompreFace, photos: Photos) -> None:
    mock.add_picture("Ada", photos.read(1, 1))
    root = Path(__file__).parents[2]
    programs = Path(shutil.which("facespace") or "").parent
    output = subprocess.check_output(
        [root / "tests/docs/run_page.sh", root / "docs/compreface.md", programs], text=True,
        env=ENVIRONMENT | {"COMPREFACE_URL": mock.url, "COMPREFACE_API_KEY": KEY})
    [match] = json.loads(output.splitlines()[-1])["result"][0]["subjects"]
    assert match["subject"] == "Ada" and match["similarity"] >= 0.9
