"""`newsfuse compare`."""

import json
from typing import Annotated

import typer

from newsfuse.errors import UserError


def compare(
    old: Annotated[str | None, typer.Argument(metavar="REV", help="A commit or a DVC experiment.")] = None,
    new: Annotated[str | None, typer.Argument(metavar="REV", help="Another; the workspace by default.")] = None,
    head: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Compare heads of one revision: the first with each further --head, or alone with all the others.",
        ),
    ] = None,
    md: Annotated[bool, typer.Option("--md", help="Print Markdown.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare revisions or heads. The second revision, or the first head, is better, worse or within noise."""
    if not old and not head:
        raise UserError("give a revision, as in `newsfuse compare HEAD`, or heads, as in `--head fuse --head mbpam`")
    if new and head:
        raise UserError("--head compares the heads of one revision. Without it, each head is compared across two")
    if md + latex + as_json > 1:
        raise UserError("give only one of --md, --latex and --json")

    from newsfuse.comparing.heads import compare_heads
    from newsfuse.comparing.render import Style, render_heads, render_revisions
    from newsfuse.comparing.revision import WORKSPACE, Revision
    from newsfuse.comparing.revisions import compare_revisions
    from newsfuse.reporting.numbers import jsonable

    style: Style = "markdown" if md else "latex" if latex else "plain"
    first = Revision(old or WORKSPACE)
    if head:
        comparison = compare_heads(first, head[0], head[1:])
        text, scores = render_heads(comparison, style), "against"
    else:
        comparison = compare_revisions(first, Revision(new or WORKSPACE))
        text, scores = render_revisions(comparison, style), "heads"
    # Only scores are rounded: a param such as 1e-05 must stay as it is.
    print(json.dumps(comparison | {scores: jsonable(comparison[scores])}, indent=2) if as_json else text)
