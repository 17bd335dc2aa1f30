"""Every method of compreface-sdk, unchanged."""

import uuid

import pytest
from compreface import CompreFace
from compreface.service import RecognitionService

from conftest import Photos
from service import Client, Server

OPTIONS = {"limit": 0, "det_prob_threshold": 0.8, "status": True,
           "face_plugins": "calculator,age,gender,landmarks,mask"}


@pytest.fixture
def sdk(server: Server) -> CompreFace:
    return CompreFace(*server.url.rsplit(":", 1))


@pytest.fixture
def recognition(sdk: CompreFace, server: Server, gallery: str) -> RecognitionService:
    return sdk.init_face_recognition(server.create_client("admin", gallery).key)


def test_adds_lists_and_recognises_faces(recognition: RecognitionService, photos: Photos) -> None:
    faces = recognition.get_face_collection()
    ada = faces.add(str(photos.get_path(1, 1)), "Ada Lovelace", {"det_prob_threshold": 0.8})
    grace = faces.add(photos.read(2, 1), "Grace")
    assert ada == {"image_id": str(uuid.UUID(ada["image_id"])), "subject": "Ada Lovelace"}
    assert faces.list() == {"faces": [ada, grace], "page_number": 0, "page_size": 20,
                            "total_pages": 1, "total_elements": 2}

    [face] = recognition.recognize(photos.read(1, 2))["result"]
    assert set(face) == {"box", "subjects"}
    [match] = face["subjects"]
    assert match["subject"] == "Ada Lovelace" and match["similarity"] >= 0.9

    response = recognition.recognize(photos.read(2, 2), OPTIONS | {"prediction_count": 2})
    [face] = response["result"]
    assert set(face) == {"box", "subjects", "landmarks", "embedding", "execution_time"}
    assert [subject["subject"] for subject in face["subjects"]] == ["Grace", "Ada Lovelace"]
    assert set(response["plugins_versions"]) == {"detector", "calculator"}
    assert recognition.recognize(photos.blank)["code"] == 28


def test_verifies_and_deletes_faces(recognition: RecognitionService, photos: Photos) -> None:
    faces = recognition.get_face_collection()
    first, *_ = [faces.add(photos.read(1, sample), "Ada") for sample in (1, 3, 4)]
    [same] = faces.verify(photos.read(1, 2), first["image_id"], OPTIONS)["result"]
    [other] = faces.verify(photos.read(2, 2), first["image_id"])["result"]
    assert same["subject"] == "Ada" and same["similarity"] >= 0.9 and other["similarity"] < 0.4
    assert faces.delete(first["image_id"]) == first
    assert faces.delete(first["image_id"])["code"] == 44
    assert faces.delete_all("Ada") == {"deleted": 2}
    assert faces.list()["faces"] == []


def test_manages_subjects(recognition: RecognitionService) -> None:
    subjects = recognition.get_subjects()
    for name in ("Ada", "Zoë Z", "AC/DC"):
        assert subjects.add(name) == {"subject": name}
    assert subjects.update("Zoë Z", "Grace") == {"updated": True}
    assert subjects.list() == {"subjects": ["Ada", "Grace", "AC/DC"]}
    assert subjects.delete("AC/DC") == {"subject": "AC/DC"}
    assert subjects.delete_all() == {"deleted": 2}
    assert subjects.list() == {"subjects": []}


def test_detects(sdk: CompreFace, client: Client, photos: Photos) -> None:
    detection = sdk.init_face_detection(client.key)
    assert [set(face) for face in detection.detect(photos.pair)["result"]] == [{"box"}, {"box"}]
    [face] = detection.detect(photos.pair, OPTIONS | {"limit": 1})["result"]
    assert face["box"]["x_max"] < 300 and len(face["landmarks"]) == 5


def test_verifies_two_images(sdk: CompreFace, client: Client, photos: Photos) -> None:
    verification = sdk.init_face_verification(client.key)
    [result] = verification.verify(str(photos.get_path(2, 1)), photos.pair, OPTIONS)["result"]
    other, same = result["face_matches"]
    assert other["similarity"] < 0.4 and same["similarity"] >= 0.9
    assert result["source_image_face"]["box"]["probability"] > 0.8


def test_an_empty_name_deletes_nothing_with_an_enrol_key(
        sdk: CompreFace, client: Client, server: Server, gallery: str, photos: Photos) -> None:
    recognition = sdk.init_face_recognition(client.key)
    client.add_face("Ada", photos.read(1, 1))
    assert recognition.get_face_collection().delete_all("")["code"] == 10
    assert recognition.get_face_collection().delete_all("#1")["code"] == 10  # Sent as a fragment.
    assert recognition.get_face_collection().delete("")["code"] == 0
    assert recognition.get_subjects().delete("")["code"] == 10
    assert server.count_faces_by_subject(gallery) == {"Ada": 1}
