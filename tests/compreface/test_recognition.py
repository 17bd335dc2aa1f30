"""The options of the routes that take an image, what each role learns, and the error codes."""

import pytest

from conftest import Photos
from service import Client, Server, encode_input, list_lfw_people

RECOGNIZE = "recognition/recognize"


def test_boxes_landmarks_and_embeddings_are_those_of_the_json_api(
        server: Server, client: Client, photos: Photos) -> None:
    expected = server.call("Detect", input=encode_input(photos.pair))["faces"]
    weights = server.call("Project", input=encode_input(photos.pair))["weights"]["values"]
    for path in (RECOGNIZE, "detection/detect"):
        faces = client.call("POST", f"{path}?face_plugins=pose, landmarks,calculator",
                            photos.pair)["result"]
        assert faces[0]["embedding"] == pytest.approx(weights, rel=1e-4, abs=1e-5)
        for face, detected in zip(faces, expected, strict=True):
            box = detected["box"]
            assert face["box"] == {
                "probability": pytest.approx(detected["confidence"], abs=1e-5),
                "x_min": box["x"], "x_max": box["x"] + box["width"],
                "y_min": box["y"], "y_max": box["y"] + box["height"]}
            points = [complex(point["x"], point["y"]) for point in detected["landmarks"]]
            points[:4] = [(points[0] + points[1]) / 2, (points[2] + points[3]) / 2]
            assert [complex(*point) for point in face["landmarks"]] == pytest.approx(points, abs=1)


def test_options_select_faces(client: Client, photos: Photos) -> None:
    larger, smaller = client.recognize(photos.pair)
    assert client.recognize(photos.pair, limit=1) == [larger]
    assert client.recognize(photos.pair, limit="", unknown="x", status="False") == [larger, smaller]
    assert len(client.recognize(photos.read(1, 1), detect_faces="false")) == 1


def test_det_prob_threshold_drops_doubtful_faces(client: Client, photos: Photos) -> None:
    for photo, *_ in list_lfw_people():
        image = photo.read_bytes()
        faces = client.send("POST", "detection/detect", image).json().get("result", [])
        if len(faces) == 1 and (probability := faces[0]["box"]["probability"]) < 0.9999:
            break
    assert client.call("POST", f"detection/detect?det_prob_threshold={probability - 1e-4}", image)
    for path in ("detection/detect?", f"{RECOGNIZE}?", "recognition/faces?subject=Ada&"):
        assert client.get_error("POST", f"{path}det_prob_threshold=1", image) == (400, 28)


def test_an_ambiguous_face_stays_below_the_threshold(client: Client, photos: Photos) -> None:
    for twin in ("Ada", "Ada's twin"):
        client.add_face(twin, photos.read(1, 1))
    [face] = client.recognize(photos.read(1, 1), prediction_count=5000)
    assert [subject["similarity"] < 0.4 for subject in face["subjects"]] == [True, True]


def test_a_learned_subject_never_matches(server: Server, gallery: str, client: Client,
                                         photos: Photos) -> None:
    server.call("Identify", gallery=gallery, input=encode_input(photos.read(1, 1)), learn=True)
    [stored] = client.call("GET", "recognition/faces")["faces"]
    assert client.recognize(photos.read(1, 1))[0]["subjects"] == []
    [face] = client.call("POST", f"recognition/faces/{stored['image_id']}/verify",
                         photos.read(1, 1))["result"]
    assert face["similarity"] < 0.4


def test_a_recognise_key_learns_only_what_identify_and_compare_tell_it(
        server: Server, gallery: str, client: Client, photos: Photos) -> None:
    image_id = client.add_face("Ada", photos.read(1, 1))
    client.add_face("Grace", photos.read(2, 1))
    door = server.create_client("recognise", gallery)
    options = {"prediction_count": 5, "face_plugins": "calculator"}

    [member] = door.recognize(photos.read(1, 2), **options)
    [identified] = server.call("Identify", door.key, gallery=gallery,
                               input=encode_input(photos.read(1, 2)))["faces"]
    assert member == {"box": member["box"], "subjects": [
        {"subject": "Ada", "similarity": pytest.approx(0.9 + identified["score"] / 10)}]}
    [stranger] = door.recognize(photos.read(3, 1), **options)
    assert stranger == {"box": stranger["box"], "subjects": []}

    [pair] = door.verify(photos.read(1, 1), photos.read(1, 2))
    score = server.call("Compare", door.key, first=encode_input(photos.read(1, 1)),
                        second=encode_input(photos.read(1, 2)))["score"]
    assert pair["similarity"] == pytest.approx(0.9 + score / 10)
    assert set(door.call("POST", "detection/detect", photos.pair, params=options)["result"][0]) == {
        "box"}

    face = f"faces/{image_id}"
    for verb, path in [("POST", f"{face}/verify"), ("GET", f"{face}/img"), ("DELETE", face),
                       ("POST", "faces/delete"), ("GET", "faces"), ("POST", "faces?subject=A"),
                       ("DELETE", "faces?subject=Ada"), ("GET", "subjects"), ("POST", "subjects"),
                       ("DELETE", "subjects"), ("PUT", "subjects/Ada"), ("DELETE", "subjects/Ada")]:
        assert door.get_error(verb, f"recognition/{path}", photos.read(1, 1)) == (403, 10)


def test_image_errors(client: Client, photos: Photos) -> None:
    image_id = client.add_face("Ada", photos.read(1, 1))
    for path in (RECOGNIZE, "detection/detect", "recognition/faces?subject=Ada",
                 f"recognition/faces/{image_id}/verify"):
        assert client.get_error("POST", path, photos.blank) == (400, 28)
        assert client.get_error("POST", path, b"not an image") == (400, 21)
        assert client.get_error("POST", path, photos.pair[:2000]) == (400, 21)
        assert client.get_error("POST", path, b"") == (400, 5)
        assert client.get_error("POST", path, files={"image": photos.pair}) == (400, 34)
        assert client.get_error("POST", path, json={"file": "*"}) == (400, 26)
    assert client.get_error("POST", "recognition/faces?subject=Ada", photos.pair) == (400, 31)
    one = photos.read(1, 1)
    for source, target, code in [(photos.pair, one, 31), (photos.blank, one, 28),
                                 (one, photos.blank, 28), (one, None, 34)]:
        files = {"source_image": source, "target_image": target}
        assert client.get_error("POST", "verification/verify", files=files) == (400, code)


def test_request_errors(server: Server, gallery: str, client: Client, photos: Photos) -> None:
    photo = photos.read(1, 1)
    assert Client(server, "").get_error("POST", RECOGNIZE, photo) == (400, 20)
    assert Client(server, "wrong").get_error("POST", RECOGNIZE, photo) == (404, 10)
    for option in ("limit=-1", "limit=x", "prediction_count=0", "det_prob_threshold=1.1",
                   "det_prob_threshold=nan", "status=perhaps", "page=-1", "size=0"):
        assert client.get_error("POST", f"{RECOGNIZE}?{option}", photo) == (400, 26)
    assert client.get_error("POST", "recognition/faces", photo) == (400, 33)
    assert client.get_error("POST", "recognition/faces?subject=%20", photo) == (400, 5)
    assert client.get_error("POST", "recognition/faces?subject=%FF", photo) == (400, 26)
    assert client.get_error("POST", "recognition/subjects", json={}) == (400, 5)
    assert client.get_error("POST", "recognition/subjects", data="{") == (400, 26)
    assert client.get_error("POST", "recognition/faces/delete", data="[" * 100_000) == (400, 26)
    assert client.get_error("POST", "recognition/faces/delete", json=["x"] * 10_001) == (413, 0)
    assert client.get_error("PUT", "recognition/subjects/Ada", json={"subject": "A"}) == (404, 42)
    assert client.get_error("GET", RECOGNIZE) == (404, 0)
    assert client.get_error("POST", "recognition/embeddings/recognize") == (404, 0)

    limited = server.create_client("enrol", gallery, calls_per_second=0.001)
    limited.call("GET", "recognition/subjects")
    assert limited.get_error("GET", "recognition/subjects") == (429, 0)
