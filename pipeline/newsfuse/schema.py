"""The types that the sections of params.yaml are made of, and their plain error messages."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError

from newsfuse.errors import UserError, unknown
from newsfuse.files import PARAMS
from newsfuse.plugins import FILE_NAME, OWN

Modality = Literal["text", "image"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
Count = Annotated[int, Field(ge=1, strict=True)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
Share = Annotated[float, Field(gt=0, lt=0.5)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
NonNegative = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_choices(cls, values: Any) -> Any:
        if isinstance(values, dict) and cls.model_config["extra"] == "forbid":
            for key in values:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), cls.model_fields))
        return values


class Component(Section):
    """An encoder or a head. The first of `deps` is its code. DVC finds both entries from data/code."""

    deps: Annotated[list[str], Field(min_length=1, max_length=2)]

    @field_validator("deps")
    @classmethod
    def _is_watched(cls, deps: list[str]) -> list[str]:
        if deps[0].startswith("pipeline/"):
            raise ValueError("this is the layout of an earlier release. Run `newsfuse upgrade`")
        if not FILE_NAME.fullmatch(deps[0]):
            raise ValueError(f"name a file of the library, as in newsfuse/heads/fnr.py, or your own in {OWN}/")
        return deps

    @property
    def file(self) -> str:
        return self.deps[0]

    @property
    def kind(self) -> str:
        """`fnr` for the library's, and the whole path for the study's own, so that the two are never confused."""
        return self.file if self.file.startswith(f"{OWN}/") else PurePosixPath(self.file).stem


def validate[Model: BaseModel](section: type[Model], values: Any, *where: str, source: object = PARAMS) -> Model:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            key = ".".join(map(str, (*where, *problem["loc"])))
            found = "" if isinstance(problem["input"], dict) else f" (found {problem['input']!r})"
            lines.append(f"{key}{': ' if key else ''}{problem['msg'].removeprefix('Value error, ')}{found}")
        raise UserError(f"{source}: " + "\n  ".join(lines)) from None


def read_yaml(path: Path) -> Any:
    """The document with its comments. Unlike PyYAML, ruamel reads `1e-05` as a number."""
    try:
        return YAML().load(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"no {path} here. Run this in a study, or make one with `newsfuse init DIR`") from None
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
