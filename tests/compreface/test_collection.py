"""The routes that manage faces and subjects, and the selection of a gallery."""

import base64
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
import requests

from conftest import Photos
from service import ADMIN_KEY, Client, Server

FACES = "recognition/faces"
SUBJECTS = "recognition/subjects"


def test_a_key_selects_its_gallery(server: Server, gallery: str, client: Client,
                                   photos: Photos) -> None:
    image_id = client.add_face("Ada", photos.read(1, 1))
    Client(server, ADMIN_KEY).add_face("Grace", photos.read(2, 1))
    assert server.count_faces_by_subject(gallery) == {"Ada": 1}
    assert server.count_faces_by_subject("default") == {"Grace": 1}
    assert server.create_client("enrol", gallery, "default").call("GET", SUBJECTS) == {
        "subjects": ["Grace"]}

    other_gallery = server.create_gallery()
    assert server.create_client("enrol", gallery, other_gallery).get_error("GET", SUBJECTS) == (
        403, 10)
    other = server.create_client("enrol", other_gallery)
    assert other.get_error("GET", f"{FACES}/{image_id}/img") == (404, 44)
    assert other.get_error("POST", f"{FACES}/{image_id}/verify", photos.read(1, 1)) == (404, 44)
    assert other.get_error("DELETE", f"{FACES}/{image_id}") == (404, 44)
    assert other.call("POST", f"{FACES}/delete", json=[image_id]) == []
    server.call("DeleteGallery", gallery=other_gallery)
    assert other.get_error("GET", SUBJECTS) == (404, 10)


@pytest.mark.parametrize("path, deleted_count", [
    (FACES, 2), (f"{FACES}?subject=", 2), (f"{FACES}?subject", 2), (SUBJECTS, 1)])
def test_only_an_admin_key_empties_a_gallery(server: Server, gallery: str, client: Client,
                                             photos: Photos, path: str, deleted_count: int) -> None:
    for sample in (1, 2):
        client.add_face("Ada", photos.read(1, sample))
    assert client.get_error("DELETE", path) == (403, 10)
    assert server.count_faces_by_subject(gallery) == {"Ada": 2}
    assert server.create_client("admin", gallery).call("DELETE", path) == {"deleted": deleted_count}
    assert client.call("GET", SUBJECTS) == {"subjects": []}


def test_a_malformed_delete_empties_nothing(server: Server, gallery: str, photos: Photos) -> None:
    admin = server.create_client("admin", gallery)
    admin.add_face("Ada", photos.read(1, 1))
    assert admin.get_error("DELETE", f"{SUBJECTS}/") == (404, 0)
    assert admin.get_error("DELETE", f"{FACES}/") == (404, 0)
    for path in (f"{SUBJECTS}?subject=Grace", f"{SUBJECTS}/Ada%00x", f"{SUBJECTS}%00/x"):
        assert admin.get_error("DELETE", path) == (400, 26)
    assert admin.call("DELETE", f"{FACES}?subject=%20") == {"deleted": 0}
    assert admin.call("DELETE", FACES, json={"subject": "Grace"}) == {"deleted": 0}
    assert server.count_faces_by_subject(gallery) == {"Ada": 1}


def test_names_are_found_in_any_case(server: Server, gallery: str, client: Client,
                                     photos: Photos) -> None:
    assert client.send("POST", SUBJECTS, json={"subject": "Zoë"}).status_code == 201
    added = client.send("POST", f"{FACES}?subject=ZOË", photos.read(1, 1))
    assert (added.status_code, added.json()["subject"]) == (201, "Zoë")
    assert client.get_error("POST", SUBJECTS, json={"subject": "zoë"}) == (400, 43)
    assert client.call("GET", f"{FACES}?subject=zoË")["faces"] == [added.json()]
    assert client.get_error("DELETE", f"{SUBJECTS}/Zoe") == (404, 42)
    assert client.call("PUT", f"{SUBJECTS}/zoë", json={"subject": "Zoë"}) == {"updated": False}
    assert client.call("PUT", f"{SUBJECTS}/zoë", json={"subject": "ZOË"}) == {"updated": True}
    assert server.count_faces_by_subject(gallery) == {"ZOË": 1}
    assert client.call("DELETE", f"{SUBJECTS}/zoë") == {"subject": "ZOË"}


def test_concurrent_spellings_make_one_subject(server: Server, gallery: str, client: Client,
                                               photos: Photos) -> None:
    def add_face(sample: int, subject: str) -> int:
        return requests.post(f"{server.url}/api/v1/{FACES}?subject={subject}",
                             files={"file": photos.read(1, sample)},
                             headers={"x-api-key": client.key}).status_code

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(add_face, range(1, 5), ["ada", "Ada", "ADA", "aDa"])) == {201}
    assert list(server.count_faces_by_subject(gallery).values()) == [4]


def test_a_rename_to_an_existing_name_merges(client: Client, photos: Photos) -> None:
    image_ids = [client.add_face("Ada", photos.read(1, 1)), client.add_face("A", photos.read(1, 2))]
    assert client.call("PUT", f"{SUBJECTS}/A", json={"subject": "ada"}) == {"updated": True}
    assert client.call("GET", FACES)["faces"] == [
        {"image_id": image_id, "subject": "Ada"} for image_id in image_ids]
    assert client.call("GET", SUBJECTS) == {"subjects": ["Ada"]}


def test_a_subject_outlives_their_last_face(client: Client, photos: Photos) -> None:
    first, second = (client.add_face("Ada", photos.read(1, sample)) for sample in (1, 2))
    deleted = client.call("POST", f"{FACES}/delete", json=[first, "unknown", second, first])
    assert [face["image_id"] for face in deleted] == [first, second]
    assert client.call("GET", SUBJECTS) == {"subjects": ["Ada"]}
    assert client.recognize(photos.read(1, 1))[0]["subjects"] == []


def test_any_escaped_name_round_trips(client: Client, photos: Photos) -> None:
    generator = random.Random(17)
    pieces = ["/", "?", "?limit=1", "&", "=", "%", "%2F", "+", " ", "#", "\"", "\\", "é", "名", "\n"]
    for index in range(15):
        name = "".join(generator.choices(pieces, k=4)) + str(index)
        client.add_face(name, photos.read(1, 1))
        assert client.call("GET", SUBJECTS) == {"subjects": [name]}
        assert client.call("DELETE", f"{SUBJECTS}/{quote(name, safe='')}") == {"subject": name}


def test_pages_cover_each_face_once(server: Server, gallery: str, client: Client) -> None:
    model = server.call("GetStatus")["model"]
    generator = random.Random(17)
    server.call("EnrollStream", allOrNothing=True, items=[
        {"gallery": gallery, "subject": f"Person {generator.randrange(5000)}",
         "input": {"weights": {"modelId": model["modelId"], "values": [
             generator.randrange(-9, 9) for _ in range(model["dimensions"])]}}}
        for _ in range(1300)])
    everything = client.call("GET", f"{FACES}?size=2000")["faces"]
    assert len({face["image_id"] for face in everything}) == 1300
    for size in (97, 650, 1001):
        page_count = client.call("GET", f"{FACES}?size={size}")["total_pages"]
        pages = [client.call("GET", f"{FACES}?page={page}&size={size}")["faces"]
                 for page in range(page_count + 1)]
        assert sum(pages, []) == everything and pages[-2] != [] and pages[-1] == []
    assert client.call("GET", f"{FACES}?page=2000000000&size=2000000000")["faces"] == []
    assert client.call("GET", f"{FACES}?subject=Nobody")["total_elements"] == 0
    names = client.call("GET", SUBJECTS)["subjects"]
    assert sorted(names) == sorted({face["subject"] for face in everything}) and len(names) > 1000
    assert client.get_error("GET", f"{FACES}/{everything[0]['image_id']}/img") == (404, 44)


def test_a_stored_picture_is_a_png_of_that_face(client: Client, photos: Photos) -> None:
    image_id = client.call("POST", f"{FACES}?subject=Ada",
                           json={"file": base64.b64encode(photos.read(1, 1)).decode()})["image_id"]
    picture = client.send("GET", f"{FACES}/{image_id}/img")
    assert picture.headers["Content-Type"] == "image/png"
    assert client.add_face("Ada", picture.content) == image_id
