"""`newsfuse known`, and training on what it exports."""

import csv
import io
import json
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import ROOT, cli, read_csv, run_stages, shell, words, write_rows
from serving_helpers import CLAIM, OTHER, PICTURES, client_of, images, ok

from benchmarks.editing import set_params
from newsfuse import Detector, KnownPosts, UserError
from newsfuse.cli.predict import predict
from newsfuse.splitting.subsets import TRAIN


@pytest.fixture
def study(here):
    shutil.copy(ROOT / "params.yaml", here)
    Path("images").mkdir()
    for name, content in PICTURES.items():
        Path("images", name).write_bytes(content)


def listed(*arguments):
    return {row["id"]: row for row in csv.DictReader(io.StringIO(cli("known", "list", *arguments)))}


def test_a_table_is_added_corrected_searched_and_removed(study):
    rows = [
        {
            "id": "007",
            "text": CLAIM,
            "image": "photo.jpg",
            "label": "fake",
            "Note": "Montage",
            "link": "https://a.example",
        },
        {"id": "8", "text": OTHER, "image": "", "label": "real", "Note": "", "link": ""},
        {"id": "9", "text": words(1), "image": "", "label": "", "Note": "", "link": ""},
    ]
    write_rows("posts.csv", rows)
    said = cli("known", "add", "posts.csv", "--images", "images")
    assert "2 new, 0 corrected, 0 known already (1 fake, 1 real)" in said and "no label: 1" in said
    assert list(listed("montage")) == list(listed("--label", "fake")) == ["007"]
    assert listed()["007"]["note"] == "Montage https://a.example"

    rows[1]["label"] = "fake"
    write_rows("posts.csv", rows)
    assert "0 new, 1 corrected, 1 known already" in cli("known", "add", "posts.csv", "--images", "images")
    cli("known", "add", "--id", "007", "--label", "real")
    cli("known", "remove", "8")
    assert json.loads(cli("known", "list", "--jsonl"))["label"] == "real"


def test_tables_without_ids_texts_or_labels_add_up(study):
    write_rows("pictures.csv", [{"image": "photo.jpg", "label": "fake"}])
    assert "under any caption: 1" in cli("known", "add", "pictures.csv", "--images", "images")
    write_rows("texts.csv", [{"text": OTHER}, {"text": "Wow"}])
    assert "stock phrase" in cli("known", "add", "texts.csv", "--label", "real")
    detector = Detector(None, known="known")
    verdicts = [detector.predict(words(1), "images/copy.jpg").verdict, detector.predict(OTHER).verdict]
    assert (len(listed()), verdicts) == (3, ["fake", "real"])

    cli("known", "add", "images", "--label", "fake", "--known", "elsewhere")
    assert [post.picture_is_fake for post in KnownPosts("elsewhere").search().posts] == [True] * 3


def test_a_caption_or_picture_is_never_dropped_in_silence(study):
    write_rows("posts.csv", [{"wording": CLAIM, "image": "photo.jpg", "label": "fake"}])
    with pytest.raises(UserError, match="--column text=NAME"):
        cli("known", "add", "posts.csv", "--images", "images")
    with pytest.raises(UserError, match="Give --images DIR"):
        cli("known", "add", "posts.csv", "--column", "text=wording")
    assert "1 new" in cli("known", "add", "posts.csv", "--column", "text=wording", "--column", "image=")


def test_columns_and_labels_mean_what_they_do_in_the_study(study):
    columns = {"text": "wording", "label": "y"}
    set_params({"data.table.columns": columns, "data.table.fake": ["0"], "data.table.real": ["1"]})
    write_rows("like.csv", [{"id": "a", "title": "A title", "wording": CLAIM, "y": "0"}])
    write_rows("unlike.csv", [{"id": "b", "text": OTHER, "label": "real"}])
    for table in ("like.csv", "unlike.csv"):
        cli("known", "add", table)
    assert {id: (row["text"], row["label"]) for id, row in listed().items()} == {
        "a": (CLAIM, "fake"),
        "b": (OTHER, "real"),
    }
    cli("known", "add", "like.csv", "--column", "text=title", "--real", "0", "--replace")
    assert (listed()["a"]["text"], listed()["a"]["label"]) == ("A title", "real")


def test_mistakes_are_named(here):
    for arguments, reason in {
        "list": "not a study",
        "list --known absent": "not a folder",
        "add --known k": "either a table",
        "add --text x --known k": "--label",
        "add --image absent.jpg --label fake --known k": "absent.jpg: unreadable",
        "add --text x --label real --picture-is-fake --known k": "only a fake post with a picture",
        "export posts.csv --known .": "must end in .parquet",
    }.items():
        with pytest.raises(UserError, match=reason):
            cli("known", *arguments.split())


def test_an_export_restores_every_decision(study):
    cli("known", "add", "--text", CLAIM, "--image", "images/photo.jpg", "--label", "fake", "--picture-is-fake")
    cli("known", "add", "--image", "images/other.jpg", "--image", "images/copy.jpg", "--label", "real", "--id", "a/1")
    cli("known", "add", "--text", f" ={OTHER}\n谣言", "--label", "real", "--note", "Checked", "--id", "007")
    cli("known", "export", "backup.parquet")
    cli("known", "add", "backup.parquet", "--known", "restored")

    def posts(folder):
        return [vars(post) | {"decided": 0} for post in KnownPosts(folder).search().posts]

    assert posts("restored") == posts("known")
    Path("corpus.parquet").write_bytes(b"precious")
    with pytest.raises(UserError, match="not an earlier export"):
        cli("known", "export", "corpus.parquet")


def test_exported_decisions_join_training_and_leave_the_test_set_as_it_was(trained):
    test_set = read_csv("reports/test_posts.csv")
    corpus = {post["id"]: post for post in read_csv("corpus/posts.csv")}
    tested = next(corpus[post["id"]] for post in test_set if corpus[post["id"]]["image"].count(".") == 1)
    with client_of(Detector(None, known="known")) as client:

        def decide(id, text, label, files=None):
            ok(client.post("/known", data={"id": id, "text": text, "label": label}, files=files))

        decide("new", CLAIM, "fake", images("photo.jpg", "other.jpg"))
        decide(tested["id"], OTHER, "real")  # Only its id is a test post's.
        decide("leak", words(1), "fake", {"image": Path("corpus/images", tested["image"]).read_bytes()})
        Path("decisions.parquet").write_bytes(client.get("/decisions.parquet").content)

    posts = ["--posts", "corpus/posts.csv", "--posts", "decisions.parquet"]
    cli("use", "table", *posts, "--images", "corpus/images", "--heads", "text_only")
    run_stages()
    before, after = ([(p["id"], p["label"]) for p in table] for table in (test_set, read_csv("reports/test_posts.csv")))
    assert after == before
    added = pq.read_table("data/split/training.parquet").to_pylist()[len(corpus) :]
    assert [(post["label"], len(post["image_keys"])) for post in added if post["fold_0"] == TRAIN] == [(1, 2), (0, 0)]
    assert [row["id"] for row in read_csv("reports/dropped.csv") if "test post" in row["reason"]] == ["leak"]


def test_output_is_utf_8_whatever_the_locale(here):
    cli("known", "add", "--known", "known", "--text", "鲨鱼在高速公路上游动", "--label", "fake")
    assert "鲨鱼" in shell("newsfuse", "known", "list", "--known", "known", PYTHONIOENCODING="cp1252").stdout


def test_matching_without_a_model_imports_no_torch(here):
    cli("known", "add", "--known", "known", "--text", CLAIM, "--label", "fake")
    result = shell("python", "-X", "importtime", "-m", "newsfuse", "predict", "--known", "known", "--text", CLAIM)
    assert "fake" in result.stdout and "torch" not in result.stderr


def test_one_post_is_laid_out_for_reading_only_on_a_terminal(study, capsys, monkeypatch):
    write_rows("posts.csv", [{"id": "7", "text": CLAIM, "label": "fake", "note": "An old\n\x1b[2Jmontage"}])
    cli("known", "add", "posts.csv")
    assert cli("predict", "--text", CLAIM).startswith("id,p_fake,verdict,")

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    predict(text=CLAIM)
    shown = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert shown["verdict"] == "fake" and shown["match"] == "7" and shown["match_real"] == "0"
    assert shown["match_note"] == "An old [2Jmontage" and "problem" not in shown
