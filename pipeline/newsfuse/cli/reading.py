"""The options of every command that reads posts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsfuse.errors import UserError, unknown

if TYPE_CHECKING:
    from newsfuse.tables.params import TableParams

Images = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder of images. No file outside it is read.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="The column for id, text, image, label, event, time or split: a name, a position, or a.b for a nested "
        "value. ROLE= means none. Repeat text or image to join columns.",
    ),
]
Fake = Annotated[list[str] | None, typer.Option(metavar="VALUE", help="A label that means fake. Repeatable.")]
Real = Annotated[
    list[str] | None,
    typer.Option(metavar="VALUE", help="A label that means real. With --fake too, others are set aside. Repeatable."),
]
Dates = Annotated[
    str | None,
    typer.Option(metavar="ORDER", help="day-first, month-first or year-first, where the dates do not show which."),
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The text encoding, if detection gets it wrong.")]


def table_options(
    column: list[str] | None,
    encoding: str | None,
    fake: list[str] | None = None,
    real: list[str] | None = None,
    dates: str | None = None,
) -> TableParams:
    from newsfuse.schema import validate
    from newsfuse.tables.params import JOIN, ROLES, TableParams

    names: dict[str, list[str]] = {}
    for value in column or ():
        role, equals, name = (part.strip() for part in value.partition("="))
        if not equals:
            raise UserError(f"--column takes ROLE=NAME, not {value!r}")
        if role.lower() not in ROLES:
            raise UserError(f"--column: {unknown('role', role, ROLES)}")
        names.setdefault(role.lower(), []).append(name)
    for role, chosen in names.items():
        if "" in chosen and any(chosen):
            raise UserError(f"--column {role}= means that there is no {role} column, so do not name one too")
    columns = {role: JOIN.join(dict.fromkeys(chosen)) for role, chosen in names.items()}
    asked = {"columns": columns, "fake": fake or [], "real": real or [], "encoding": encoding, "dates": dates}
    return validate(TableParams, asked, source="options")
