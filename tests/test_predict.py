import json
import os
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import OWN_HEAD, cli, photo, read_csv, words, write_rows
from scipy.special import logit

from benchmarks.editing import set_params
from newsfuse import Detector, Post, UserError
from newsfuse.corpus.prepare import prepare
from newsfuse.encoders.as_trained import EncoderAsTrained
from newsfuse.errors import plain_errors
from newsfuse.model.training_posts import TrainingPosts
from newsfuse.params import load_params
from newsfuse.prediction.encoding import PostEncoder
from newsfuse.store.cache import ShardCache
from stages import evaluate, train

TABLE = ("corpus/posts.csv", "--images", "corpus/images")


@pytest.mark.parametrize("head", ["mbpam", "fnr", "text_only", "image_only", "fuse", "tfidf"])
def test_reproduces_the_pipelines_scores(trained, head):
    cli("predict", *TABLE, "--head", head, "--out", "out.csv")
    scored = read_csv("out.csv")
    assert [row["id"] for row in scored] == [row["id"] for row in read_csv(TABLE[0])]
    assert list(scored[0])[:5] == ["id", "p_fake", "verdict", "problem", "match"]
    assert {row["model"].partition("@")[0] for row in scored} == {head}
    ours, by_seed = {row["id"]: row["p_fake"] for row in scored}, read_csv(f"reports/predictions/{head}.csv")
    for id in {row["id"] for row in by_seed}:
        assert float(ours[id]) == pytest.approx(
            np.mean([float(r["p_fake"]) for r in by_seed if r["id"] == id]), abs=0.02
        )


def test_the_default_head_is_the_recommended_one(trained):
    assert Detector.from_study().card.name == "fuse"


def test_a_model_folder_works_alone_and_loads_only_what_it_needs(trained, tmp_path, monkeypatch):
    expected = Detector("models/mbpam").predict("the red flag")
    shutil.copytree("models/mbpam", tmp_path / "elsewhere" / "model")
    monkeypatch.chdir(tmp_path / "elsewhere")
    shutil.rmtree(trained)
    detector = Detector("model")
    assert detector.predict("the red flag") == expected
    assert set(detector._scorer.encode._loaded) == {"bert"}
    row = json.loads(cli("predict", "--model", "model", "--text", "the red flag", "--jsonl"))
    assert row["p_fake"] == pytest.approx(expected.p_fake, abs=1e-6)


def test_one_row_out_for_each_row_in(trained, monkeypatch):
    monkeypatch.setattr(PostEncoder, "posts_a_chunk", 2)
    Path("corpus/images/page.jpg").write_text("<html>")
    cells = [
        ("=cmd()", "red", "1.png"),
        ("b", "red", "page.jpg"),
        ("b", "", ""),
        ("", "x" * 100_001, ""),
        ("e", "", "2"),
    ]
    write_rows("new.csv", [dict(zip(("id", "text", "image"), row, strict=True)) for row in cells])
    cli("predict", "new.csv", "--images", "corpus/images", "--head", "fnr", "--out", "out.csv")
    rows = read_csv("out.csv")
    assert [row["id"] for row in rows] == ["'=cmd()", "b", "b", "row-4", "e"]
    assert [bool(row["p_fake"]) for row in rows] == [True, True, True, False, True]
    assert [row["verdict"] == "unsure" for row in rows] == [False, False, True, True, False]
    assert [row["problem"].rpartition(": ")[2] for row in rows] == [
        *("", "not an image", "no text or image", "text longer than 100,000 characters", ""),
    ]


def test_posts_are_read_a_chunk_at_a_time(trained, monkeypatch):
    monkeypatch.setattr(PostEncoder, "posts_a_chunk", 4)
    posts = (Post(str(number), "red") for number in range(10**9))
    assert next(Detector("models/text_only").predict_posts(posts)).id == "0"
    assert next(posts).id == "4"


def test_a_stricter_error_rate_answers_fewer_posts(trained):
    detector = Detector("models/fuse")
    answered = [
        sum(p.verdict != "unsure" for p in detector.predict_table(TABLE[0], TABLE[2], max_error=rate))
        for rate in (1e-4, 0.4)
    ]
    assert answered[0] == 0 and answered[1] > 100
    with pytest.raises(UserError, match="between 0 and 1"):
        detector.predict("red", max_error=5)


def test_out_replaces_earlier_scores_and_no_other_table(trained):
    for _ in range(2):
        cli("predict", "--text", "red", "--head", "text_only", "--out", "out.csv")
    shutil.copy(TABLE[0], "labelled.csv")
    with pytest.raises(UserError, match="does not hold earlier scores"):
        cli("predict", "--text", "red", "--out", "labelled.csv")
    assert read_csv("labelled.csv") == read_csv(TABLE[0])


def test_top_writes_the_likeliest_fakes_in_order_with_kept_columns(trained):
    rows = [row | {"model": f"camera {row['id']}"} for row in read_csv(TABLE[0])]
    write_rows("new.csv", rows)
    command = ("predict", "new.csv", *TABLE[1:], "--head", "text_only", "--keep", "event", "--keep", "model")
    cli(*command, "--out", "all.csv")
    cli(*command, "--top", 5, "--explain", "--out", "top.csv")
    scores = sorted((float(row["p_fake"]) for row in read_csv("all.csv")), reverse=True)
    top, events = read_csv("top.csv"), {row["id"]: row["event"] for row in rows}
    assert [float(row["p_fake"]) for row in top] == pytest.approx(scores[:5], abs=1e-4)
    assert all((row["event"], row["input_model"]) == (events[row["id"]], f"camera {row['id']}") for row in top)
    assert all(row["text_strength"] and row["model"].startswith("text_only@") for row in top)


def test_a_base_rate_moves_the_odds_by_bayes_rule(trained):
    detector = Detector("models/text_only")
    before, after = (detector.predict("the red flag", base_rate=rate).p_fake for rate in (None, 0.1))
    trained_odds = detector.card.base_rate / (1 - detector.card.base_rate)
    assert after / (1 - after) == pytest.approx(before / (1 - before) * (1 / 9) / trained_odds)


def test_a_post_in_another_script_is_unfamiliar_and_unsure_under_an_error_rate(trained):
    detector, text = Detector("models/fuse"), "今天北京下了很大的雪道路全部封闭"
    assert detector.predict(text).unfamiliar and detector.predict(text).verdict != "unsure"
    assert detector.predict(text, max_error=0.49).verdict == "unsure"
    assert sum(p.unfamiliar for p in detector.predict_table(TABLE[0], TABLE[2])) < 12


def test_explain_names_the_word_that_moved_the_score(trained):
    detector = Detector("models/fuse")
    whole = detector.predict("the red flag", explain=True)
    word = whole.explanation.words[0]
    assert word.text == "red" and word.strength > 0
    assert word.strength == pytest.approx(logit(whole.p_fake) - logit(detector.predict("the flag").p_fake), rel=0.2)


def test_explain_finds_a_recycled_photo(trained):
    tested = {row["id"] for row in read_csv("reports/test_posts.csv")}
    number = next(n for n in range(61, 120, 2) if f"p{n}" not in tested and n % 17 != 5)
    photo(number, tint=(90, 0, 0)).save("recycled.jpg", quality=90)
    why = Detector("models/fuse").predict("a kite", "recycled.jpg", explain=True).explanation
    assert abs(why.text) + abs(why.image) + abs(why.agreement) == pytest.approx(1, abs=0.01)
    nearest = why.nearest[0]
    assert (nearest.modality, nearest.id, nearest.real, nearest.text) == ("image", f"p{number}", 0, None)
    assert nearest.similarity > 0.95
    only_text = Detector("models/text_only").predict("the red flag", "recycled.jpg", explain=True).explanation
    assert (abs(only_text.text), only_text.image, only_text.agreement) == (1, 0, 0)
    assert f"image of p{number} (" in cli("predict", "--head", "fuse", "--image", "recycled.jpg", "--explain")


def test_a_model_holds_training_text_only_when_asked(trained):
    import pyarrow.parquet as pq

    from benchmarks.editing import set_params
    from newsfuse.params import load_params
    from stages import train

    assert "text" not in pq.read_schema("models/fuse/examples.parquet").names
    assert not set(pq.read_table("models/fuse/examples.parquet")["id"].to_pylist()) & {
        row["id"] for row in read_csv("reports/test_posts.csv")
    }
    set_params({"heads.fuse.examples": "text"})
    train.main(load_params(), "fuse")
    assert "flag" in Detector("models/fuse").predict("the red flag", explain=True).explanation.nearest[0].text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either a table"),
        ([TABLE[0], "--head", "fnr"], "Give --images DIR"),
        ([*TABLE, "--out", TABLE[0]], "would overwrite the input"),
        (["--text", "a", "--out", TABLE[0]], "which is the study's corpus"),
        (["--text", "a", "--out", "corpus/images/scores.csv"], "which is the study's corpus"),
        (["--text", "a", "--keep", "event"], "needs a table"),
        (["--text", "a", "--known", "nowhere"], "not a folder"),
        (["--text", "a", "--out", "models/scores.csv"], "`dvc repro` rewrites"),
        (["--text", "a", "--out", "reports/predictions/../figures/new.csv"], "`dvc repro` rewrites"),
        (["--text", "a", "--out", "reports/test_posts.csv"], "`dvc repro` rewrites"),
        ([TABLE[0], "--head", "fnr", "--images", "stages"], "images were not found"),
        (["--text", "a", "--head", "frn"], "unknown head 'frn'"),
        (["--text", "a", "--model", "corpus"], "no model in corpus"),
    ],
)
def test_misuse_is_a_plain_error(trained, arguments, message):
    with pytest.raises(UserError, match=message):
        cli("predict", *arguments)


def test_a_model_refuses_other_code_weights_or_encoders(trained, encoders, monkeypatch):
    with pytest.raises(UserError, match="has changed since training"):
        Detector("models/text_only", {"bert": encoders["siglip"]}).predict("red")
    moved = shutil.copytree(encoders["bert"], "moved")
    assert Detector("models/text_only", {"bert": moved}).predict("red") == Detector("models/text_only").predict("red")
    Path("models/text_only/seed0-fold0.safetensors").write_text("damaged")
    with pytest.raises(UserError, match=r"seed0-fold0\.safetensors is damaged"):
        Detector("models/text_only")
    monkeypatch.setattr("newsfuse.heads.fnr.functional.gelu", lambda x, **_: -3 * x)
    with pytest.raises(UserError, match=r"another version of newsfuse/heads/fnr\.py"):
        Detector("models/fnr")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_folder_unpacked_in_another_encoding_is_scored_and_named_where_its_path_must_be_written(trained, caplog):
    caplog.set_level("ERROR", "newsfuse")  # xdist cannot pass on a captured warning that names this folder.
    expected = cli("predict", *TABLE, "--head", "image_only")
    Path("corpus/images").rename("moved")
    Path("corpus/images").mkdir()
    inner = Path("moved").rename(Path("corpus/images", os.fsdecode("照片".encode("gbk"))))
    assert cli("predict", *TABLE, "--head", "image_only") == expected
    with pytest.raises(SystemExit, match=r"xd5.*is not UTF-8"), plain_errors():
        prepare(load_params().data)
    (inner / "1.png").write_text("damaged")
    with pytest.raises(SystemExit, match=r"xd5.*is not UTF-8"), plain_errors():
        cli("predict", *TABLE, "--head", "image_only", "--out", "out.csv")


def test_an_own_head_may_have_the_name_of_a_library_head(trained):
    library = shutil.copytree("models/fnr", "library")
    expected = Detector(library).predict("the red flag")
    Path("mine/fnr.py").write_text(OWN_HEAD.replace("self.detector", "self.own_layer"))
    set_params({"heads.fnr": {"deps": ["mine/fnr.py"], "inputs": ["bert", "vit"], "epochs": 2}})
    train.main(load_params(), "fnr")
    assert b"own_layer" in Path("models/fnr/seed0-fold0.safetensors").read_bytes()
    assert 0 < Detector.from_study(head="fnr").predict("the red flag").p_fake < 1
    assert Detector(library).predict("the red flag") == expected
    assert "fnr" in evaluate.main(load_params())


def test_steps_side_by_side_give_the_scores_of_steps_in_turn(trained, monkeypatch):
    detector = Detector("models/fuse")
    posts = [Post("", f"the red flag {words(n)}", (f"corpus/images/{n}.png",)) for n in range(7)]

    monkeypatch.setattr(ShardCache, "find", lambda *_: [])
    monkeypatch.setenv("NEWSFUSE_WORKERS", "1")
    in_turn = list(detector.predict_posts(posts))

    # Each step goes on only once the other two have started.
    meeting, features, repeated_by = threading.Barrier(3), EncoderAsTrained.features, TrainingPosts.repeated_by

    def encode(encoder, modality, items):
        if modality == "text":
            meeting.wait(60)
        return features(encoder, modality, items)

    def match(training_posts, posts):
        meeting.wait(60)
        return repeated_by(training_posts, posts)

    monkeypatch.setattr(EncoderAsTrained, "is_converted", lambda *_: True)
    monkeypatch.setattr(EncoderAsTrained, "features", encode)
    monkeypatch.setattr(TrainingPosts, "repeated_by", match)
    monkeypatch.setenv("NEWSFUSE_WORKERS", "2")
    assert list(detector.predict_posts(posts)) == in_turn
