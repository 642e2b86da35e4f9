"""Tables for a paper, as Markdown, LaTeX and CSV."""

import math
from pathlib import Path

import numpy as np

from newsfuse.evaluation.assignment import Assignment
from newsfuse.evaluation.evaluation import Evaluation
from newsfuse.evaluation.resampled import Result
from newsfuse.files import write_text
from newsfuse.reporting.numbers import number, with_interval
from newsfuse.reporting.text_tables import Rows, escape_markdown, latex_table, markdown_table
from newsfuse.tables.writing import write_csv

BY_CLASS = {
    "precision_fake": "Fake P",
    "recall_fake": "Fake R",
    "f1_fake": "Fake F1",
    "precision_real": "Real P",
    "recall_real": "Real R",
    "f1_real": "Real F1",
}
COMPARED = {"accuracy": "Accuracy [95%]", **BY_CLASS, "macro_f1": "Macro F1 [95%]", "auc": "AUC [95%]"}


def dataset_rows(data: Assignment) -> Rows:
    rows = [["Split", "Posts", "Fake", "Real", "Images", "Groups", "Events"]]
    for name, posts in data.splits.items():
        fake = int(data.corpus.labels[posts].sum())
        images = data.corpus.image_rows[np.isin(data.corpus.image_owners, posts)]
        distinct = [len(np.unique(values)) for values in (images, data.groups[posts], data.events[posts])]
        rows.append([name, *map(str, [len(posts), fake, len(posts) - fake, *distinct])])
    return rows


def write_dataset_table(evaluation: Evaluation, data: Assignment, folder: Path) -> None:
    header, *body = rows = dataset_rows(data)
    _write_for_paper(folder, "dataset", rows, [f"{evaluation.subject}.", *evaluation.data_caveats])
    write_csv(folder / "dataset.csv", header, body)


def write_comparison_table(evaluation: Evaluation, folder: Path) -> None:
    results = dict(evaluation.overall.results)
    for side, measurement in evaluation.apart.items():
        results |= {f"{head} ({side})": result for head, result in measurement.results.items()}
    rows = [["Head", *COMPARED.values()], *([name, *_cells(result)] for name, result in results.items())]
    seeds = len(evaluation.overall.scores[evaluation.featured])
    caption = [f"{evaluation.subject}.", *([f"Means over {seeds} seeds."] if seeds > 1 else [])]
    caption += ["The 95% intervals come from resampling groups of related posts.", *evaluation.caveats]
    _write_for_paper(folder, "comparison", rows, caption)

    note = " ".join(evaluation.caveats)
    records = [{"head": name, **_values(result), "note": note, **_bounds(result)} for name, result in results.items()]
    write_csv(folder / "comparison.csv", list(records[0]), (record.values() for record in records))


def _cells(result: Result) -> list[str]:
    """With an interval in every cell the table would be wider than a page. The CSV has them all."""
    return [
        number(result[metric].value) if metric in BY_CLASS else with_interval(result[metric]) for metric in COMPARED
    ]


def _values(result: Result) -> dict[str, object]:
    values = {}
    for metric in COMPARED:
        values[metric] = _rounded(result[metric].value)
        values[f"{metric}_sd"] = _rounded(result[metric].seed_sd)
    return values


def _bounds(result: Result) -> dict[str, object]:
    bounds = {}
    for metric in COMPARED:
        bounds[f"{metric}_low"], bounds[f"{metric}_high"] = map(_rounded, result[metric].interval)
    return bounds


def _rounded(value: float) -> object:
    return "" if math.isnan(value) else round(value, 4)


def _write_for_paper(folder: Path, name: str, rows: Rows, sentences: list[str]) -> None:
    caption = " ".join(sentences)
    write_text(folder / f"{name}.md", f"{escape_markdown(caption)}\n\n{markdown_table(rows)}\n")
    write_text(folder / f"{name}.tex", f"{latex_table(rows, caption)}\n")
