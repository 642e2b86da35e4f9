import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import cli, read_csv, read_json, run_stages, shell, write_rows
from sklearn.metrics import accuracy_score, roc_auc_score

from benchmarks.editing import set_params
from newsfuse.evaluation.caveats import constant_caveats
from newsfuse.evaluation.evaluation import Evaluation
from newsfuse.evaluation.results import measure
from newsfuse.evaluation.truth import Truth
from newsfuse.model.card import TEST_SCORES
from newsfuse.model.choice import default_head
from newsfuse.model.integrity import seal_model
from newsfuse.params import load_params
from newsfuse.reporting.findings import score_findings
from newsfuse.reporting.text_tables import latex_table, markdown_table
from stages import evaluate, split, train

HOSTILE = '<script>alert(1)</script> "=1+1" {{ 7*7 }}'


def few_heads(heads="text_only"):
    cli("use", "table", "--posts", "corpus/posts.csv", "--images", "corpus/images", "--heads", heads)


def test_metrics_follow_from_the_predictions(trained):
    metrics = read_json("reports/metrics.json")
    assert list(metrics) == [*load_params().heads, "majority"]
    for head in load_params().heads:
        rows = read_csv(f"reports/predictions/{head}.csv")
        assert list(rows[0]) == ["id", "seed", "label", "p_fake"]
        labels, p_fake = (np.array([float(row[key]) for row in rows]).reshape(2, -1) for key in ("label", "p_fake"))
        ours = metrics[head]
        assert ours["accuracy"] == pytest.approx(accuracy_score(labels.ravel(), p_fake.ravel() > 0.5), abs=1e-4)
        assert ours["auc"] == pytest.approx(np.mean(list(map(roc_auc_score, labels, p_fake, strict=True))), abs=1e-4)
        assert ours["accuracy_low"] <= ours["accuracy"] <= ours["accuracy_high"]
    assert metrics["fuse"]["accuracy"] > 0.8


def test_the_papers_outputs(trained):
    assert {path.stem for path in Path("reports/figures").iterdir()} == {
        *("precision_recall", "roc", "reliability", "coverage", "ablation", "loss", "accuracy")
    }
    accuracy = "{accuracy:.3f} [{accuracy_low:.3f}".format(**read_json("reports/metrics.json")["fuse"])[:-1]
    assert rf"fuse & {accuracy}" in Path("reports/tables/comparison.tex").read_text("utf-8")
    assert f"| fuse | {accuracy}" in Path("reports/tables/comparison.md").read_text("utf-8")
    assert sum(int(row["Posts"]) for row in read_csv("reports/tables/dataset.csv")) == 120
    audit = read_json("reports/audit.json")
    assert audit["leaks"] == [] and set(audit["fusion"]) == {"mbpam", "mbpam_1", "fnr", "fuse"}


def page_text():
    """The report's tags with their attributes, and its text."""
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = text.append
    parser.feed(Path("reports/index.html").read_text("utf-8"))
    return tags, "".join(text)


def rewrite_test_posts(**changes):
    """In data/prepared, behind the back of the split."""
    tested, path = {row["id"] for row in read_csv("reports/test_posts.csv")}, "data/prepared/posts.parquet"
    posts = pq.read_table(path)
    rows = [row | changes if row["id"] in tested else row for row in posts.to_pylist()]
    pq.write_table(pa.Table.from_pylist(rows, posts.schema), path)


def test_the_findings_say_what_share_of_fakes_is_caught(trained):
    text = page_text()[1]
    head = re.search(r"The default head is (\w+), because", text)[1]
    assert head == default_head({name: Path("models", name) for name in load_params().heads}).name
    caught = read_json("reports/details.json")[head]["recall_at_90_percent_precision"]["mean"]
    assert f"At 90% precision {head} catches at best {caught:.0%} of the fakes" in text
    assert "top 1%" not in text.lower()


@pytest.mark.parametrize(("posts", "shown"), [(40, []), (50, ["10", "20"]), (500, ["1", "2", "10", "20"])])
def test_a_top_share_is_named_only_if_it_is_several_posts(posts, shown):
    labels = np.arange(posts) % 2
    overall = measure(Truth(labels, np.arange(posts)), {"perfect": labels[None] * 1.0}, 10)
    evaluation = Evaluation("", {}, "perfect", overall, {}, {}, [], [], quote=None)
    said = " ".join(finding.text for finding in score_findings(evaluation))
    assert [share for pair in re.findall(r"top (\d+)% of posts hold (\d+)%", said) for share in pair] == shown


def test_a_head_with_one_score_for_all_is_flagged(trained):
    truth = Truth(np.array([0, 1, 0, 1]), np.arange(4), folds=np.array([0, 0, 1, 1]))
    flat, varied = [0.4, 0.4, 0.6, 0.6], [0.4, 0.4, 0.5, 0.6]
    scores = {"a": [flat, flat], "b": [flat, varied], "c": [varied, varied]}
    assert [text.split(",")[0] for text in constant_caveats(truth, {k: np.array(v) for k, v in scores.items()})] == [
        "a gives every post the same score",
        "b gives every post the same score under 1 of 2 seeds",
    ]

    path = Path("models/tfidf", TEST_SCORES)
    np.save(path, np.full_like(np.load(path), 0.3))
    seal_model(path.parent)
    for text in (evaluate.main(load_params()), page_text()[1]):
        assert "tfidf gives every post the same score" in text and "majority gives" not in text
    tables = {path.stem: path.read_text("utf-8") for path in Path("reports").rglob("*.md")}
    assert "same score" in tables["comparison"] and "same score" not in tables["dataset"]


def test_one_class_gets_no_praise_and_post_text_stays_text(trained):
    rewrite_test_posts(label=0, original=HOSTILE, id="=1+1<b>")
    summary = evaluate.main(load_params())

    tags, text = page_text()
    assert "Every test post is real" in summary and "Every test post is real" in text
    assert not re.search("better than|More accurate|catches at best", text)
    assert "Every test post is real" in Path("reports/tables/comparison.tex").read_text("utf-8")
    metrics = read_json("reports/metrics.json")["image_only"]
    assert metrics["auc"] is metrics["macro_f1"] is None and "one class" in metrics["undefined"]["auc"]

    assert HOSTILE in text and "=1+1<b>" in text
    assert not {"script", "link", "a"} & {tag for tag, _ in tags}
    assert all(attributes["src"].startswith("data:image/") for _, attributes in tags if "src" in attributes)
    assert all(row["id"].startswith("'=") for row in read_csv("reports/predictions/image_only.csv"))
    kept_by_git = [
        path for kept in ("tables/*", "plots/*", "metrics.json", "audit.json") for path in Path("reports").glob(kept)
    ]
    assert not any("alert" in path.read_text("utf-8") for path in kept_by_git)


def test_text_stays_text_in_markdown_and_latex():
    rows = [["a_b", "007"], ["x|y\n<b> [a](b) \x1b[2J", r"5% \input{x}"]]
    assert markdown_table(rows).splitlines()[2] == r"| x\|y \<b\> [a\](b) [2J | 5% \\input{x} |"
    assert r"a\_b & 007" in latex_table(rows, "") and r"5\% \textbackslash{}input\{x\}" in latex_table(rows, "")
    assert r"\caption{50\% \& more}" in latex_table(rows, "50% & more")


def test_replay_gives_new_posts_and_repeats_apart(trained):
    rows = read_csv("corpus/posts.csv")
    rows += [row | {"id": f"again{row['id']}"} for row in rows[:8]]
    write_rows("corpus/posts.csv", [row | {"time": 1_600_000_000 + 3600 * n} for n, row in enumerate(rows)])
    few_heads("tfidf")
    set_params({"split.protocol": "replay", "seeds": [0]})
    summary = run_stages()

    predictions = read_csv("reports/predictions/tfidf.csv")
    right = np.array([(float(row["p_fake"]) > 0.5) == int(row["label"]) for row in predictions])
    # Every thirteenth post also shows an earlier post's picture.
    is_repeat = np.array([row["id"].startswith("again") or row["id"] in ("p103", "p116") for row in predictions])
    metrics = read_json("reports/metrics.json")["tfidf"]
    repeats = metrics["repeats"]["posts"]
    assert 8 <= repeats <= is_repeat.sum() and metrics["new"]["posts"] == len(predictions) - repeats
    overall = metrics["new"]["accuracy"] * metrics["new"]["posts"] + metrics["repeats"]["accuracy"] * repeats
    assert overall == pytest.approx(right.sum(), abs=0.01)
    for text in (summary, page_text()[1]):
        assert f"{len(predictions) - repeats} new posts" in text and f"{repeats} repeats of training posts" in text
    assert "tfidf (new)" in Path("reports/tables/comparison.md").read_text("utf-8")


def test_a_random_split_is_marked_everywhere(trained):
    few_heads()
    set_params({"split.protocol": "random"})
    assert "Leaky" in run_stages()
    for name in ("metrics.json", "details.json", "audit.json", "index.html", "plots/roc.csv"):
        assert "leaky" in Path("reports", name).read_text("utf-8").lower()
    for path in Path("reports/tables").glob("comparison.*"):
        assert "Leaky" in path.read_text("utf-8")


def test_event_cv_scores_each_post_once_and_no_fold_sees_its_test_labels(trained, monkeypatch):
    few_heads()
    set_params({"split.protocol": "event_cv", "split.folds": 3, "seeds": [0]})
    params = load_params()
    split.main(params)
    data = train.load_training_data(params.heads["text_only"])
    assert all((data.examples(fold).labels[data.subsets[fold] == 2] == -1).all() for fold in range(3))
    train.main(params, "text_only")
    evaluate.main(params)
    assert sorted(row["id"] for row in read_csv("reports/predictions/text_only.csv")) == sorted(
        f"p{n}" for n in range(120)
    )
    assert read_json("reports/audit.json")["leaks"] == []
    majority = read_json("reports/metrics.json")["majority"]
    assert majority["auc"] == majority["group_auc"] == 0.5
    by_fold = read_json("reports/details.json")["text_only"]
    assert by_fold["auc"]["mean"] == pytest.approx(
        np.mean([fold["auc"] for fold in by_fold["folds"].values()]), abs=2e-4
    )


def test_results_do_not_depend_on_workers_or_other_seeds(trained):
    weights = Path("models/mbpam/seed1-fold0.safetensors")
    before = weights.read_bytes()
    set_params({"seeds": [1, 2]})
    shell("python", "-m", "stages.train", "mbpam", NEWSFUSE_WORKERS="2")
    assert weights.read_bytes() == before
