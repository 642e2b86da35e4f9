"""`newsfuse doctor`."""

import re

import pytest
from helpers import cli

from benchmarks.editing import set_params
from newsfuse.errors import UserError
from newsfuse.files import cache_folder
from newsfuse.machine import cpu_instructions
from newsfuse.params import load_params
from newsfuse.study import checkup
from newsfuse.study.init import init


@pytest.fixture
def study(here, encoders, monkeypatch):
    monkeypatch.setattr(checkup, "TIMED_SECONDS", 0)
    init(here / "study")
    monkeypatch.chdir(here / "study")

    def with_heads(heads):
        cli("use", "demo", "--heads", heads)
        set_params({f"encoders.{name}.model": str(path) for name, path in encoders.items()})

    return with_heads


def test_outside_a_study_it_describes_the_machine(here, monkeypatch):
    monkeypatch.setenv("NEWSFUSE_PRECISION", "float16")
    printed = cli("doctor")
    reason = "" if "int8" in cpu_instructions() else " (int8 needs an x86 CPU with VNNI)"
    assert re.search(rf"Device +cpu .*\nPrecision +float16{re.escape(reason)}\n", printed)
    assert str(cache_folder()) in printed and "Run this in a study" in printed


def test_every_encoder_and_head_is_checked(study):
    study("all")
    printed, params = cli("doctor"), load_params()
    checked = re.findall(r"^(\w+), (texts|images|posts) +\w+ +[\d,.]+  (?:cosine|logits within) ", printed, re.M)
    assert checked == [
        *((name, f"{modality}s") for name, encoder in params.encoders.items() for modality in encoder.reads),
        *((name, "posts") for name in params.heads),
    ]
    assert printed.endswith("Every check passed\n")


def test_an_encoder_that_strays_fails(study, monkeypatch):
    study("fnr")
    make_encoder = checkup.make_encoder

    def damaged(params, machine):
        encoder = make_encoder(params, machine)
        if params.kind == "vit":
            encoder.model.layernorm.bias += 1
        return encoder

    monkeypatch.setattr(checkup, "make_encoder", damaged)
    with pytest.raises(UserError, match=r"too far from float32 on the CPU: vit, images\. "):
        cli("doctor")


def test_a_head_that_strays_on_the_device_fails(study, monkeypatch):
    study("text_only")
    score = checkup.score
    monkeypatch.setattr(checkup, "score", lambda head, inputs, posts, *device: score(head, inputs, posts) + len(device))
    with pytest.raises(UserError, match=r"CPU: text_only, posts\. "):
        cli("doctor")
