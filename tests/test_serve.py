"""The service: its answers, its guards and its limits."""

import io
import os
import platform
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from helpers import cli, read_csv, shell
from PIL import Image
from serving_helpers import CLAIM, OTHER, PICTURES, REPOST, client_of, heic, images, ok, until

from newsfuse import Detector, KnownPosts, Post, UserError
from newsfuse.serving import limits
from newsfuse.serving.access import Access
from newsfuse.serving.app import PAGE
from newsfuse.serving.batcher import Batcher, RequestOptions

TOKEN = "a-token-of-some-length"


@pytest.fixture
def client(tmp_path):
    with client_of(Detector(None, known=tmp_path / "known")) as client:
        yield client


def test_requests_at_once_get_the_answers_of_predict(trained):
    posts = [post for post in read_csv("corpus/posts.csv")[:12] if "," not in post["image"]]
    detector = Detector("models/fuse")
    expected = {p.id: p.columns() for p in detector.predict_table("corpus/posts.csv", "corpus/images")}
    with client_of(detector) as client:

        def ask(post):
            files = [("image", Path("corpus/images", post["image"]).read_bytes())] if post["image"] else []
            return ok(client.post("/predict", data={"id": post["id"], "text": post["text"]}, files=files))

        with ThreadPoolExecutor(8) as pool:
            for answer in pool.map(ask, posts):
                assert answer == pytest.approx(expected[answer["id"]], abs=1e-4)

        answer = ok(client.post("/predict", data={"text": "the red flag"}, files={"image": ("a.jpg", b"none")}))
        assert answer["problem"] == "image a.jpg: not an image"
        assert answer["p_fake"] == pytest.approx(detector.predict("the red flag").p_fake, abs=1e-4)
        assert "text_share" in ok(client.post("/predict", data={"text": "red", "explain": "true"}))
        assert "--known DIR" in client.post("/known", data={"text": CLAIM, "label": "fake"}).json()["detail"]


def test_waiting_posts_share_a_batch_and_a_bad_one_fails_alone():
    class Fussy:
        batches, may_go_on = [], threading.Event()

        def predict_posts(self, posts, **options):
            self.batches.append("".join(post.id for post in posts))
            assert self.may_go_on.wait(60)
            return [1 / len(post.text) for post in posts]

    batcher = Batcher(Fussy())
    answers = batcher.submit([Post("a", "x")], RequestOptions())
    until(lambda: Fussy.batches)
    for id, text, explain in [("b", "xx", False), ("c", "", False), ("d", "x", True), ("e", "xxxx", False)]:
        answers += batcher.submit([Post(id, text)], RequestOptions(explain=explain))
    Fussy.may_go_on.set()
    batcher.close()
    assert Fussy.batches == ["a", "bce", "b", "c", "e", "d"]
    assert [None if answer.exception() else answer.result() for answer in answers] == [1, 0.5, None, 1, 0.25]


def test_a_decision_catches_the_next_copy_and_can_be_corrected_undone_and_removed(client):
    def verdict():
        answer = ok(client.post("/predict", data={"text": REPOST}, files=images("copy.jpg")))
        assert answer["p_fake"] is None
        return answer["verdict"], answer["match"] or None

    assert verdict() == ("unsure", None)
    fields = {"id": "a/b 1", "text": CLAIM, "label": "fake", "note": "Montage"}
    added = ok(client.post("/known", data=fields, files=images("photo.jpg")))
    assert verdict() == ("fake", "a/b 1")
    earlier = ok(client.post("/check", data={"text": OTHER}, files=images("copy.jpg")))["earlier"]
    assert (earlier["text"], earlier["note"]) == (CLAIM, "Montage")
    assert Image.open(io.BytesIO(client.get(earlier["pictures"][0], params={"side": 80}).content)).size == (80, 60)
    assert [ok(client.get("/known", params={"words": words}))["total"] for words in ("MONTAGE shark", "%")] == [1, 0]

    corrected = ok(client.patch("/known/a%2Fb 1", json={"label": "real"}))
    assert verdict() == ("real", "a/b 1")
    assert client.post("/undo", json=added).status_code == 400
    ok(client.post("/undo", json=corrected))
    assert verdict() == ("fake", "a/b 1")
    ok(client.delete("/known/a%2Fb 1"))
    assert verdict() == ("unsure", None)
    assert client.delete("/known/a%2Fb 1").status_code == 404


def test_a_picture_that_browsers_cannot_show_is_previewed_as_a_jpeg(client):
    response = client.post("/preview?side=100", files={"image": ("photo.heic", heic((400, 200)))})
    preview = Image.open(io.BytesIO(response.content))
    assert (preview.format, preview.size) == ("JPEG", (100, 50))
    refusal = client.post("/preview", files={"image": ("page.jpg", b"<html>")})
    assert refusal.is_client_error and "cannot be shown" in refusal.json()["detail"]
    assert client.post("/preview").status_code == 422


def test_a_spreadsheet_runs_no_post(client):
    ok(client.post("/known", data={"text": f"=HYPERLINK(1) {CLAIM}", "label": "fake", "note": "@SUM(1)"}))
    assert f",'=HYPERLINK(1) {CLAIM},'@SUM(1)," in client.get("/decisions.csv").text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers, status):
    assert client.post("/known", data={"text": CLAIM, "label": "fake"}, headers=headers).status_code == status
    assert client.get("/", headers=headers).status_code == status
    assert ok(client.get("/known"))["total"] == (status == 200)


def test_any_other_address_needs_a_token(tmp_path):
    for access in ({"host": "0.0.0.0"}, {"host": ""}, {"host": "::", "token": "short"}, {"names": ("desk.example",)}):
        with pytest.raises(UserError, match="NEWSFUSE_TOKEN"):
            Access(**access)
    with client_of(Detector(None, known=tmp_path), Access("0.0.0.0", TOKEN, ("desk.example",))) as client:
        right = {"Authorization": f"Bearer {TOKEN}"}
        paths = ok(client.get("/openapi.json", headers=right))["paths"]
        assert {"/health", "/predict", "/known", "/queues"} <= set(paths)
        for path, methods in paths.items():
            for method in methods:
                assert client.request(method, path).status_code == 401
        assert client.get("/health", headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
        assert (client.get("/").status_code, client.get("/page/main.js").status_code) == (200, 200)
        hosts = {"desk.example": 200, "192.0.2.1:8000": 200, "other.example": 403}
        assert {host: client.get("/health", headers=right | {"Host": host}).status_code for host in hosts} == hosts


def test_bad_requests_get_a_plain_refusal(client, monkeypatch, tmp_path):
    huge = io.BytesIO()
    Image.new("1", (9000, 9000)).save(huge, "PNG")
    (on_disk := tmp_path / "photo.jpg").write_bytes(PICTURES["photo.jpg"])
    monkeypatch.setattr(limits, "REQUEST_BYTES", 2**20)
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    cases = [
        ({"data": {"image": str(on_disk)}}, 422, "opens no path or URL"),
        ({"data": {"text": CLAIM}, "files": {"images": b"x"}}, 422, "Did you mean 'image'"),
        ({"json": {"text": CLAIM}}, 422, "send a form"),
        ({"data": {"text": CLAIM, "max_error": "nan"}}, 422, "max_error"),
        ({"data": {"text": "x" * 100_001}}, 413, "100,000 characters"),
        ({"files": [("image", b"x")] * 33}, 413, "at most 32 images"),
        ({"files": {"image": huge.getvalue()}}, 413, "80,000,000 pixels"),
        ({"files": {"image": bytes(2**20)}}, 413, "at most 1 MB"),
        ({"content": iter([bytes(2**20), b"x"]), "headers": form}, 413, "at most 1 MB"),
        ({"content": b"no form", "headers": form}, 400, "multipart"),
    ]
    for request, status, reason in cases:
        response = client.post("/predict", **request)
        assert (response.status_code, reason in response.json()["detail"]) == (status, True), response.text
    monkeypatch.setattr(limits, "REQUESTS_AT_ONCE", 1)
    ok(client.post("/predict", data={"text": CLAIM}))
    monkeypatch.setattr(limits, "REQUESTS_AT_ONCE", 0)
    assert client.post("/predict", data={"text": CLAIM}).status_code == 429
    ok(client.get("/health"))


@pytest.mark.parametrize("path", ["/", "/health", "/no-such-route"])
def test_browsers_are_told_to_guess_no_type_and_to_share_nothing(client, path):
    headers = client.get(path).headers
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Cross-Origin-Resource-Policy"] == headers["Referrer-Policy"] == "same-origin"
    assert headers["Cache-Control"] == "no-store"


def test_the_page_loads_nothing_from_elsewhere(client):
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    assert [client.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]
    for path in PAGE.iterdir():
        source = client.get(f"/page/{path.name}").text
        assert set(re.findall(r"https?://[^\"]*", source)) <= {"http://www.w3.org/2000/svg"}
        assert "innerHTML" not in source


THREADS_IN_TURN = """
import sys
from concurrent.futures import ThreadPoolExecutor
import psutil
from newsfuse.serving import memory

getattr(memory, sys.argv[1])()
threads = [ThreadPoolExecutor(1) for _ in range(6)]
before = psutil.Process().memory_info().rss
for thread in threads:
    thread.submit(lambda: len(b"x" * (20 << 20))).result()
print(round((psutil.Process().memory_info().rss - before) / (20 << 20)))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's heaps")
@pytest.mark.parametrize(("setting", "buffers_held"), [("keep_freed_memory", 6), ("keep_memory_level", 1)])
def test_threads_reuse_the_memory_that_others_freed(setting, buffers_held, monkeypatch):
    monkeypatch.delenv("MALLOC_ARENA_MAX", raising=False)
    assert int(shell(sys.executable, "-c", THREADS_IN_TURN, setting, NEWSFUSE_WORKERS="2").stdout) == buffers_held


def test_an_answered_decision_survives_a_kill(here):
    with pytest.raises(UserError, match="--known DIR"):
        cli("serve")
    command = [sys.executable, "-m", "newsfuse", "serve", "--known", "kept", "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != "NEWSFUSE_TOKEN"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address, port = next(found for line in server.stderr if (found := re.findall(r"(http.*:(\d+))/", line)))[0]
            assert address.startswith("http://127.0.0.1:")
            with pytest.raises(UserError, match="another --port"):
                cli("serve", "--known", "kept", "--port", port)
            fields = {"id": "a", "text": CLAIM, "label": "fake"}
            ok(httpx2.post(f"{address}/known", data=fields, files=images("photo.jpg"), trust_env=False, timeout=60))
        finally:
            server.kill()
    known = KnownPosts("kept")
    assert known.pictures.path(known.get("a").pictures[0]).read_bytes() == PICTURES["photo.jpg"]
