"""Tables as plain text, Markdown and LaTeX. The first row is the header, and every cell stays text."""

import re
from collections.abc import Sequence

from tabulate import LATEX_ESCAPE_RULES, tabulate

from newsfuse.wording import printable

Rows = Sequence[Sequence[str]]
# tabulate escapes LaTeX, but not Markdown. Brackets matter only as a link, and underscores only at a word's edge.
_MARKDOWN = re.compile(r"[\\`*|<>&!@#~$]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])")


def escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def plain_table(rows: Rows) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    return tabulate(cells, "firstrow", "plain", disable_numparse=True)


def markdown_table(rows: Rows) -> str:
    """Not padded, so that one changed cell changes one line of a diff."""
    cells = [[escape_markdown(cell) for cell in row] for row in rows]
    return tabulate(cells, "firstrow", "github", disable_numparse=True, stralign=None)


def latex_table(rows: Rows, caption: str) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    tabular = tabulate(cells, "firstrow", "latex", disable_numparse=True, stralign=None)
    caption = printable(caption).translate(str.maketrans(LATEX_ESCAPE_RULES))
    return "\n".join(
        [r"\begin{table*}", rf"\caption{{{caption}}}", r"\centering\footnotesize", tabular, r"\end{table*}"]
    )
