"""Nested records, and the exports of well-known tools."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading_helpers import EXPECTED, JANUARY_31, POSTS, basics, each, lines, picture_bytes, pictures, read, save

from newsfuse.errors import UserError
from newsfuse.tables.params import CONTENT

pytestmark = pytest.mark.usefixtures("here")


LAYOUTS = {
    "pages": lines({"data": POSTS[:1], "meta": {}}, {"data": [], "meta": {}}, {"data": POSTS[1:], "meta": {}}),
    "pages that overlap": lines({"results": POSTS[:1]}, {"results": POSTS}),
    "pages appended": json.dumps({"data": POSTS[:1]}, indent=1) + json.dumps({"data": POSTS[1:]}, indent=1),
    "a list of pages": [{"items": POSTS[:1]}, {"items": POSTS[1:]}],
    "an envelope": {"message": "ok", "title": "Export", "posts": POSTS, "users": [{"name": "a", "photo": "a.jpg"}]},
    "a deep envelope": {"response": {"found": 2, "docs": POSTS}},
    "keyed by id": {post["id"]: {"text": post["text"], "label": post["label"]} for post in POSTS},
    "keyed by label": {post["label"]: [{"id": post["id"], "text": post["text"]}] for post in POSTS},
    "by column": {name: [post[name] for post in POSTS] for name in POSTS[0]},
    "pandas columns": {name: {"a": POSTS[0][name], "b": POSTS[1][name]} for name in POSTS[0]},
    "keyed by name": {"first": POSTS[0], "second": POSTS[1]},
    "pandas split": {"columns": list(POSTS[0]), "index": [0, 1], "data": [list(post.values()) for post in POSTS]},
    "rows": [list(POSTS[0]), *(list(post.values()) for post in POSTS)],
    "one-item lists": [post | {"label": [post["label"]], "text": [post["text"]]} for post in POSTS],
    "posts with lists": [post | {"data": [], "comments": [{"text": "no"}]} for post in POSTS],
    "parts": [{"id": p["id"], "story": {"id": 7, "text": p["text"]}, "check": {"label": p["label"]}} for p in POSTS],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_json_layouts(layout):
    assert basics(read(save("posts.json", LAYOUTS[layout]), column=["event="])) == EXPECTED


def test_json_by_another_name_and_a_single_post_with_lists():
    assert basics(read(save("stream.txt", lines(*POSTS)))) == EXPECTED
    assert each(read(save("post.json", {"text": ["Big ", "news"], "label": ["fake"]})), "text") == ["Big news"]
    with pytest.raises(UserError, match="line 201: 'text' is nested too deeply"):
        read(save("deep.jsonl", lines(*POSTS * 100) + '{"text": ' + "[" * 1200 + "]" * 1200 + "}"))


def test_dotted_paths_go_through_lists():
    first = {"body": {"parts": [{"words": "Big "}, {"words": "news"}]}, "checks": [{"is": "fake"}, {"is": "real"}]}
    save("posts.jsonl", lines(*[{"checks": [{"is": "real"}]}] * 150, first))
    posts = read("posts.jsonl", column=["text=body.parts.words", "label=checks.0.is"])
    assert each(posts, "text", "label")[-1] == ("Big news", 1)
    with pytest.raises(UserError, match=r"line 151: 'checks.is' holds several values"):
        read("posts.jsonl", column=["text=body.parts.words", "label=checks.is"])
    with pytest.raises(UserError, match=r"line 151: 'body' holds an object .* as in body\.parts"):
        read("posts.jsonl", column=["label=checks.0.is"])
    assert basics(read(save("pages.json", LAYOUTS["pages"]), column=["text=data.text"])) == EXPECTED


@pytest.mark.parametrize("depth", [100, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(UserError, match="more than 64 deep"):
        read(save("posts.json", '{"text": "a", "label": "fake", "x": ' + "[" * depth + "]" * depth + "}"))


def test_twitter_v1():
    media = {"media": [{"media_url_https": f"https://example.invalid/media/{name}.jpg"} for name in "ab"]}
    tweet = {"id": 1.3663e18, "id_str": "1366300000000000001", "created_at": "Wed Jan 31 18:05:00 +0000 2024"}
    long = tweet | {"text": "Cut…", "extended_tweet": {"full_text": "Cut no more", "extended_entities": media}}
    retweet = tweet | {"id_str": "2", "text": "RT @a: Cu…", "retweeted_status": long, "label": "real"}
    save("m/a.jpg"), save("m/b.jpg")
    posts = read(save("tweets.jsonl", lines(long | {"label": "fake"}, retweet)), images="m")
    assert basics(posts) == [("1366300000000000001", "Cut no more", 1), ("2", "Cut no more", 0)]
    assert pictures(posts) == [["m/a.jpg", "m/b.jpg"]] * 2 and each(posts, "time") == [JANUARY_31] * 2


def test_twitter_v2():
    first = POSTS[0] | {"text": "o…", "note_tweet": {"text": "one"}, "attachments": {"media_keys": ["3_9"]}}
    media = [{"media_key": f"3_{n}", "url": f"https://example.invalid/{n}.jpg"} for n in (8, 9)]
    save("m/8.jpg"), save("m/9.jpg")
    posts = read(save("page.json", {"data": [first, POSTS[1]], "includes": {"media": media}}), images="m")
    assert basics(posts) == EXPECTED and pictures(posts) == [["m/9.jpg"], []]


def test_telegram():
    message = {"type": "message", "date": "2024-01-31T21:05:00", "date_unixtime": str(int(JANUARY_31))}
    messages = [
        {"id": 1, "type": "service", "date": "2024-01-01T00:00:00", "text": ""},
        message | {"id": 2, "photo": "photos/p.jpg", "text": ["un", {"type": "bold", "text": "real"}, "!"]},
        message | {"id": 3, "photo": "(File not included. Change data exporting settings to download.)", "text": "b"},
    ]
    save("chat/photos/p.jpg")
    posts = read(save("chat/result.json", {"name": "A", "messages": messages}), roles=(*CONTENT, "time"))
    assert each(posts, "id", "text", "time", "problems") == [
        ("2", "unreal!", JANUARY_31, ()),
        ("3", "b", JANUARY_31, ()),
    ]
    assert pictures(posts) == [["chat/photos/p.jpg"], []]


def test_label_studio():
    def task(id, *answers):
        results = [{"result": [{"from_name": "q", "value": {"choices": [answer]}}]} for answer in answers]
        data = {"text": f"post {id}", "image": f"/data/upload/3/d82c07cd-{id}.jpg"}
        return {"id": id, "data": data, "annotations": results, "created_at": "2024-01-01"}

    for id in range(4):
        save(f"m/{id}.jpg")
    tasks = [task(0), task(1, "Fake"), task(2, "Fake", "Real", "Real"), task(3, "Fake", "Real")]
    posts = read(save("export.json", tasks), images="m")
    assert each(posts, "label", "time") == [(None, None), (1, None), (0, None), (None, None)]
    assert pictures(posts) == [[f"m/{id}.jpg"] for id in range(4)]


def test_claim_review():
    ratings = ["False", "Pants on Fire!", "True", "Half True"]
    reviews = [{"claimReviewed": rating, "reviewRating": {"alternateName": rating}} for rating in ratings]
    save("feed.json", {"@type": "DataFeed", "dataFeedElement": [{"item": None}, *({"item": [r]} for r in reviews)]})
    assert each(read("feed.json"), "text", "label") == list(zip(ratings, [1, 1, 0, None], strict=True))
    assert each(read("feed.json", fake=["half true"], real=["true"]), "label") == [None, None, 0, 1]


def hugging_face(name, class_names):
    features = {"label": {"_type": "ClassLabel", "names": class_names}}
    images = [{"bytes": picture_bytes(seed), "path": "same.jpg"} for seed in range(2)]
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"image": [*images, None], "label": [0, 1, -1]}, metadata=metadata), name)
    return name


def test_hugging_face_parquet():
    posts = read(hugging_face("a.parquet", ["fake", "real"]))
    assert each(posts, "label") == [1, 0, None]
    assert [Path(path).read_bytes() for post in posts for path in post.images] == [picture_bytes(0), picture_bytes(1)]
    assert each(read(hugging_face("b.parquet", ["ok", "bad"]), fake=["bad"]), "label") == [0, 1, None]
    with pytest.raises(UserError, match=r"means 'ok' in b\.parquet, but 'fake' in another"):
        read("a.parquet", "b.parquet")


def test_hugging_face_imagefolder():
    for split in ("train", "test"):
        save(f"in/{split}/metadata.jsonl", lines({"file_name": "0.jpg", "label": "fake"}))
        save(f"in/{split}/0.jpg")
    assert pictures(read("in")) == pictures(read("in", images="in")) == [["in/train/0.jpg"], ["in/test/0.jpg"]]
    assert pictures(read("in", images="in/train")) == [["in/train/0.jpg"], []]
