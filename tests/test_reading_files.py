"""Posts in many files and archives, and what the names of those say."""

import bz2
import gzip
import lzma
from pathlib import Path

import pyarrow as pa
import pytest
from reading_helpers import EXPECTED, TWO, basics, each, noted, packed, pictures, read, save

from newsfuse.corpus.params import DataParams, SourcePaths
from newsfuse.errors import UserError
from newsfuse.tables import archives
from newsfuse.tables.params import CONTENT, TableParams

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("sources", [["in"], ["in/part*.csv"], ["in/**/*"], ["in/part2.csv", "in/part10.csv"]])
def test_a_folder_a_pattern_or_a_list_of_files(sources):
    save("in/part10.csv", "id,text,label\n2,two,real\n")
    save("in/part2.csv", "label,id,text\nfake,1,one\n")
    for other in ("README.txt", "._part2.csv", "dataset_info.json", "notes.md"):
        save(f"in/{other}", "not a table")
    assert basics(read(*sources)) == EXPECTED


def test_shards_of_a_split():
    for name in ("test-00000-of-00001", "train-00000-of-00002", "train-00001-of-00002"):
        save(f"in/{name}.csv", f"text,label\n{name},fake\n")
    assert each(read("in"), "id", "split") == [("train-1", "train"), ("train-2", "train"), ("test-1", "test")]
    assert each(read("in/train-*"), "split") == [None, None]


def test_one_json_file_a_post_labelled_by_its_folder():
    save("in/fake/a1/news content.json", {"text": "one", "image": "top.jpg", "comments": [{"text": "no"}]})
    save("in/real/b2/news content.json", {"text": "two", "image": "top.jpg"})
    save("in/fake/a1/top.jpg"), save("in/real/b2/top.jpg")
    posts = read("in", images="in")
    assert each(posts, "text", "label") == [("one", 1), ("two", 0)]
    assert pictures(posts) == [["in/fake/a1/top.jpg"], ["in/real/b2/top.jpg"]]


def test_one_text_file_a_post():
    for name in ("fake/a", "fake/b", "legit/c", "legit/d"):
        save(f"in/{name}.txt", f"Title {name}\n\nA body, with a comma")
    assert basics(read("in"))[1:3] == [
        ("b", "Title fake/b\n\nA body, with a comma", 1),
        ("c", "Title legit/c\n\nA body, with a comma", 0),
    ]


def test_ids_that_restart_in_each_file():
    save("monday.csv", TWO)
    save("tuesday.csv", "id,text,label\n1,three,real\n2,four,fake\n")
    posts = read("monday.csv", "tuesday.csv")
    assert basics(posts) == [*EXPECTED, ("1@2.2", "three", 0), ("2@2.3", "four", 1)]
    assert noted(posts, "2 posts have the id of an earlier")
    assert each(read("monday.csv", "tuesday.csv", roles=CONTENT), "id") == ["1", "2", "1", "2"]


PACKERS = {
    ".csv.gz": gzip.compress,
    ".csv.bz2": bz2.compress,
    ".csv.xz": lzma.compress,
    ".csv.zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    ".zip": lambda content: packed(".zip", {"../x/posts.csv": content, "__MACOSX/x/posts.csv": b"\0"}),
    ".tar.gz": lambda content: packed(".tar.gz", {"x/posts.csv": content, "README.txt": b"Hello"}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(suffix, monkeypatch):
    content = PACKERS[suffix](TWO.encode("utf-16"))
    assert basics(read(save(f"posts{suffix}", content))) == EXPECTED
    with pytest.raises(UserError, match="cannot unpack"):
        read(save(f"cut{suffix}", content[: len(content) // 2]))
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(UserError, match="unpacks to over 200 times"):
        read(save(f"bomb{suffix}", PACKERS[suffix](b"\n" * 500_000)))


def test_names_in_an_archive_count_and_an_archive_in_one_is_refused():
    save("news.zip", packed(".zip", {"Fake.csv": "text\none\n", "True.csv": "text\ntwo\n"}))
    assert each(read("news.zip"), "text", "label") == [("one", 1), ("two", 0)]
    with pytest.raises(UserError, match="holds another archive"):
        read(save("outer.zip", packed(".zip", {"news.zip": Path("news.zip").read_bytes()})))


def test_a_pattern_is_watched_by_its_folder():
    first = Path(save("in/a.csv"))
    save("b.csv")
    sources = SourcePaths(train=first, validation=first, test=first, images=first)
    params = DataParams(corpus="table", sources=sources, table=TableParams(files=["in/*.csv", "b*"]))
    assert params.watched_paths() == [first, Path("in"), Path("b.csv")]


@pytest.mark.parametrize(
    "names",
    [
        ("Fake.csv", "True.csv"),
        ("politifact_fake.csv", "politifact_real.csv"),
        ("fake_news_fake.csv", "fake_news_real.csv"),
        ("rumours/posts.csv", "non-rumours/posts.csv"),
    ],
)
def test_a_file_or_folder_for_each_label(names):
    assert each(read(*(save(name, f"text\n{name}\n") for name in names)), "label") == [1, 0]


def test_names_in_other_words_need_an_option_and_shards_are_never_labels():
    names = [save(name, f"text,y\n{name},1\n") for name in ("satire.csv", "news.csv", "0.csv", "1.csv")]
    assert each(read(*names[:2], fake=["satire"]), "label") == [1, 0]
    for sources, fake in ((names[:2], None), (names[2:], ["1"])):
        with pytest.raises(UserError, match="no label column"):
            read(*sources, fake=fake)


@pytest.mark.parametrize(
    "names",
    [
        ("TrainSet.csv", "devset.csv", "TEST.csv"),
        ("test/x_training2.csv", "test/x.val.csv", "test/x_held-out.csv"),
        ("train/latest.csv", "validation/latest.csv", "test/latest.csv"),
    ],
)
def test_splits_by_their_usual_names(names):
    sources = [save(name, f"text,label\n{name},fake\n") for name in names[::-1]]
    assert each(read(*sources), "text", "split") == list(zip(names, ("train", "validation", "test"), strict=True))
    assert each(read(*sources, column=["split="]), "split") == [None] * 3


def test_a_folder_named_dev_by_chance_is_no_split():
    sources = [save("dev/project/posts.csv", TWO), save("downloads/more.csv", "text,label\nthree,fake\n")]
    assert each(read(*sources), "split") == [None] * 3


def test_an_image_folder_with_no_table():
    for name in ("train/fake/1.jpg", "train/real/fake_id.jpg", "test/real/1.jpg"):
        save(f"in/{name}")
    posts = read("in")
    assert each(posts, "label", "split") == [(0, "test"), (1, "train"), (0, "train")]
    assert pictures(posts) == [["in/test/real/1.jpg"], ["in/train/fake/1.jpg"], ["in/train/real/fake_id.jpg"]]
    with pytest.raises(UserError, match="folders named fake and real"):
        read(save("loose/a.jpg"))
