"""index.html: one file, with no scripts and nothing to fetch."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from newsfuse.evaluation.evaluation import Evaluation
from newsfuse.evaluation.results import MAX_SLICES
from newsfuse.reporting.drawing import Drawn
from newsfuse.reporting.findings import SIDES, Finding, telling_top_shares
from newsfuse.reporting.numbers import number, percent, signed
from newsfuse.reporting.pictures import data_url, thumbnail
from newsfuse.reporting.summaries import ranked
from newsfuse.reporting.tables import BY_CLASS
from newsfuse.wording import counted

# Named here so that the `code` stage sees them.
TEMPLATES = ("page.html", "page.css", "macros.html", "study.html", "audit.html")


def render_page(
    template: str,
    evaluation: Evaluation,
    findings: Iterable[Finding],
    figures: Iterable[Drawn],
    mistakes: int,
    **values: Any,
) -> str:
    """`template` is page.html, or one that extends it and shows the other `values`."""
    sources = {name: Path(__file__).with_name(name).read_text("utf-8") for name in TEMPLATES}
    environment = jinja2.Environment(
        loader=jinja2.DictLoader(sources), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"number": number, "percent": percent, "signed": signed, "ranked": ranked}
    environment.filters |= {"counted": counted, "png_url": functools.partial(data_url, "png")}
    return environment.get_template(template).render(
        evaluation=evaluation,
        featured=evaluation.featured,
        findings=list(findings),
        figures=figures,
        mistakes=list(_worst_mistakes(evaluation, mistakes)),
        by_class=BY_CLASS,
        sides=SIDES,
        top_shares=telling_top_shares(evaluation.overall.truth),
        max_slices=MAX_SLICES,
        **values,
    )


def _worst_mistakes(evaluation: Evaluation, count: int) -> Iterator[dict[str, Any]]:
    """The featured head's most confident mistakes, one for each group."""
    truth, p_fake = evaluation.overall.truth, evaluation.heads[evaluation.featured].p_fake
    wrong = np.flatnonzero((p_fake > 0.5) != truth.labels)
    wrong = wrong[np.argsort(-np.abs(p_fake[wrong] - 0.5), kind="stable")]
    _, first_of_group = np.unique(truth.groups[wrong], return_index=True)
    for row in wrong[np.sort(first_of_group)[:count]]:
        post = evaluation.quote(row)
        yield {
            "post": post,
            "label": "fake" if truth.labels[row] else "real",
            "p_fake": p_fake[row],
            "thumbnail": thumbnail(post.image) if post.image else None,
        }
