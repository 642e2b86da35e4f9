"""What half precision costs: the probes' accuracy on Twitter, against float32 encoders and training."""

import contextlib
import json
import os
from pathlib import Path
from unittest.mock import patch

from benchmarks.editing import set_params
from benchmarks.timing import command
from benchmarks.workflow import make_study
from pipeline.machine import detect

PROBES = ("text_only", "image_only")


def run(twitter: Path | None) -> None:
    lines = []
    for precision in dict.fromkeys([detect().precision, "float32"]):
        make_study(precision, twitter, ",".join(PROBES))
        with contextlib.chdir(precision), patch.dict(os.environ, NEWSFUSE_PRECISION=precision):
            # Without a choice of epoch, which a near tie on validation can flip, only the arithmetic differs.
            for training, changes in (("best epoch", {}), ("one epoch", {"heads.*.epochs": 1})):
                set_params(changes)
                command("dvc", "repro")
                details = json.loads(Path("reports/details.json").read_bytes())
                for probe in PROBES:
                    accuracy = details[probe]["accuracy"]
                    lines.append(f"{probe:11} {training:11} {precision:9} {accuracy['mean']:.4f} {accuracy['seeds']}")
    print("\nTest accuracy, and each seed's", *sorted(lines), sep="\n", flush=True)
