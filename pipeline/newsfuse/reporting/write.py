"""Write reports/."""

import shutil
from collections.abc import Iterator

import pyarrow as pa

from newsfuse.evaluation.evaluate import StudyEvaluation
from newsfuse.files import REPORTS, write_json, write_text, written_aside
from newsfuse.mapped import rows_of
from newsfuse.reporting.audit import audit_sections, data_findings, leak_findings
from newsfuse.reporting.curves import write_plot_data
from newsfuse.reporting.drawing import draw_all
from newsfuse.reporting.figures import SCORE_PLOTS
from newsfuse.reporting.findings import Finding, fusion_findings, score_findings, size_finding
from newsfuse.reporting.numbers import jsonable
from newsfuse.reporting.page import render_page
from newsfuse.reporting.summaries import details_json, leaderboard, metrics_json, slices_json
from newsfuse.reporting.tables import dataset_rows, write_comparison_table, write_dataset_table
from newsfuse.reporting.training_figures import TRAINING_PLOTS
from newsfuse.splitting.subsets import TEST
from newsfuse.tables.writing import write_csv
from newsfuse.wording import printable


def write_reports(study: StudyEvaluation) -> str:
    """Return the short leaderboard."""
    evaluation = study.evaluation
    for folder in ("predictions", "figures"):
        shutil.rmtree(REPORTS / folder, ignore_errors=True)
    write_json(REPORTS / "metrics.json", metrics_json(evaluation))
    write_json(REPORTS / "audit.json", jsonable(study.audit))
    _write_details(study)
    _write_predictions(study)
    write_dataset_table(evaluation, study.data, REPORTS / "tables")
    write_comparison_table(evaluation, REPORTS / "tables")
    write_plot_data(evaluation, REPORTS / "plots")
    _write_page(study)
    return _summary(study)


def _write_details(study: StudyEvaluation) -> None:
    details = details_json(study.evaluation)
    for column, slices in study.evaluation.slices.items():
        for head in details:
            details[head][f"{column}s"] = slices_json(slices, head)
    write_json(REPORTS / "details.json", details)


def _write_predictions(study: StudyEvaluation) -> None:
    data, overall = study.data, study.evaluation.overall
    ids = data.corpus.posts["id"].filter(data.subsets.max(0) == TEST)
    events = pa.DictionaryArray.from_arrays(data.events[data.splits["test"]], data.event_names)
    posts = pa.table({"id": ids, "label": overall.truth.labels, "group": overall.truth.groups, "event": events})
    write_csv(REPORTS / "test_posts.csv", posts.column_names, rows_of(posts))
    for head in study.evaluation.cards:
        rows = (
            (id, seed, label, p_fake)
            for seed, scores in zip(study.setup.seeds, overall.scores[head], strict=True)
            for id, label, p_fake in rows_of(posts.select(["id", "label"]).append_column("p_fake", [scores]))
        )
        write_csv(REPORTS / "predictions" / f"{head}.csv", ("id", "seed", "label", "p_fake"), rows)


def _write_page(study: StudyEvaluation) -> None:
    figures, training_figures = draw_all(SCORE_PLOTS, study.evaluation), draw_all(TRAINING_PLOTS, study.evaluation)
    for name, figure in (figures | training_figures).items():
        with written_aside(REPORTS / "figures" / f"{name}.png") as aside:
            aside.write_bytes(figure.png)
    page = render_page(
        "study.html",
        study.evaluation,
        _findings(study),
        figures.values(),
        study.setup.options.mistakes,
        study=study,
        training_figures=list(training_figures.values()),
        dataset=dataset_rows(study.data),
        **audit_sections(study.audit, study.data, study.setup.options.mistakes),
    )
    write_text(REPORTS / "index.html", page)


def _findings(study: StudyEvaluation) -> Iterator[Finding]:
    evaluation = study.evaluation
    yield from (Finding(caveat, warning=True) for caveat in evaluation.caveats)
    yield from leak_findings(study.audit, study.data)
    yield Finding(f"The default head is {evaluation.featured}, because {study.why_default}.")
    yield from score_findings(evaluation)
    yield from fusion_findings(study.audit["fusion"])
    yield size_finding(evaluation)
    yield from data_findings(study.audit)


def _summary(study: StudyEvaluation) -> str:
    evaluation = study.evaluation
    leaks = [printable(finding.text) for finding in leak_findings(study.audit, study.data) if finding.warning]
    lines = [
        "",
        leaderboard(evaluation, starred=evaluation.featured),
        f"* the default head, because {study.why_default}",
    ]
    return "\n".join([*lines, *evaluation.caveats, *leaks, f"Report: {REPORTS / 'index.html'}"])
