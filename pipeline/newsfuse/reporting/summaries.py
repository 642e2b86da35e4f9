"""metrics.json, details.json, and the tables that are printed."""

from typing import Any

from newsfuse.evaluation.evaluation import Evaluation
from newsfuse.evaluation.resampled import Result
from newsfuse.evaluation.results import Measurement, Slice, why_undefined
from newsfuse.reporting.findings import SIDES, posts_measured
from newsfuse.reporting.numbers import jsonable, number, with_interval
from newsfuse.reporting.text_tables import plain_table

WITH_INTERVALS = ("accuracy", "macro_f1", "auc", "group_auc")
CALIBRATION = ("calibration_error", "mean_probability", "fake_rate")
SLICES_PRINTED = 20
OF_SLICES = ("accuracy", "auc", "precision_fake", "recall_fake")


def metrics_json(evaluation: Evaluation) -> dict[str, Any]:
    heads = {}
    for head, result in evaluation.overall.results.items():
        heads[head] = _headline(result) | _leak_mark(evaluation)
        for side, measurement in evaluation.apart.items():
            heads[head][side] = {"posts": len(measurement.truth.labels)} | _headline(measurement.results[head])
    return jsonable(heads)


def details_json(evaluation: Evaluation) -> dict[str, Any]:
    heads = {}
    for head, result in evaluation.overall.results.items():
        heads[head] = _every_metric(result) | _leak_mark(evaluation)
        for side, measurement in evaluation.apart.items():
            heads[head][side] = _every_metric(measurement.results[head])
        scored = evaluation.heads.get(head)
        heads[head]["abstention"] = [row._asdict() for row in scored.abstentions] if scored else []
        heads[head]["flagging"] = [row._asdict() for row in scored.flaggings] if scored else []
    return jsonable(heads)


def slices_json(slices: dict[str, Slice], head: str) -> dict[str, Any]:
    values = {}
    for value, part in slices.items():
        values[value] = {"posts": part.posts, "fake": part.fake} | _with_intervals(part.results[head], OF_SLICES)
    return jsonable(values)


def _leak_mark(evaluation: Evaluation) -> dict[str, Any]:
    return {"leaky": True} if evaluation.leaky else {}


def _with_intervals(result: Result, metrics: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {metric: result[metric].value for metric in metrics}
    for metric in metrics:
        values[f"{metric}_low"], values[f"{metric}_high"] = result[metric].interval
    undefined = {key: reason for key, reason in why_undefined(result).items() if key in (*metrics, "intervals")}
    return values | ({"undefined": undefined} if undefined else {})


def _headline(result: Result) -> dict[str, Any]:
    values = _with_intervals(result, WITH_INTERVALS)
    if len(result["accuracy"].by_seed) > 1:
        values["accuracy_sd"] = result["accuracy"].seed_sd
    return values | {metric: result[metric].value for metric in CALIBRATION}


def _every_metric(result: Result) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for metric, estimate in result.items():
        values[metric] = {"mean": estimate.value, "sd": estimate.seed_sd, "seeds": estimate.by_seed.tolist()}
        if len(estimate.draws):
            values[metric]["interval"] = estimate.interval
    undefined = why_undefined(result)
    if len(result["accuracy"].by_seed) == 1:
        undefined["spread"] = "there is one seed"
    return values | {"undefined": undefined}


def ranked(measurement: Measurement) -> list[tuple[str, Result]]:
    """The most accurate first."""
    return sorted(measurement.results.items(), key=lambda item: -item[1]["accuracy"].value)


def leaderboard(evaluation: Evaluation, starred: str | None = None) -> str:
    """One table, or one each for new posts and repeats."""
    parts = {SIDES[side]: measurement for side, measurement in evaluation.apart.items()}
    tables = []
    for posts, measurement in (parts or {"test posts": evaluation.overall}).items():
        rows = [[posts_measured(measurement, posts), "accuracy [95%]", "macro F1", "AUC [95%]"]]
        for head, result in ranked(measurement):
            name = f"{head} *" if head == starred else head
            scores = [with_interval(result["accuracy"]), number(result["macro_f1"].value), with_interval(result["auc"])]
            rows.append([name, *scores])
        tables.append(plain_table(rows))
    return "\n\n".join(tables)


def slice_tables(evaluation: Evaluation) -> list[str]:
    """For each column, how the featured head did on its commonest values."""
    tables, head = [], evaluation.featured
    for column, slices in evaluation.slices.items():
        rows = [[f"{head} by {column}", "posts", "fake", "accuracy [95%]", "AUC [95%]"]]
        for value, part in list(slices.items())[:SLICES_PRINTED]:
            scores = [with_interval(part.results[head][metric]) for metric in ("accuracy", "auc")]
            rows.append([value[:40], f"{part.posts:,}", f"{part.fake:,}", *scores])
        more = f"\nand {len(slices) - SLICES_PRINTED:,} more in the report" if len(slices) > SLICES_PRINTED else ""
        tables.append(plain_table(rows) + more)
    return tables
