"""The methods, against a real server."""

import inspect
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from servers import Server, run_server

import facespace
from facespace import _inputs
from facespace.v1 import service_pb2


@pytest.mark.parametrize("client_class", [facespace.Client, facespace.AsyncClient])
def test_every_rpc_is_a_documented_method_with_all_its_fields(client_class: type) -> None:
    methods = {name.replace("_", ""): value for name, value in inspect.getmembers(client_class)}
    for rpc in service_pb2.DESCRIPTOR.services_by_name["FaceSpace"].methods:
        method = methods[rpc.name.lower()]
        assert "Role: " in " ".join(method.__doc__.split())
        expected = set() if rpc.client_streaming else set(rpc.input_type.fields_by_name)
        if "input" in expected:
            expected |= set(facespace.Input.DESCRIPTOR.fields_by_name) - {"pixels", "weights"}
        assert expected - {"input", "thresholds"} <= set(inspect.signature(method).parameters)


def test_identifies_every_kind_of_image(client: facespace.Client, photos: list[list[Path]]) -> None:
    client.enroll("Zoë", photos[0][0], metadata={"team": "blue"})
    path = photos[0][1]
    image = Image.open(path)
    expected = client.identify(path, top_k=1).faces[0]
    assert (expected.verdict, expected.subject) == (facespace.VERDICT_MATCH, "Zoë")
    assert expected.candidates[0].metadata == {"team": "blue"}
    rgb = np.asarray(image.convert("RGB"))
    images: list[facespace.ImageLike] = [
        str(path),
        path.read_bytes(),
        memoryview(path.read_bytes()),
        image,
        image.convert("RGBA"),
        np.asarray(image),
        np.asfortranarray(rgb)[..., ::-1],
        client.project(path).weights,
    ]
    for probe in images:
        assert client.identify(probe).faces[0].score == pytest.approx(expected.score, abs=1e-3)
    assert client.identify(photos[1][0]).faces[0].verdict == facespace.VERDICT_UNKNOWN
    assert client.identify(path, max_distance=0).faces[0].verdict == facespace.VERDICT_UNKNOWN
    assert client.compare(path, image).verdict == facespace.VERDICT_MATCH
    assert client.list_faces("Zoë").faces[0].source == str(photos[0][0])


def test_gives_weights_and_eigenfaces_as_arrays(
    client: facespace.Client, photos: list[list[Path]]
) -> None:
    description = client.describe_model(eigenfaces=3)
    weights = facespace.to_array(client.project(photos[0][0]).weights)
    assert (weights.shape, weights.dtype.name) == ((description.model.dimensions,), "float32")
    client.enroll("Ada", facespace.Weights(model_id=description.model.model_id, values=weights))
    assert client.identify(photos[0][0]).faces[0].subject == "Ada"

    eigenfaces = facespace.to_array(description.spaces[0].eigenfaces)
    assert eigenfaces.shape == (3, *facespace.to_array(description.spaces[0].mean).shape)
    assert not np.array_equal(eigenfaces[0], eigenfaces[1])


def test_raises_the_class_of_the_reason(
    client: facespace.Client, connect: Callable[..., facespace.Client], server: Server
) -> None:
    with pytest.raises(facespace.SubjectNotFoundError, match="nobody") as caught:
        client.get_subject("nobody")
    assert isinstance(caught.value, facespace.NotFoundError)
    assert (caught.value.reason, caught.value.code.name) == ("SUBJECT_NOT_FOUND", "NOT_FOUND")
    with pytest.raises(facespace.ImageFormatUnsupportedError):
        client.identify(b"not an image")
    with pytest.raises(facespace.NoFaceError):
        client.enroll("Ada", np.zeros((200, 200), np.uint8))
    with pytest.raises(facespace.KeyMissingError):
        connect(server.address).get_status()
    with pytest.raises(facespace.KeyInvalidError):
        list(connect(server.address, api_key="wrong").track([b"frame"]))
    key = client.create_key("door", role=facespace.ROLE_RECOGNISE).key
    with pytest.raises(facespace.RoleTooLowError):
        list(connect(server.address, api_key=key).backup())


def test_batches_and_pages(client: facespace.Client, photos: list[list[Path]]) -> None:
    face = facespace.make_input(client.project(photos[0][0]).weights)
    names = [f"person {index}" for index in range(7)]
    items = [facespace.EnrollRequest(subject=name, input=face) for name in [*names, ""]]
    results = client.enroll_batch(items).items
    assert [item.error.reason for item in results] == [0] * 7 + [facespace.INVALID_REQUEST]
    assert len(client.list_subjects(page_size=3).subjects) == 3
    assert [subject.subject for subject in client.iter_subjects(page_size=3)] == names

    probe = facespace.IdentifyRequest(input=face)
    batches = (facespace.IdentifyBatch(items=[probe] * size) for size in (1, 3))
    assert [len(response.items) for response in client.identify_stream(batches)] == [1, 3]


def test_track_answers_every_frame(client: facespace.Client, photos: list[list[Path]]) -> None:
    client.enroll("Ada", photos[0][0])
    late = facespace.TrackRequest(input=facespace.make_input(photos[0][1]), time_seconds=-10)
    responses = list(client.track([*photos[0] * 4, late], camera="door"))
    assert [response.frame for response in responses] == list(range(13))
    faces = [(response.faces[0].subject, response.faces[0].track_id) for response in responses]
    assert faces == [("Ada", 1)] * 12 + [("Ada", 2)]
    assert [event.subject for event in client.iter_events(camera="door")] == ["Ada", "Ada"]
    assert next(client.watch_events(cursor="0", camera="door")).events[0].subject == "Ada"
    with pytest.raises(FileNotFoundError):
        list(client.track([photos[0][0], "absent.jpg"]))


def test_cluster_spans_several_messages(
    client: facespace.Client, photos: list[list[Path]], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_inputs, "MAX_PART_ITEMS", 2)
    response = client.cluster([b"not an image", *photos[0], *photos[1][:2]])
    assert [failure.item for failure in response.failures] == [0]
    assert [[face.item for face in group.faces] for group in response.groups] == [[1, 2, 3], [4, 5]]


def test_uploads_a_model_and_downloads_a_backup(
    client: facespace.Client, model: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_inputs, "PART_BYTES", model.stat().st_size // 3)
    assert client.upload_model(model).model_id == client.get_status().model.model_id
    chunks = list(client.backup())
    assert sum(len(chunk.data) for chunk in chunks) == chunks[0].total_bytes > 0


def test_uses_mutual_tls(connect: Callable[..., facespace.Client], tmp_path: Path) -> None:
    certificate, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    flags: list[str | Path] = ["--tls-cert", certificate, "--tls-key", key]
    with run_server(tmp_path, *flags, "--tls-client-ca", certificate) as server:
        arguments = (server.address, server.admin_key)
        client = connect(*arguments, tls_ca=certificate, tls_cert=certificate, tls_key=key)
        assert client.get_status().role == facespace.ROLE_ADMIN
        for options in ({"tls_ca": certificate}, {"tls": True}, {}):
            security = "with TLS" if options else "without TLS"
            with pytest.raises(facespace.ServerUnavailableError, match=security):
                connect(*arguments, attempts=1, **options).get_status()


def test_track_projects_a_steady_face_once_a_second(
    client: facespace.Client, photos: list[list[Path]]
) -> None:
    def count_projections() -> int:
        pattern = r'_count\{stage="project"\} (\d+)'
        return int(re.findall(pattern, client.get_metrics().text)[0])

    def make_frame(photo: Path, index: int) -> facespace.TrackRequest:
        return facespace.TrackRequest(input=facespace.make_input(photo), time_seconds=index / 8)

    client.enroll("Ada", photos[0][0])
    before = count_projections()
    frames = [make_frame(photo, i) for i, photo in enumerate([photos[0][1]] * 12 + [photos[1][1]])]
    faces = [response.faces[0] for response in client.track(frames)]
    assert [(face.subject, face.track_id) for face in faces] == [("Ada", 1)] * 12 + [("", 2)]
    assert count_projections() - before == 3


def test_an_unchanged_frame_is_decided_again(
    client: facespace.Client, photos: list[list[Path]]
) -> None:
    unchanged = facespace.TrackRequest(unchanged=True)
    responses = client.track([unchanged, photos[0][1], unchanged, unchanged, b"damaged", unchanged])
    assert next(responses).error.reason == facespace.INVALID_REQUEST
    assert next(responses).faces[0].verdict == facespace.VERDICT_UNKNOWN
    client.enroll("Ada", photos[0][0])
    assert next(responses).faces[0].subject == "Ada"
    client.delete_subject("Ada")
    assert next(responses).faces[0].verdict == facespace.VERDICT_UNKNOWN
    assert [bool(response.error.reason) for response in responses] == [True, True]
