"""The typed contents of params.yaml."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from pipeline.errors import UserError, unknown
from pipeline.files import FEATURES, PARAMS

Modality = Literal["text", "image"]
Role = Literal["id", "text", "image", "label", "event", "time", "split"]
Protocol = Literal["events", "groups", "time", "event_cv", "given", "mediaeval2016", "mediaeval2015", "random"]
DateOrder = Literal["day-first", "month-first"]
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


class Sources(Section):
    train: Path
    validation: Path
    test: Path
    images: Path


class TableParams(Section):
    columns: dict[Role, str] = {}
    fake: list[str] = []
    real: list[str] = []
    ignore: list[str] = []
    encoding: str | None = None
    dates: DateOrder | None = None


class TranslateParams(Section):
    model: str | None = None
    prefix: str = ""
    target: str = "en"


class DataParams(Section):
    corpus: Name
    sources: Sources
    require: list[Modality] = []
    drop_duplicates: bool = False
    min_image_side: Annotated[int, Field(ge=0)] = 0
    humor: Literal["drop", "fake", "real"] = "drop"
    demo_posts: Annotated[int, Field(ge=80, multiple_of=4)] = 1600
    translate: TranslateParams = TranslateParams()
    table: TableParams = TableParams()


class SplitParams(Section):
    protocol: Protocol
    seed: Seed = 0
    validation: Share = 0.1
    test: Share = 0.2
    folds: Annotated[int, Field(ge=2, le=50)] = 5
    clusters: Annotated[int, Field(ge=3)] = 20


class Component(Section):
    """An encoder or a head. DVC watches the first and last of `deps`; the first is its code."""

    deps: Annotated[list[str], Field(min_length=1, max_length=2)]

    @property
    def kind(self) -> str:
        return PurePosixPath(self.deps[0]).stem


class EncoderParams(Component):
    reads: Annotated[list[Modality], Field(min_length=1, max_length=2)]
    model: str
    revision: str = "main"
    max_tokens: Annotated[int, Field(ge=3)] = 32
    sequences: bool = True


class HeadParams(Component):
    """What the training loop reads. Any other key is an option of the head, which checks it."""

    model_config = ConfigDict(extra="allow")

    inputs: Annotated[list[Name], Field(min_length=1)]
    lr: Annotated[float, Field(gt=0)] = 1e-3
    weight_decay: NonNegative = 0.0
    batch_size: Count = 128
    epochs: Count = 100
    patience: Count = 5
    monitor: Literal["loss", "accuracy"] = "loss"
    weighting: Literal["posts", "groups", "events"] = "posts"
    examples: Literal["none", "ids", "text"] = "none"

    @model_validator(mode="after")
    def _dvc_sees_every_input(self) -> Self:
        for name in self.inputs[1:-1]:
            if PurePosixPath(self.deps[-1]) not in (FEATURES, FEATURES / f"{name}.h5"):
                raise ValueError(f"DVC would not see the input {name!r}. Add {FEATURES.as_posix()} to deps")
        return self


class Range(Section):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("low must not exceed high, and must be above 0 on a log scale")
        return self


class TuneParams(Section):
    trials: Count = 30
    ranges: dict[Name, dict[str, Range]] = {}
    choices: dict[Name, dict[str, Annotated[list[bool | int | float | str], Field(min_length=1)]]] = {}


class EvaluateParams(Section):
    resamples: Annotated[int, Field(ge=100)] = 1000
    mistakes: Annotated[int, Field(ge=0)] = 12


class Params(Section):
    data: DataParams
    split: SplitParams
    encoders: dict[Name, EncoderParams]
    heads: Annotated[dict[Name, HeadParams], Field(min_length=1)]
    seeds: Annotated[list[Seed], Field(min_length=1)]
    evaluate: EvaluateParams = EvaluateParams()
    tune: TuneParams = TuneParams()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds: a seed is listed twice")
        if "majority" in self.heads:
            raise ValueError("heads.majority: this name belongs to the majority-class row")
        for name, head in self.heads.items():
            for encoder in head.inputs:
                if encoder not in self.encoders:
                    raise ValueError(f"heads.{name}.inputs: {unknown('encoder', encoder, self.encoders)}")
        return self

    def head(self, name: str) -> HeadParams:
        if name not in self.heads:
            raise UserError(unknown("head", name, self.heads))
        return self.heads[name]


SectionT = TypeVar("SectionT", bound=BaseModel)


def validate(section: type[SectionT], values: Any, *where: str, source: object = PARAMS) -> SectionT:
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


def load_params(path: Path = PARAMS) -> Params:
    return validate(Params, read_yaml(path))
