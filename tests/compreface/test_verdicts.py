"""On LFW's photos, a similarity reproduces the verdict of Identify or Compare."""

from pathlib import Path

import pytest

from conftest import require_data
from service import Client, Server, encode_input, list_lfw_people

MEMBER_COUNT = 50
STRANGER_COUNT = 150

# Whether the JSON API gave a match, its score, and the adapter's similarity.
Result = tuple[bool, float, float]


@pytest.fixture
def people() -> tuple[list[list[Path]], list[Path]]:
    """Returns the photos of each member, and a photo of each stranger."""
    require_data("lfw")
    everyone = list_lfw_people()
    return ([photos for photos in everyone if len(photos) > 1][:MEMBER_COUNT],
            [photos[0] for photos in everyone if len(photos) == 1][:STRANGER_COUNT])


def assert_ranges_and_order(results: list[Result]) -> None:
    for verdict, (low, high) in {True: (0.9, 1), False: (0, 0.399)}.items():
        similarities = [similarity for is_match, _, similarity in sorted(results)
                        if is_match == verdict]
        assert len(set(similarities)) >= 3
        assert similarities == pytest.approx(sorted(similarities), abs=1.1e-5)
        assert low <= min(similarities) and max(similarities) <= high


def test_strangers_reach_the_threshold_only_with_a_match(
        server: Server, gallery: str, client: Client,
        people: tuple[list[list[Path]], list[Path]]) -> None:
    members, strangers = people
    server.enroll_first_photos(gallery, members)
    results: list[Result] = []
    counts = {"members": 0, "strangers": 0}
    for photo in [photos[1] for photos in members] + strangers:
        image = photo.read_bytes()
        identified = server.call("Identify", gallery=gallery, input=encode_input(image), topK=3)
        expected = [face for face in identified["faces"] if face["verdict"] != "VERDICT_NOT_A_FACE"]
        faces = client.recognize(image, prediction_count=3) if expected else []
        for face, own in zip(faces, expected, strict=True):
            for subject, candidate in zip(face["subjects"], own["candidates"], strict=True):
                assert subject["subject"] == candidate["subject"]
                results.append((candidate["subject"] == own.get("subject"), candidate["score"],
                                subject["similarity"]))
        counts["strangers" if photo in strangers else "members"] += any(
            face["subjects"][0]["similarity"] >= 0.4 for face in faces)
    print(f"\nOf {MEMBER_COUNT} members and {STRANGER_COUNT} strangers, these reach 0.4: {counts}")
    assert_ranges_and_order(results)


def test_both_verifications_follow_compare(server: Server, gallery: str, client: Client,
                                           people: tuple[list[list[Path]], list[Path]]) -> None:
    members, strangers = people
    server.enroll_first_photos(gallery, members[:25])
    probes = {photos[0].parent.name: (photos[1], stranger)
              for photos, stranger in zip(members, strangers)}
    results: list[Result] = []
    for stored in client.call("GET", "recognition/faces?size=100")["faces"]:
        path = f"recognition/faces/{stored['image_id']}"
        source = client.send("GET", f"{path}/img").content
        for target in (probe.read_bytes() for probe in probes[stored["subject"]]):
            own = server.call("Compare", first=encode_input(source), second=encode_input(target))
            if own["verdict"] == "VERDICT_NOT_A_FACE":
                continue
            results += [(own["verdict"] == "VERDICT_MATCH", own["score"], faces[0]["similarity"])
                        for faces in (client.verify(source, target),
                                      client.call("POST", f"{path}/verify", target)["result"])]
    assert_ranges_and_order(results)
