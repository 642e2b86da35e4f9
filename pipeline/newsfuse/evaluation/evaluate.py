"""The evaluate stage: join each head's test scores with the labels."""

import functools
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from newsfuse.errors import UserError
from newsfuse.evaluation import caveats
from newsfuse.evaluation.assignment import Assignment, load_assignment
from newsfuse.evaluation.audit import audit_data
from newsfuse.evaluation.evaluation import Evaluation, QuotedPost
from newsfuse.evaluation.operating import ScoredPosts
from newsfuse.evaluation.params import EvaluateParams
from newsfuse.evaluation.results import MAJORITY, measure, measure_repeats_apart, measure_slices
from newsfuse.evaluation.truth import Truth, folds_of_test_posts
from newsfuse.files import MODELS
from newsfuse.model.card import TEST_SCORES, read_card
from newsfuse.model.choice import default_head
from newsfuse.model.held_out import HELD_OUT


@dataclass(frozen=True)
class Setup:
    """What was run, and how it is to be reported."""

    corpus: str
    protocol: str
    heads: list[str]
    seeds: list[int]
    options: EvaluateParams


@dataclass(frozen=True)
class StudyEvaluation:
    setup: Setup
    data: Assignment
    evaluation: Evaluation  # Of the test split.
    audit: dict[str, Any]
    why_default: str  # Why `predict` uses the featured head.


def evaluate(setup: Setup) -> StudyEvaluation:
    data = load_assignment()
    test, resamples = data.splits["test"], setup.options.resamples
    truth = truth_of(data)
    cards = {name: read_card(MODELS / name, verify_only=[TEST_SCORES, HELD_OUT]) for name in setup.heads}
    scores = {name: _test_scores(name, len(setup.seeds), len(test)) for name in cards}
    scores[MAJORITY] = majority_scores(data)

    slices = {"event": measure_slices(truth, scores, data.events[test], data.event_names, resamples)}
    if truth.folds is not None:
        fold_names = [str(fold) for fold in range(len(data.subsets))]
        slices["fold"] = measure_slices(truth, scores, truth.folds, fold_names, resamples)
    replay = setup.protocol == "replay"
    repeats = data.repeats[test] & replay
    leaky, synthetic = setup.protocol == "random", setup.corpus == "demo"
    default = default_head({name: MODELS / name for name in cards})
    evaluation = Evaluation(
        subject=f"{setup.corpus}, protocol {setup.protocol}",
        heads={name: ScoredPosts(MODELS / name, card, truth, scores[name].mean(0)) for name, card in cards.items()},
        featured=default.name,
        overall=measure(truth, scores, resamples),
        apart=measure_repeats_apart(truth, scores, repeats, resamples) if replay else {},
        slices=slices,
        data_caveats=[
            *caveats.class_caveats(truth),
            *([caveats.LEAKY] if leaky else []),
            *([caveats.SYNTHETIC] if synthetic else []),
            *data.caveats,
            *caveats.repeat_caveats(repeats),
            *caveats.modality_caveats(data.corpus.text_of >= 0, data.corpus.first_image >= 0),
        ],
        head_caveats=caveats.constant_caveats(truth, {name: scores[name] for name in cards}),
        quote=functools.partial(_quote, data, test),
        leaky=leaky,
        synthetic=synthetic,
    )
    audit = audit_data(data) | {"fusion": _fusion(evaluation), "caveats": evaluation.caveats}
    return StudyEvaluation(setup, data, evaluation, audit, default.reason)


def truth_of(data: Assignment) -> Truth:
    test = data.splits["test"]
    return Truth(data.corpus.labels[test], data.groups[test], folds_of_test_posts(data.subsets))


def _test_scores(head: str, seeds: int, posts: int) -> np.ndarray:
    scores = np.load(MODELS / head / TEST_SCORES)
    if scores.shape != (seeds, posts):
        raise UserError(f"{MODELS / head} was trained for another split or other seeds. Run `dvc repro`")
    return scores


def majority_scores(data: Assignment) -> np.ndarray:
    """[1, test posts]: the share of fakes on the training side of each post's fold."""
    shares = np.zeros(len(data.groups))
    for training, tested in data.sides:
        shares[tested] = data.corpus.labels[training].mean()
    return shares[None, data.splits["test"]]


def _quote(data: Assignment, test: np.ndarray, row: int) -> QuotedPost:
    corpus, post = data.corpus, int(test[row])
    images = corpus.image_rows[corpus.image_owners == post]
    return QuotedPost(
        id=corpus.posts["id"][post].as_py(),
        text=corpus.posts["original"][post].as_py(),
        image=corpus.images["item"][int(images[0])].as_py() if len(images) else None,
        event=data.event_names[data.events[post]],
    )


def _fusion(evaluation: Evaluation) -> dict[str, Any]:
    """A head that reads text and images must beat every unimodal head, so none is chosen by its test score."""
    accuracy = {name: result["accuracy"] for name, result in evaluation.overall.results.items()}
    unimodal = [name for name, card in evaluation.cards.items() if len(card.shapes) == 1]
    multimodal = [name for name in evaluation.cards if name not in unimodal]
    if not unimodal or not evaluation.overall.truth.has_both_classes:
        return {}
    findings = {}
    for name in multimodal:
        differences = {other: accuracy[name].minus(accuracy[other]) for other in unimodal}
        verdicts = {difference.verdict for difference in differences.values()}
        findings[name] = {
            "verdict": next(verdict for verdict in ("worse", "within noise", "better") if verdict in verdicts),
            "accuracy_against": {other: asdict(difference) for other, difference in differences.items()},
        }
    return findings
