"""From params to a head."""

from pipeline.heads.base import Head
from pipeline.heads.batch import Shapes
from pipeline.params import HeadParams
from pipeline.registry import lookup


def head_class(params: HeadParams) -> type[Head]:
    return lookup("heads", params.kind, "HEAD")


def make_head(params: HeadParams, shapes: Shapes, events: int) -> Head:
    kind = head_class(params)
    return kind(kind.Options.model_validate(params.model_extra), shapes, events)
