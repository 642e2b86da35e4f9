"""What half precision costs: the probes' accuracy on Twitter, against float32 encoders and training."""

import contextlib
import json
import os
from pathlib import Path
from unittest.mock import patch

from benchmarks.timing import command
from benchmarks.workflow import make_study
from pipeline.machine import detect

PROBES = ("text_only", "image_only")


def run(twitter: Path | None) -> None:
    accuracies = {}
    for precision in dict.fromkeys([detect().precision, "float32"]):
        make_study(precision, twitter, ",".join(PROBES))
        with contextlib.chdir(precision), patch.dict(os.environ, NEWSFUSE_PRECISION=precision):
            command("dvc", "repro")
            details = json.loads(Path("reports/details.json").read_bytes())
        accuracies[precision] = {probe: details[probe]["accuracy"] for probe in PROBES}
    print("\nTest accuracy, and each seed's")
    for probe in PROBES:
        found = (f"{name} {by[probe]['mean']:.4f} {by[probe]['seeds']}" for name, by in accuracies.items())
        print(f"{probe:11}", *found, flush=True)
