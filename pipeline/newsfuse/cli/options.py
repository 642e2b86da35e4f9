"""The option of every command that loads a model."""

from typing import Annotated

import typer

from newsfuse.errors import UserError

MovedEncoders = Annotated[list[str] | None, typer.Option(metavar="NAME=DIR", help="Where a local encoder now is.")]


def encoder_folders(values: list[str] | None) -> dict[str, str]:
    for value in values or ():
        if "=" not in value:
            raise UserError(f"--encoder takes NAME=DIR, not {value!r}")
    return {name.strip(): rest.strip() for name, _, rest in (value.partition("=") for value in values or ())}
