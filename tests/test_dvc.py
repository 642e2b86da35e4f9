"""Real DVC, on a study made by `newsfuse init`, with tiny encoders."""

import contextlib
import json
import re
import shutil
from pathlib import Path

import pytest
from dvc.repo import Repo
from helpers import OWN_HEAD, ROOT, cli, make_study, read_csv, read_json, shell, write_rows

from benchmarks.editing import set_params
from newsfuse import Detector
from newsfuse.study.skeleton import SETTINGS


def repro(*arguments):
    """The stages that ran."""
    output = shell("dvc", "repro", *arguments).stdout
    return set(re.findall(r"Running stage '(.+)':", output))


def stale():
    with Repo() as repo:
        return set(repo.status())


def weights():
    return {path: path.read_bytes() for path in Path("models").glob("*/*.safetensors")}


@pytest.fixture(scope="module")
def committed(tmp_path_factory, encoders):
    folder = tmp_path_factory.mktemp("dvc") / "study"
    make_study(folder, encoders, heads="mbpam,fnr")
    with contextlib.chdir(folder):
        assert len(repro()) == 10
        shell("git", "add", "--all")
        shell("git", "commit", "--message", "First results")
    return folder


@pytest.fixture(autouse=True)
def study(committed, monkeypatch):
    monkeypatch.chdir(committed)
    yield
    if shell("git", "status", "--porcelain").stdout:
        shell("git", "reset", "--hard")
        shell("git", "clean", "--force", "mine")
        with Repo() as repo:  # In this process, which spares starting DVC again.
            repo.checkout(force=True)


def test_nothing_to_do_and_help_import_no_torch():
    for command in (["dvc", "repro"], ["newsfuse", "--help"]):
        result = shell(*command, PYTHONPROFILEIMPORTTIME="1")
        assert "Running stage" not in result.stdout and not re.search(r"\| +torch$", result.stderr, re.M)
    assert shell("git", "status", "--porcelain").stdout == ""


def test_an_lr_reruns_its_head_and_evaluate_and_the_commits_compare():
    set_params({"heads.fnr.lr": 50.0})
    assert "has changed since its results were made" in cli("compare", "HEAD")
    assert repro() == {"train@fnr", "evaluate"}
    changed = json.loads(shell("dvc", "metrics", "diff", "--json").stdout)["reports/metrics.json"]
    assert {key.split(".")[0] for key in changed} == {"fnr"}
    plots = json.loads(shell("dvc", "plots", "diff", "--json").stdout)
    assert not plots.get("errors") and len(plots["data"]) == 4
    for (plot,) in plots["data"].values():
        assert {row["rev"] for row in plot["content"]["data"]["values"]} == {"HEAD", "workspace"}

    comparison = json.loads(cli("compare", "HEAD", "--json"))
    assert comparison["params"] == {"heads.fnr.lr": {"old": 0.001, "new": 50.0}} and comparison["same_test_set"]
    assert comparison["heads"]["mbpam"]["verdict"] == "within noise"
    fnr = comparison["heads"]["fnr"]["accuracy"]
    assert fnr["low"] <= fnr["difference"] <= fnr["high"]
    committed = json.loads(shell("git", "show", "HEAD:reports/metrics.json").stdout)
    for metric in ("accuracy", "auc"):
        difference = read_json("reports/metrics.json")["fnr"][metric] - committed["fnr"][metric]
        assert comparison["heads"]["fnr"][metric]["difference"] == pytest.approx(difference, abs=2e-4)
    assert "| heads.fnr.lr | 0.001 | 50.0 |" in cli("compare", "HEAD", "--md")


def test_an_experiment_on_a_new_split_encodes_nothing():
    output = shell("dvc", "exp", "run", "--temp", "--name", "other", "-S", "split.protocol=groups").stdout
    assert set(re.findall(r"Running stage '(.+)':", output)) == {"split", "train@mbpam", "train@fnr", "evaluate"}
    assert "The test sets differ" in cli("compare", "HEAD", "other")
    assert "other" in shell("dvc", "exp", "show", "--csv").stdout
    in_git = shell("git", "rev-list", "--all", "--objects").stdout
    assert "corpus/posts.csv.dvc" in in_git and not re.search(r"(\.png|posts\.csv)$", in_git, re.M)


def test_flipping_all_test_labels_encodes_nothing_and_leaves_the_weights_identical():
    before, old = weights(), read_csv("reports/test_posts.csv")
    tested, other = {row["id"] for row in old}, {"fake": "real", "real": "fake"}
    rows = [
        row | {"label": other[row["label"]]} if row["id"] in tested else row for row in read_csv("corpus/posts.csv")
    ]
    write_rows("corpus/posts.csv", rows)
    assert repro() == {"prepare", "split", "evaluate"}
    assert all(a["label"] != b["label"] for a, b in zip(old, read_csv("reports/test_posts.csv"), strict=True))
    assert repro("--force", "--single-item", "train@fnr") == {"train@fnr"}
    assert weights() == before


def test_a_vit_change_leaves_mbpam_alone(encoders, tmp_path):
    changed = shutil.copytree(encoders["vit"], tmp_path / "vit")
    settings = changed / "preprocessor_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"image_mean": [0.1] * 3}))
    set_params({"encoders.vit.model": str(changed)})
    assert repro("train@mbpam") == set()
    assert stale() == {"extract@vit", "train@fnr", "evaluate"}


def test_library_changes_rerun_their_stages_alone_and_an_own_head_trains_and_scores(tmp_path, monkeypatch):
    library = shutil.copytree(ROOT / "pipeline/newsfuse", tmp_path / "newsfuse", ignore=shutil.ignore_patterns("*.pyc"))
    for name in (*SETTINGS, "stages", "mine"):
        (library / "study/files" / name).parent.mkdir(parents=True, exist_ok=True)
        (library / "study/files" / name).symlink_to(ROOT / name)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def install_change(file):
        (library / file).write_text((library / file).read_text("utf-8") + "CHANGED = 1\n", "utf-8")
        shell("newsfuse", "upgrade")

    install_change("reporting/figures.py")
    assert repro("code") == {"code"} and stale() == {"evaluate"}
    install_change("heads/fnr.py")
    Path("mine/product.py").write_text(OWN_HEAD)
    entry = "  product:\n    deps: [mine/product.py]\n    inputs: [bert, vit]\n    epochs: 2\n"
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("\nheads:\n", f"\nheads:\n{entry}", 1))
    assert repro("train@product") == {"code", "train@product"} and stale() == {"train@fnr", "evaluate"}
    assert 0 < json.loads(cli("predict", "--head", "product", "--text", "the red flag", "--jsonl"))["p_fake"] < 1
    shutil.rmtree("models/product")


def test_repair_rebuilds_a_truncated_store_whose_copy_in_dvc_is_damaged_too():
    store = Path("data/features/vit.h5")
    whole = store.read_bytes()
    for path in (store, *(path for path in Path(".dvc/cache/files").rglob("*") if path.stat().st_size == len(whole))):
        if path.read_bytes() == whole:
            path.chmod(0o644)
            path.write_bytes(whole[: len(whole) // 2])
            path.chmod(0o444)
    assert "Rebuilding data/features/vit.h5" in shell("newsfuse", "repair").stdout
    assert store.read_bytes() == whole and not stale()


def test_predict_names_what_changed_since_training(caplog):
    Detector("models/fnr")
    set_params({"heads.mbpam.lr": 0.5})
    Detector("models/fnr")
    assert not caplog.text
    set_params({"split.seed": 7})
    Path("corpus/posts.csv").write_text(Path("corpus/posts.csv").read_text().replace("fake", "real", 1))
    Detector("models/fnr")
    assert "'corpus/posts.csv'" in caplog.text and "'split'" in caplog.text and "mbpam" not in caplog.text


def test_a_misspelt_key_stops_the_run():
    with Path("params.yaml").open("a") as file:
        file.write("seed: 1\n")
    result = shell("dvc", "repro", check=False)
    assert result.returncode and "unknown key 'seed'. Did you mean 'seeds'?" in result.stderr
    assert "Traceback" not in result.stderr


def test_push_clone_pull_and_predict(tmp_path, monkeypatch):
    expected = cli("predict", "--text", "the red flag")
    shell("dvc", "remote", "add", "--default", "shelf", tmp_path / "remote")
    shell("dvc", "push")
    shell("git", "clone", ".", tmp_path / "clone")
    with contextlib.chdir(tmp_path / "clone"):
        assert "are not in the cache" in cli("compare", "HEAD", "HEAD")
        shell("dvc", "remote", "add", "--default", "shelf", tmp_path / "remote")
        shell("dvc", "pull")
        assert cli("predict", "--text", "the red flag") == expected
