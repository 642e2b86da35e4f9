"""From params, or from a model's record of them, to an encoder."""

from pipeline.encoders.base import Encoder
from pipeline.errors import UserError
from pipeline.files import code_digest
from pipeline.machine import Machine
from pipeline.params import EncoderParams
from pipeline.registry import lookup
from pipeline.store.features import SEQUENCES, Recipe

SHARED_CODE = ("images.py", "encoders/base.py", "encoders/accelerate.py", "encoders/running.py")


def encoder_class(kind: str) -> type[Encoder]:
    return lookup("encoders", kind, "ENCODER")


def stored_outputs(params: EncoderParams) -> dict[str, list[str]]:
    """The outputs that this encoder's store will hold, by modality."""
    outputs = encoder_class(params.kind).outputs
    if unreadable := set(params.reads) - set(outputs):
        raise UserError(f"a {params.kind} encoder reads {' and '.join(outputs)}, not {unreadable.pop()}")
    return {m: [name for name in outputs[m] if params.sequences or name not in SEQUENCES] for m in params.reads}


def make_encoder(params: EncoderParams, machine: Machine) -> Encoder:
    """Weights load on first use, so an encoder with nothing to encode costs nothing."""
    kind = encoder_class(params.kind)
    folder, revision = kind.locate(params.model, params.revision)
    recipe = Recipe(
        kind=params.kind,
        model=params.model,
        revision=revision,
        max_tokens=params.max_tokens,
        sequences=params.sequences,
        preprocessing=kind.preprocessing(folder),
        precision=machine.precision,
        code=code_digest(*SHARED_CODE, f"encoders/{params.kind}.py"),
    )
    return kind(folder, recipe, machine)
