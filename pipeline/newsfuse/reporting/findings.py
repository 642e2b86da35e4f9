"""The evaluation in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from newsfuse.evaluation.evaluation import Evaluation
from newsfuse.evaluation.metrics import TOP_SHARES
from newsfuse.evaluation.results import Measurement
from newsfuse.evaluation.truth import Truth
from newsfuse.reporting.numbers import number, percent, with_interval
from newsfuse.wording import counted

MISCALIBRATED = 0.1
FEWEST_TOP_POSTS = 5
SIDES = {"new": "new posts", "repeats": "repeats of training posts"}
RELATIONS = {"better": "better than", "within noise": "within noise of", "worse": "worse than"}
FUSION = {
    "better": "More accurate than every head that reads only text or only images",
    "within noise": "Not shown to gain from reading both text and images, against the best head that reads one",
    "worse": "Less accurate than a head that reads only text or only images",
}


@dataclass(frozen=True)
class Finding:
    text: str
    warning: bool = False


def score_findings(evaluation: Evaluation) -> Iterator[Finding]:
    """How the featured head did. Where posts repeat the training set, the new ones come first."""
    head = evaluation.featured
    for side, measurement in evaluation.apart.items():
        yield _accuracy(measurement, head, SIDES[side])
    if not evaluation.apart:
        yield _accuracy(evaluation.overall, head, "posts")
    unseen = evaluation.apart.get("new") if evaluation.apart else evaluation.overall
    if unseen and unseen.truth.ranked_folds:
        posts = SIDES["new"] if evaluation.apart else "posts"
        yield _catch(unseen, head, posts)
        yield _calibration(unseen, head, posts)


def posts_measured(measurement: Measurement, posts: str) -> str:
    """Their number, before words such as "test posts"."""
    one = "repeat of a training post" if posts == SIDES["repeats"] else posts.removesuffix("s")
    return counted(len(measurement.truth.labels), one, posts)


def _accuracy(measurement: Measurement, head: str, posts: str) -> Finding:
    truth, result = measurement.truth, measurement.results[head]
    posts = posts_measured(measurement, posts)
    commoner = "fake" if truth.labels.mean() > 0.5 else "real"
    if not truth.has_both_classes:
        subject = f"All {posts} are" if len(truth.labels) > 1 else f"The {posts} is"
        text = f"{subject} {commoner}, and {head} calls {percent(result['accuracy'].value)} of them {commoner}."
        return Finding(f"{text} Its mistakes on the other class are unknown.", warning=True)
    verdict = result["accuracy"].minus(measurement.guess).verdict
    return Finding(
        f"On {posts}, {head} has an accuracy of {with_interval(result['accuracy'])}, {RELATIONS[verdict]} always "
        f"answering “{commoner}” ({number(measurement.guess.value)}). Its AUC is {with_interval(result['auc'])}, "
        "where chance is 0.5.",
        warning=verdict != "better",
    )


def telling_top_shares(truth: Truth) -> dict[str, float]:
    """By metric. Of 40 posts the top 1% would be one post, and the share of all fakes in it says nothing."""
    posts_a_fold = sum(map(len, truth.ranked_folds)) / max(1, len(truth.ranked_folds))
    return {metric: share for metric, share in TOP_SHARES.items() if share * posts_a_fold >= FEWEST_TOP_POSTS}


def _catch(measurement: Measurement, head: str, posts: str) -> Finding:
    caught = {metric: percent(estimate.value) for metric, estimate in measurement.results[head].items()}
    tops = [
        f"the top {percent(share)} of {posts} hold {caught[metric]} of the fakes"
        for metric, share in telling_top_shares(measurement.truth).items()
    ]
    in_order = f"Read in {head}'s order, {', and '.join(tops)}. " if tops else ""
    return Finding(
        f"{in_order}At 90% precision {head} catches at best {caught['recall_at_90_percent_precision']} of the fakes. "
        "Where fakes are rarer than here, precision is lower."
    )


def _calibration(measurement: Measurement, head: str, posts: str) -> Finding:
    result = measurement.results[head]
    error = result["calibration_error"].value
    return Finding(
        f"Its mean probability of fake is {percent(result['mean_probability'].value)}, and "
        f"{percent(result['fake_rate'].value)} of the {posts} are fake. Its calibration error is {number(error)}.",
        warning=error > MISCALIBRATED,
    )


def size_finding(evaluation: Evaluation) -> Finding:
    truth = evaluation.overall.truth
    return Finding(
        f"The test set has {counted(len(truth.labels), 'post')} in {counted(truth.group_counts.all, 'group')} of "
        f"related posts, and tells about as much as {counted(round(truth.effective_sizes.all), 'independent post')}.",
        warning=truth.effective_sizes.all < 30,
    )


def fusion_findings(fusion: dict[str, Any]) -> Iterator[Finding]:
    for verdict, words in FUSION.items():
        if heads := [name for name, finding in fusion.items() if finding["verdict"] == verdict]:
            yield Finding(f"{words}: {', '.join(heads)}.", warning=verdict != "better")
