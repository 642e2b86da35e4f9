"""`newsfuse evaluate`."""

import contextlib
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, photo, read_csv, read_json, shell, words, write_rows
from sklearn.metrics import accuracy_score, roc_auc_score

from benchmarks.editing import set_params
from newsfuse.errors import UserError
from newsfuse.known.store import KnownPosts

HOSTILE = "<script>alert(1)</script>"
TABLE = ("march/posts.csv", "--images", "march")


def write_march(labels=("real", "fake")):
    """24 new posts, the last two with one picture. Then three training posts, an unlabelled one and a huge one."""
    Path("march").mkdir(exist_ok=True)
    rows = []
    for number in range(24):
        fake = number % 2
        photo(900 + min(number, 22), tint=(90 * fake, 0, 0)).save(f"march/{number}.png")
        text = f"the {'red' if fake else 'blue'} flag {words(900 + number, 3)} {HOSTILE * (number == 0)}"
        label = labels[1 - fake if number == 0 else fake]
        rows.append({"id": f"m{number}", "text": text, "image": f"{number}.png", "label": label})
    shutil.copy("march/22.png", "march/23.png")
    tested = {row["id"] for row in read_csv("reports/test_posts.csv")}
    trained = [row for row in read_csv("corpus/posts.csv") if row["id"] not in tested and row["image"].count(".") == 1]
    for row in trained[:3]:
        shutil.copy(f"corpus/images/{row['image']}", f"march/old{row['image']}")
        label = labels[row["label"] == "fake"]
        rows.append({"id": f"={row['id']}", "text": row["text"], "image": f"old{row['image']}", "label": label})
    rows.append({"id": "unlabelled", "text": "the red flag", "image": "", "label": ""})
    rows.append({"id": "huge", "text": "a " * 60_000, "image": "", "label": labels[0]})
    write_rows("march/posts.csv", [row | {"source": (HOSTILE, "web", "")[n % 3]} for n, row in enumerate(rows)])


@pytest.fixture(scope="module")
def evaluated(trained_original, tmp_path_factory):
    """A study whose known posts contradict the table, and the output of evaluating two heads on it."""
    study = shutil.copytree(trained_original, tmp_path_factory.mktemp("evaluate") / "study")
    with contextlib.chdir(study):
        write_march()
        KnownPosts("known").add(images="march/2.png", label="fake")
        return study, cli("evaluate", *TABLE, "--head", "fuse", "--head", "text_only", "--by", "source", "--out", "out")


@pytest.fixture
def printed(evaluated, monkeypatch):
    monkeypatch.chdir(evaluated[0])
    return evaluated[1]


def test_metrics_follow_from_the_scores_of_predict(printed):
    cli("predict", *TABLE, "--head", "fuse", "--keep", "label", "--keep", "source", "--out", "scores.csv")
    rows = read_csv("scores.csv")[:27]
    assert rows[2]["decided_by"] == "known"
    labels, p_fake = (
        np.array([row["label"] == "fake" for row in rows]),
        np.array([float(row["p_fake"]) for row in rows]),
    )
    metrics = read_json("out/metrics.json")
    assert list(metrics) == ["fuse", "text_only", "majority"]
    ours = metrics["fuse"]
    assert set(ours) >= set(read_json("reports/metrics.json")["fuse"]) - {"accuracy_sd"}
    assert ours["accuracy"] == pytest.approx(accuracy_score(labels, p_fake > 0.5), abs=1e-4)
    assert ours["auc"] == pytest.approx(roc_auc_score(labels, p_fake), abs=1e-4)
    assert ours["accuracy_low"] < ours["accuracy"] < ours["accuracy_high"]
    slices = ours["by"]["source"]
    assert {name: values["posts"] for name, values in slices.items()} == {HOSTILE: 9, "web": 9, "(blank)": 9}
    assert slices["web"]["accuracy"] == pytest.approx(accuracy_score(labels[1::3], p_fake[1::3] > 0.5), abs=1e-4)
    assert re.search(rf"(?ms)^fuse by source.*^web +9 +{labels[1::3].sum()} +{slices['web']['accuracy']:.3f}", printed)


def test_repeats_are_apart_copies_are_grouped_and_the_rest_is_counted(printed):
    assert "3 of 27 posts repeat the training set" in printed
    assert "having no label: 1." in printed and "100,000 characters: 1." in printed
    metrics = read_json("out/metrics.json")["text_only"]
    assert (metrics["new"]["posts"], metrics["repeats"]["posts"]) == (24, 3)
    rows = read_csv("out/predictions.csv")[:27]
    assert rows[22]["group"] == rows[23]["group"] and len({row["group"] for row in rows}) == 26


def test_text_stays_text_and_out_of_git(printed):
    page = Path("out/index.html").read_text("utf-8")
    assert "<script" not in page and page.count("&lt;script&gt;") >= 2
    assert read_csv("out/predictions.csv")[24]["id"].startswith("'=")
    shell("git", "init")
    assert shell("git", "status", "--porcelain", "--untracked-files=all", "out").stdout == ""


def test_a_head_with_no_memory_is_checked_against_its_study_or_says_that_it_cannot_be(printed, tmp_path):
    assert "3 of 27 posts repeat" in cli("evaluate", *TABLE, "--head", "text_only", "--out", tmp_path / "out")
    march = Path("march").resolve()
    for name in ("old", "new"):
        shutil.copytree("models/text_only", tmp_path / name)
    with contextlib.chdir(tmp_path):  # No study, and the folder of the run above.
        said = cli("evaluate", march / "posts.csv", "--model", "old", "--model", "new", "--out", "out")
        assert "could not be checked" in said and list(read_json("out/metrics.json")) == ["old", "new", "majority"]


def test_labels_are_read_as_the_study_reads_its_own(trained):
    write_march(labels=("1", "0"))
    with pytest.raises(UserError, match="--fake"):
        cli("evaluate", *TABLE, "--head", "text_only", "--out", "out")
    set_params({"data.table.fake": ["0"], "data.table.real": ["1"]})
    cli("evaluate", *TABLE, "--head", "text_only", "--out", "out")
    assert [row["label"] for row in read_csv("out/predictions.csv")[:3]] == ["1", "1", "0"]


@pytest.mark.parametrize("out", ["mine", "mine/index.html", "reports", "models/fuse/out", "corpus/images", "."])
def test_out_destroys_nothing(printed, out):
    Path("mine").mkdir(exist_ok=True)
    Path("mine/index.html").write_text("my page")
    with pytest.raises(UserError, match="--out"):
        cli("evaluate", *TABLE, "--head", "text_only", "--out", out)
    assert Path("mine/index.html").read_text() == "my page"


def test_an_unknown_column_or_head_is_named(printed):
    with pytest.raises(UserError, match="Did you mean 'source'"):
        cli("evaluate", *TABLE, "--by", "sorce", "--out", "elsewhere")
    with pytest.raises(UserError, match="Did you mean 'fuse'"):
        cli("evaluate", *TABLE, "--head", "fuze", "--out", "elsewhere")
    assert not Path("elsewhere").exists()
