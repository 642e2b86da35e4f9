"""From params, or from a model's record of them, to an encoder."""

import functools
import sys
from collections.abc import Sequence
from importlib import metadata

from newsfuse.digests import code_digest
from newsfuse.encoders.base import Encoder
from newsfuse.encoders.fidelity import LEAST_COSINE, fidelity, one_by_one, outputs_of
from newsfuse.encoders.params import EncoderParams
from newsfuse.encoders.samples import sample_batches
from newsfuse.errors import UserError
from newsfuse.files import content_key
from newsfuse.hub import weights_bytes
from newsfuse.machine import PLAIN, Machine, cpu_instructions
from newsfuse.plugins import current_study, load
from newsfuse.store.features import SEQUENCES, Recipe

WORTH_CONVERTING_BYTES = 20e6  # A smaller model has encoded a corpus before its conversion would be done.
# What every encoder runs through, and the libraries whose next release could change a feature.
SHARED_CODE = ("newsfuse/encoders/running.py", "newsfuse/encoders/cpu/converted.py")
LIBRARIES = ("torch", "transformers", "tokenizers", "pillow")


def encoder_file(kind: str) -> str:
    """The file of an encoder whose `kind` a recipe records."""
    return kind if "/" in kind else f"newsfuse/encoders/{kind}.py"


def encoder_class(kind: str) -> type[Encoder]:
    return load(encoder_file(kind), "ENCODER")


def stored_outputs(params: EncoderParams) -> dict[str, list[str]]:
    """The outputs that this encoder's store will hold, by modality."""
    outputs = encoder_class(params.kind).outputs
    if unreadable := set(params.reads) - set(outputs):
        raise UserError(f"a {params.kind} encoder reads {' and '.join(outputs)}, not {unreadable.pop()}")
    return {m: [name for name in outputs[m] if params.sequences or name not in SEQUENCES] for m in params.reads}


def plain_encoder(params: EncoderParams) -> Encoder:
    """PyTorch in float32 on the CPU, which all else is compared with. Its weights load on first use."""
    kind = encoder_class(params.kind)
    folder, revision = kind.locate(params.model, params.revision)
    code = code_digest(params.file, *SHARED_CODE, study=current_study())
    recipe = Recipe(
        kind=params.kind,
        model=params.model,
        revision=revision,
        max_tokens=params.max_tokens,
        sequences=params.sequences,
        preprocessing=kind.preprocessing(folder),
        precision="float32",
        code=content_key(f"{code} {_library_releases()}".encode()),
    )
    return kind(folder, recipe, PLAIN)


def make_encoder(params: EncoderParams, machine: Machine) -> Encoder:
    """At the lowest precision that params allow, that is fast on this machine and that keeps the model's fidelity."""
    plain = plain_encoder(params)
    precisions = ["float32"]
    if params.precision != "float32" and machine.precision != "float32":
        precisions.insert(0, machine.precision)
    if params.precision == "int8" and machine.int8 and _is_worth_converting(plain):
        precisions.insert(0, "int8")
    for precision in precisions:
        encoder = at_precision(plain, precision, machine.device, params.reads)
        cosine = min(_fidelity(encoder, plain, modality) for modality in params.reads)
        if cosine >= LEAST_COSINE:
            return encoder
        print(f"{params.model} is not used in {precision}: its cosine with float32 is {cosine:.4f}", file=sys.stderr)
    raise UserError(
        f"{params.model} gives the same input other features from one call to the next. "
        f"They must not be random or depend on the batch: check {params.file}"
    )


def at_precision(plain: Encoder, precision: str, device: str, modalities: Sequence[str]) -> Encoder:
    """On OpenVINO where that applies, and otherwise on PyTorch, where float32 stands in for int8."""
    on_openvino = precision == "float32" or precision in cpu_instructions()
    if device == "cpu" and on_openvino and _is_worth_converting(plain):
        from newsfuse.encoders.cpu.convert import CannotConvert
        from newsfuse.encoders.cpu.converted import Converted

        try:
            converted = Converted(type(plain), plain.folder, plain.recipe.at(precision), list(modalities))
        except CannotConvert as error:
            print(f"{plain.recipe.model} runs on PyTorch, as OpenVINO cannot convert it: {error}", file=sys.stderr)
        else:
            converted_wrongly = precision == "float32" and min(converted.fidelities.values()) < LEAST_COSINE
            if not converted_wrongly:
                return converted
    machine = Machine(device, "float32" if precision == "int8" else precision)
    return plain if machine == PLAIN else type(plain)(plain.folder, plain.recipe.at(machine.precision), machine)


def _is_worth_converting(plain: Encoder) -> bool:
    # Not inherited: a subclass may do things that an exported graph does not record.
    convertible = vars(type(plain)).get("convertible", False)
    return convertible and "x86" in cpu_instructions() and weights_bytes(plain.folder) >= WORTH_CONVERTING_BYTES


def _fidelity(encoder: Encoder, plain: Encoder, modality: str) -> float:
    if modality not in encoder.fidelities:
        batches = sample_batches(plain, modality)
        return fidelity((outputs_of(encoder, modality, x), one_by_one(plain, modality, x)) for x in batches)
    return encoder.fidelities[modality]


@functools.cache
def _library_releases() -> list[list[str]]:
    return [metadata.version(name).split(".")[:2] for name in LIBRARIES]
