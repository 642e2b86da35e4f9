"""`newsfuse compare`, on revisions made of copies of a study. tests/test_dvc.py runs it on real commits."""

import contextlib
import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import cli, read_csv, read_json
from sklearn.metrics import roc_auc_score

from newsfuse.comparing.render import render_revisions
from newsfuse.comparing.revision import Revision
from newsfuse.comparing.revisions import compare_revisions
from newsfuse.errors import UserError

TRAINING = Path("data/split/training.parquet")


def lock(split="a", code="a", features="a"):
    stages = {
        "split": {"outs": [{"path": "data/split", "md5": split}]},
        "extract@bert": {"outs": [{"path": "data/features/bert.h5", "md5": features}]},
        "train@fnr": {"deps": [{"path": "data/code/newsfuse/heads/fnr.py", "md5": code}]},
    }
    Path("dvc.lock").write_text(json.dumps({"stages": stages}))


@pytest.fixture
def old(trained, tmp_path):
    """The study as it was before the test changes it."""
    lock()
    with contextlib.chdir(shutil.copytree(trained, tmp_path / "old")):
        return Revision("workspace")


def against(old):
    return render_revisions(compare_revisions(old, Revision("workspace")), "plain")


def test_bookkeeping_is_no_change(old):
    text = Path("params.yaml").read_text("utf-8").split("\nsuggested:")[0]
    Path("params.yaml").write_text(f"{text}\nsuggested:\n  split.protocol: time\n", "utf-8")
    assert against(old).startswith("Both results come from the same params, training posts and code.")


def test_changed_training_data_is_counted(old):
    posts = pq.read_table(TRAINING)
    rows = posts.to_pylist()
    training = [row for row in rows if row["fold_0"] == 0]
    for row in training[:3]:
        row["label"] = 1 - row["label"]
    training[3]["text_key"] = "another"
    training[4]["fold_0"] = 1
    rows.remove(training[5])
    rows += [training[6] | {"id": f"new{number}"} for number in range(2)]
    pq.write_table(pa.Table.from_pylist(rows, posts.schema), TRAINING)
    lock(split="b")
    said = against(old)
    assert "2 added, 1 removed, 3 relabelled, 1 with another text or image, 1 moved to" in said
    assert "the same params" not in said
    TRAINING.unlink()
    assert "The training data or its split changed" in against(old)


def test_changed_test_posts_are_not_called_training_data(old):
    posts = pq.read_table(TRAINING)
    pq.write_table(posts.filter(posts["fold_0"].to_numpy() != 2), TRAINING)
    lock(split="b")
    assert "training data" not in against(old)


def test_changed_code_and_features_are_named(old):
    listing = Path("data/code/newsfuse/heads/fnr.py")
    lines = [
        f"# 0  {line.split()[-1]}" if "heads/base.py" in line else line for line in listing.read_text().splitlines()
    ]
    listing.write_text("\n".join(lines))
    lock(code="b", features="b")
    said = against(old)
    assert "The code of train@fnr changed, in 'newsfuse/heads/base.py'." in said
    assert "The features of bert changed" in said


def test_two_heads_get_a_paired_interval(trained):
    def mean_auc(head):
        rows = read_csv(f"reports/predictions/{head}.csv")
        labels, p_fake = (np.array([float(row[key]) for row in rows]).reshape(2, -1) for key in ("label", "p_fake"))
        return np.mean(list(map(roc_auc_score, labels, p_fake, strict=True)))

    against = json.loads(cli("compare", "--head", "fuse", "--head", "fnr", "--json"))["against"]
    auc = against["fnr"]["auc"]
    assert list(against) == ["fnr"] and auc["low"] <= auc["difference"] <= auc["high"]
    assert auc["difference"] == pytest.approx(mean_auc("fuse") - mean_auc("fnr"), abs=1e-4)
    every = json.loads(cli("compare", "--head", "fuse", "--json"))["against"]
    assert set(every) == set(read_json("reports/metrics.json")) - {"fuse", "majority"}
    assert r"text\_only & AUC & " in cli("compare", "--head", "fuse", "--latex")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a revision"),
        (["--head", "fuze"], "Did you mean 'fuse'"),
        (["--head", "fuse", "--head", "fuse"], "no other head"),
        (["fuse", "fnr"], "give --head NAME --head NAME"),
    ],
)
def test_bad_arguments_say_what_to_do(trained, arguments, message):
    with pytest.raises(UserError, match=message):
        cli("compare", *arguments)
