"""A comparison as plain text, Markdown or LaTeX."""

import json
from typing import Any, Literal

from newsfuse.comparing.pairing import METRICS
from newsfuse.evaluation.uncertainty import Difference
from newsfuse.reporting.numbers import number, signed
from newsfuse.reporting.text_tables import Rows, escape_markdown, latex_table, markdown_table, plain_table
from newsfuse.wording import printable

Style = Literal["plain", "markdown", "latex"]


def render_revisions(comparison: dict[str, Any], style: Style) -> str:
    names = [comparison["old"], comparison["new"]]
    blocks = [_sentence(sentence, style) for sentence in comparison["changes"].values()]
    if comparison["params"]:
        params = [["param", *names]]
        for key, values in comparison["params"].items():
            params.append([key, *(json.dumps(value, ensure_ascii=False) for value in values.values())])
        blocks.append(_table(params, "Changed params.", style))
    elif not blocks:
        blocks.append(_sentence("Both results come from the same params, training posts and code.", style))

    heads = [["head", *names, "accuracy change [95%]", "verdict", "AUC change [95%]"]]
    for head, result in comparison["heads"].items():
        accuracy = result["accuracy"]
        levels = [number(accuracy["old"]), number(accuracy["new"])]
        heads.append([head, *levels, _difference(accuracy), result["verdict"], _difference(result["auc"])])
    blocks.append(_table(heads, "Test accuracy and paired changes, with 95% intervals.", style))
    return "\n\n".join([*blocks, *(_sentence(note, style) for note in comparison["notes"])])


def render_heads(comparison: dict[str, Any], style: Style) -> str:
    head = comparison["head"]
    rows = [["baseline", "metric", head, "baseline's", "difference [95%]", f"{head} is"]]
    for baseline, result in comparison["against"].items():
        for metric, title in METRICS.items():
            values = result[metric]
            levels = [number(values["head"]), number(values["baseline"])]
            rows.append([baseline, title, *levels, _difference(values), values["verdict"]])
    table = _table(rows, f"{head} minus each baseline on the same test posts, with 95% intervals.", style)
    return "\n\n".join([table, *(_sentence(note, style) for note in comparison["notes"])])


def _difference(values: dict[str, Any]) -> str:
    return signed(Difference(values["difference"], values["low"], values["high"])) if "low" in values else "n/a"


def _table(rows: Rows, caption: str, style: Style) -> str:
    if style == "latex":
        return latex_table(rows, caption)
    return markdown_table(rows) if style == "markdown" else plain_table(rows)


def _sentence(text: str, style: Style) -> str:
    if style == "latex":
        return f"% {printable(text)}"
    return escape_markdown(text) if style == "markdown" else printable(text)
