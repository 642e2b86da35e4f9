import json
import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import photo, read_csv, read_json, words, write_rows
from PIL import Image, ImageDraw, ImageOps

from newsfuse.corpus.cleaning import Cleaner
from newsfuse.corpus.params import DataParams, TranslateParams
from newsfuse.corpus.post import Post
from newsfuse.corpus.prepare import prepare
from newsfuse.corpus.prepared import load_corpus
from newsfuse.errors import UserError
from newsfuse.evaluation.assignment import load_assignment
from newsfuse.evaluation.audit import audit_data
from newsfuse.matching.copies import load_copies
from newsfuse.matching.search import write_copies
from newsfuse.reporting.audit import audit_sections
from newsfuse.splitting.groups import find_groups, find_links
from newsfuse.splitting.ignored import read_ignored
from newsfuse.splitting.loose_posts import group_posts
from newsfuse.splitting.params import SplitParams
from newsfuse.splitting.protocols import deal
from newsfuse.splitting.split import split
from newsfuse.splitting.subsets import TEST, TRAIN, UNUSED, VALIDATION


def prepared(rows):
    write_rows("posts.csv", rows)
    sources = dict.fromkeys(("train", "validation", "test"), "posts.csv") | {"images": "images"}
    prepare(DataParams(corpus="table", sources=sources, table={"fake": ["fake"], "real": ["real"]}))
    write_copies()
    return load_corpus()


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for number in range(100):
        photo(number, (160, 120)).save(folder / f"{number}.png", compress_level=1)
    return folder


@pytest.fixture
def rows(here, photos):
    shutil.copytree(photos, "images")
    return [{"id": n, "text": words(n, 14), "image": f"{n}.png", "label": ("real", "fake")[n % 2]} for n in range(100)]


def linked(rows):
    corpus = prepared(rows)
    groups = find_groups(corpus, find_links(corpus, load_copies(), corpus.labels))
    return sorted(members for g in set(groups) if len(members := np.flatnonzero(groups == g).tolist()) > 1)


def test_copies_and_near_copies_form_groups(rows):
    rows[1]["image"] = "0.png"
    photo(2, (160, 120)).resize((80, 60)).save("images/small.jpg", quality=50)
    rows[3]["image"] = "small.jpg"
    rows[5]["text"] = f"RT @someone: {rows[4]['text'].upper()} wow!! http://t.co/x"
    rows[6]["text"] = "".join(chr(0x4E00 + 7 * n) for n in range(60))
    rows[7]["text"] = "转发" + rows[6]["text"]
    rows[9]["image"] = "9.png,8.png,10.png"
    ImageOps.mirror(photo(11, (160, 120)).crop((10, 10, 150, 110))).save("images/12.png")
    expected = [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9, 10], [11, 12]]
    assert linked(rows) == expected

    posts = [Post("", row["text"], tuple(f"images/{name}" for name in row["image"].split(","))) for row in rows[:14]]
    groups = group_posts(Cleaner(0, TranslateParams())(posts))
    assert groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 6]


def test_a_placeholder_or_a_stock_phrase_links_nothing(rows):
    Image.new("RGB", (50, 50), "grey").save("images/none.png")
    for row in rows[:40]:
        row["image"] = "none.png"
    for row in rows[40:70]:
        row["text"] = "Follow us for the latest news and pictures from around the world"
    rows[71]["text"] = rows[73]["text"] = "Unbelievable!"
    assert linked(rows) == []


def test_a_caption_that_only_names_the_topic_does_not_chain_its_pictures(rows):
    for row in rows[:40]:
        row["text"] += " hurricane coastline evacuation"
    rows[50]["text"] = rows[52]["text"] = "Hurricane coastline evacuation"
    rows[60]["text"] = rows[62]["text"] = "Volcano mountainside avalanche"
    assert linked(rows) == [[60, 62]]


def card(path):
    picture = Image.new("RGB", (300, 200), "navy")
    ImageDraw.Draw(picture).text((40, 70), "Daily Planet", "yellow", font_size=40)
    picture.save(path)


def test_a_card_under_unrelated_texts_is_listed_and_kept_from_the_heads(rows):
    card("images/logo.png")
    for row in rows[1:12:2]:
        row["image"] = f"logo.png,{row['image']}"
    corpus = prepared(rows)
    assert "1 placeholder picture," in split(SplitParams(protocol="groups"))
    (key,) = read_ignored().placeholders
    seen = pq.read_table("data/split/training.parquet")["image_keys"].to_pylist()
    assert seen == [[own for own in keys if own != key] for keys in corpus.posts["image_keys"].to_pylist()]
    assert all(len(keys) == 1 for keys in seen)
    assert audit_data(load_assignment())["filler"]["images"] == ["logo.png"]


def test_a_card_that_went_viral_on_one_topic_is_a_picture(rows):
    card("images/slogan.png")
    for row in rows[:6]:
        row |= {"image": "slogan.png", "text": row["text"] + " solidarity"}
    assert linked(rows) == [list(range(6))]


def test_a_viral_image_of_one_label_stays_a_group(rows):
    for row in rows[1:80:2]:
        row["image"] = "1.png"
    assert linked(rows) == [list(range(1, 80, 2))]


def splitter(protocol, seed=0, **changes):
    """Invented posts, and a function that deals them."""
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(200), random.integers(1, 6, 200))
    posts = {
        "labels": random.integers(2, size=200)[groups],
        "groups": groups,
        "events": np.where(random.random(len(groups)) < 0.03, random.integers(12, size=len(groups)), groups % 12),
        "times": groups + random.exponential(3, len(groups)),
        "marks": np.where(groups % 12 < 3, "test", "train"),
    } | changes
    return SimpleNamespace(**posts, subsets=lambda: deal(SplitParams(protocol=protocol, seed=seed), **posts))


def stay_whole(blocks, subsets):
    used = subsets != UNUSED
    return len(set(zip(blocks[used], subsets[used], strict=True))) == len(set(blocks[used]))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("protocol", ["events", "groups", "time", "event_cv", "given"])
def test_groups_stay_whole_and_validation_has_both_classes(protocol, seed):
    made = splitter(protocol, seed)
    subsets = made.subsets()
    for fold in subsets:
        assert stay_whole(made.groups, fold)
        assert set(made.labels[fold == VALIDATION]) == {0, 1}
        assert (fold == UNUSED).mean() < 0.1
        if protocol in ("events", "event_cv"):
            assert not set(made.events[fold == TEST]) & set(made.events[np.isin(fold, (TRAIN, VALIDATION))])
        if protocol != "time":
            assert 0.06 < (fold == VALIDATION).mean() < 0.16
    if protocol == "event_cv":
        assert set((subsets == TEST).sum(0)[subsets[0] != UNUSED]) == {1}
    if protocol == "time":
        assert made.times[np.isin(subsets[0], (TRAIN, VALIDATION))].max() < made.times[subsets[0] == TEST].min()
    if protocol == "given":
        assert ((subsets[0] == TEST) == (made.marks == "test")).all()
    if protocol == "groups":
        for label in (0, 1):
            assert np.bincount(subsets[0][made.labels == label]) / sum(made.labels == label) == pytest.approx(
                [0.7, 0.1, 0.2], abs=0.03
            )


@pytest.mark.parametrize("protocol", ["events", "given", "time", "replay"])
def test_test_labels_do_not_move_the_split(protocol):
    made = splitter(protocol)
    subsets = made.subsets()
    assert (splitter(protocol, labels=made.labels ^ (subsets[0] == TEST)).subsets() == subsets).all()


@pytest.mark.parametrize(
    ("protocol", "field", "value", "message"),
    [
        ("events", "events", 0, "needs 3 events .* there are 1. Use `groups`"),
        ("event_cv", "events", 0, "needs 5 events"),
        ("groups", "labels", 1, "every post is fake"),
        ("groups", "groups", 0, "too few groups for both classes: 1"),
        ("time", "times", np.nan, "no time for .* posts. Use `groups`"),
        ("mediaeval2016", "marks", "test", "no such test set"),
    ],
)
def test_an_impossible_split_says_why(protocol, field, value, message):
    with pytest.raises(UserError, match=message):
        splitter(protocol, **{field: np.full(len(splitter(protocol).labels), value)}).subsets()


def test_events_of_one_label_each_stop_with_a_protocol_that_works():
    events = splitter("events").groups % 6
    with pytest.raises(UserError, match=r"each event has one label \(3 fake, 3 real\).* Use `groups`"):
        splitter("events", events=events, labels=events % 2).subsets()
    assert splitter("groups", events=events, labels=events % 2).subsets().any()
    many = splitter("events").groups % 50
    assert splitter("events", events=many, labels=many % 2).subsets().any()


def test_a_test_set_of_one_class_stops():
    made = splitter("given")
    with pytest.raises(UserError, match=r"the test split would not hold both classes\. Use `groups`"):
        splitter("given", labels=made.labels | (made.marks == "test")).subsets()


@pytest.mark.parametrize("seed", range(5))
def test_four_posts_of_a_new_event_never_become_the_validation_set(seed):
    posts = np.arange(304)
    made = splitter(
        "events", seed, labels=posts % 2, groups=posts, events=posts // 75, times=posts, marks=np.full(304, "")
    )
    assert np.bincount(made.subsets()[0]) / 304 == pytest.approx([0.65, 0.1, 0.25], abs=0.02)


def test_replay_cuts_by_time_and_keeps_the_repeats(rows):
    for number, row in enumerate(rows):
        row["time"] = f"2024-03-01T{number // 60:02}:{number % 60:02}:00Z"
    rows[90]["image"], rows[91]["text"], rows[93]["image"] = "0.png", rows[75]["text"], "92.png"
    prepared(rows[::-1])
    split(SplitParams(protocol="replay"))
    data = load_assignment()
    assert data.subsets[0, ::-1].tolist() == [TRAIN] * 70 + [VALIDATION] * 10 + [TEST] * 20
    assert np.flatnonzero(data.repeats[::-1]).tolist() == [90, 91]
    assert set(pq.read_table("data/split/training.parquet")["label"].to_numpy()[:20]) == {-1}


def test_blank_events_are_counted_and_are_not_one_event(rows):
    prepared([row | {"event": f"story {row['id'] // 2}" if row["id"] < 10 else ""} for row in rows])
    summary = split(SplitParams(protocol="events"))
    assert "their group or a cluster: 90." in summary and "so what is measured on it is very uncertain" in summary
    assert np.bincount(load_assignment().subsets[0]) == pytest.approx([70, 10, 20], abs=5)


@pytest.mark.parametrize(
    ("protocol", "mark"), [("groups", "train"), ("events", "train"), ("replay", "train"), ("given", "added")]
)
def test_added_posts_train_and_leave_the_others_as_they_were(rows, protocol, mark):
    for row in rows:
        own = ("train", "train", "test")[row["id"] % 3] if protocol == "given" else ""
        row |= {"split": own, "time": f"2024-03-01T{row['id'] // 60:02}:{row['id'] % 60:02}:00Z"}
    prepared(rows[20:])
    split(SplitParams(protocol=protocol))
    before = load_assignment()
    tested = rows[20 + before.splits["test"][0]]
    trained = rows[20 + before.splits["train"][0]]
    added = [row | {"split": mark} for row in rows[:20]]
    added[0]["image"], added[1]["text"], added[2]["image"] = tested["image"], tested["text"] + " wow", trained["image"]
    prepared(added + rows[20:])
    assert "2 copied a test post" in split(SplitParams(protocol=protocol))
    after = load_assignment()
    assert (after.subsets[:, 20:] == before.subsets).all() and (after.groups[20:] == before.groups).all()
    assert after.subsets[0, :20].tolist() == [UNUSED] * 2 + [TRAIN] * 18
    assert after.groups[2] == before.groups[before.splits["train"][0]]
    reason = "added for training, but copies a test post"
    assert read_csv("reports/dropped.csv") == [{"id": id, "reason": reason} for id in "01"]


def test_the_audit_shows_copies_across_a_published_split_and_quotes_no_post(rows):
    for row in rows:
        row["split"] = "train" if row["id"] < 60 else "validation" if row["id"] < 80 else "test"
    photo(0, (160, 120)).convert("L").save("images/80.png")
    rows[81]["text"], rows[61]["image"] = rows[60]["text"], "1.png"
    prepared(rows)
    split(SplitParams(protocol="given"))
    data = load_assignment()
    audit = audit_data(data)
    counts = [(row["of"], row["in"], row["with_image_copy"], row["with_text_copy"]) for row in audit["copies"]]
    assert counts == [("train", "test", 1, 0), ("validation", "test", 0, 1), ("train", "validation", 1, 0)]
    assert {leak["kind"]: leak["examples"] for leak in audit["leaks"]} == {
        "image": ["80.png"],
        "text": ["81"],
        "group": ["80", "81"],
    }
    assert not any(row["text"][:11] in json.dumps(audit) for row in rows)
    pairs = audit_sections(audit, data, 12)["copy_pairs"]
    assert [[(post["split"], post["id"]) for post in pair] for pair in pairs] == [
        [("train", "0"), ("test", "80")],
        [("train", "1"), ("validation", "61")],
    ]
    assert all(post["thumbnail"].startswith("data:image/jpeg") for pair in pairs for post in pair)


def test_events_are_derived_from_the_texts(rows):
    for number, row in enumerate(rows):
        row["text"] = f"{words(1000 + number // 20, 4)} {words(number, 4)}"
    prepared(rows)
    split(SplitParams(protocol="events", clusters=5))
    events = load_assignment().events.reshape(5, 20)
    assert (events == events[:, :1]).all() and len(set(events[:, 0])) == 5


def test_the_audit_names_leaks_dominance_conflicts_and_shortcuts(rows):
    for row in rows[1:60:2]:
        row["image"] = "1.png"
    for row in rows[1::2]:
        row["text"] += " " + words(500 + row["id"], 10)
    rows[99] |= {"text": rows[98]["text"], "image": "98.png"}
    prepared([*rows, rows[0] | {"id": "x", "label": ""}])
    split(SplitParams(protocol="random", test=0.4))
    audit = audit_data(load_assignment())
    assert [leak["examples"][0] for leak in audit["leaks"] if leak["kind"] == "image"] == ["1.png"]
    assert ("1.png", "test") in [(item["name"], item["split"]) for item in audit["dominant"]]
    assert audit["conflicting_duplicates"] == {"sets": 1, "posts": 2, "examples": [["98", "99"]]}
    assert [name for name, shortcut in audit["shortcuts"].items() if shortcut["strong"]] == ["text_length"]

    split(SplitParams(protocol="groups"))
    assert audit_data(load_assignment())["leaks"] == []
    dataset = read_json("reports/dataset.json")
    assert (dataset["read"], sum(dataset["kept"].values()), dataset["dropped"]) == (101, 100, {"no label": 1})
    assert read_csv("reports/dropped.csv") == [{"id": "x", "reason": "no label"}]
