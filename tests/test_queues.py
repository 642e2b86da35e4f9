"""Review queues: their order, folding, decisions and resuming."""

from pathlib import Path

import pytest
from helpers import words
from serving_helpers import CLAIM, OTHER, PICTURES, REPOST, client_of, images, ok, until

from newsfuse import Detector, KnownPosts
from newsfuse.serving.queues import filling
from newsfuse.serving.queues.from_disk import queue_table
from newsfuse.tables.params import TableParams

TABLE = f"""id,text,image
lone,{words(1)},other.jpg
first,{CLAIM},photo.jpg
repost,{REPOST},copy.jpg
recaptioned,{OTHER},copy.jpg
stock,Wow,
stock again,Wow,
lost,{words(2)},absent.jpg
"""


def finished(client, path):
    def settled():
        queue = ok(client.get(path))["queue"]
        return queue if queue["phase"] == "ready" or queue["error"] else None

    return until(settled)


def upload(client, table=TABLE):
    path = "/queues/" + ok(client.post("/queues", files={"table": ("posts.csv", table)}))["id"]
    ok(client.post(f"{path}/pictures", files=images(*PICTURES)))
    ok(client.post(f"{path}/start"))
    return path, finished(client, path)


def items(client, path, state="open"):
    return [(item["id"], item["posts"]) for item in ok(client.get(path, params={"state": state}))["items"]]


@pytest.fixture
def client(tmp_path):
    with client_of(Detector(None, known=tmp_path / "known")) as client:
        yield client


def test_a_decision_applies_to_the_copies_that_it_speaks_for(client):
    path, _ = upload(client)
    at_first = items(client, path)
    assert at_first == [("first", 3), ("stock", 2), ("lone", 1), ("lost", 1)]
    assert ok(client.get(f"{path}/posts/7"))[0]["problem"] == "image absent.jpg: not found"
    other_path, _ = upload(client)

    post = ok(client.post(f"{path}/posts/2/decision", json={"label": "fake", "note": "Montage"}))
    assert (post["posts"], items(client, path, "fake")) == (2, [("first", 2)])
    assert items(client, path)[0] == ("recaptioned", 1)
    assert items(client, other_path) == items(client, path)
    assert ok(client.get(f"{path}/posts/4/reasons"))["earlier"]["note"] == "Montage"

    picture = ok(client.post(f"{path}/posts/2/decision", json={"label": "fake", "picture_is_fake": True}))
    assert (picture["posts"], items(client, path, "fake")) == (3, [("first", 3)])
    for applied in (picture, post):
        ok(client.post("/undo", json=applied["decided"]))
    assert items(client, path) == at_first

    stock = ok(client.post(f"{path}/posts/5/decision", json={"label": "real"}))
    assert "too common" in stock["decided"]["warning"] and items(client, path, "real") == [("stock", 2)]
    ok(client.put(f"{path}/posts/3/skipped", json={"skipped": True}))
    assert (items(client, path, "skipped"), items(client, path)) == ([("first", 3)], at_first[2:])

    ok(client.delete(path))
    assert (client.get(path).status_code, ok(client.get("/known"))["total"]) == (404, 1)


def test_a_queue_follows_decisions_made_elsewhere(client, tmp_path):
    known = KnownPosts(tmp_path / "known")
    known.add(words(1), label="fake", id="first")  # The table has that id too, for another post.
    path, _ = upload(client)
    assert items(client, path, "fake") == [("lone", 1)]
    ok(client.post(f"{path}/posts/2/decision", json={"label": "real"}))
    assert (len(known), known.get("first").label) == (2, "fake")
    known.remove("first")
    assert items(client, path, "fake") == []


def test_an_upload_names_no_file_outside_its_folder(client, tmp_path):
    (outside := tmp_path / "outside.jpg").write_bytes(PICTURES["photo.jpg"])
    path, _ = upload(client, TABLE + f"far,{words(3)},{outside}\nup,{words(4)},../../../../outside.jpg\n")
    assert [ok(client.get(f"{path}/posts/{row}"))[0]["pictures"] for row in (8, 9)] == [0, 0]

    path = "/queues/" + ok(client.post("/queues", files={"table": ("posts.csv", TABLE)}))["id"]
    for name in ("../new.jpg", str(tmp_path / "new.jpg"), "a/../../new.jpg", "posts.csv/new.jpg"):
        assert client.post(f"{path}/pictures", files={"image": (name, b"x")}).status_code == 400
    assert not list(tmp_path.rglob("new.jpg"))


def test_notes_name_uploaded_files_as_their_sender_knows_them(client, tmp_path):
    _, queue = upload(client, TABLE.replace("photo.jpg", "PHOTO.jpg"))
    assert "as photo.jpg" in queue["notes"] and str(tmp_path) not in queue["notes"]


def test_a_table_that_cannot_be_read_says_why_and_can_be_started_again(client):
    path, queue = upload(client, TABLE.replace("id,text", "id,wording"))
    assert "wording" in queue["error"] and "queues" not in queue["error"]
    ok(client.post(f"{path}/start", json={"columns": {"text": "wording"}}))
    assert finished(client, path)["post_counts"]["open"] == 7


def test_a_queue_resumes_and_lists_the_likeliest_fakes_first(trained, monkeypatch):
    def serve(head):
        return client_of(Detector(f"models/{head}", known="known"))

    def queued(client):
        queue_table(client.app.state.service, ["corpus/posts.csv"], Path("corpus/images"), TableParams())
        (queue,) = ok(client.get("/queues"))
        return f"/queues/{queue['id']}"

    def assert_ordered_by(head, client, path):
        assert finished(client, path)["scored"] == 120
        scores = Detector(f"models/{head}").predict_table("corpus/posts.csv", "corpus/images")
        expected = {prediction.id: prediction.p_fake for prediction in scores}
        found = [item for at in (0, 60) for item in ok(client.get(path, params={"offset": at, "limit": 60}))["items"]]
        p_fake = [item["p_fake"] for item in found]
        assert p_fake == pytest.approx([expected[item["id"]] for item in found], abs=1e-4)
        assert p_fake == sorted(p_fake, reverse=True) and sum(item["posts"] for item in found) == 120

    def fold_until_the_disk_is_full(database, row, copies, fold=filling.fold):
        folded.append(row)
        if len(folded) == 12:
            raise OSError("the disk is full")
        return fold(database, row, copies)

    folded = []
    monkeypatch.setattr(filling, "fold", fold_until_the_disk_is_full)
    with serve("text_only") as client:
        queue = finished(client, queued(client))
        assert (queue["error"], queue["scored"]) == ("the disk is full", 8)
    with serve("text_only") as client:
        assert_ordered_by("text_only", client, path := queued(client))
    assert folded[12:] == list(range(9, 121))
    with serve("image_only") as client:
        assert_ordered_by("image_only", client, path)
