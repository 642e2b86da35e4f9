"""A param or a module that a stage uses and dvc.yaml does not list would go stale in silence."""

import ast
import re
from pathlib import Path

import pytest
from helpers import ROOT
from pydantic import BaseModel

from pipeline.params import load_params, read_yaml
from pipeline.registry import registered
from stages import extract, prepare, split, train

STAGES = {name: stage.get("do", stage) for name, stage in read_yaml(ROOT / "dvc.yaml")["stages"].items()}
# These stop a run, or choose where it runs. They decide no output.
UNDECLARED = {"pipeline/checks.py", "pipeline/errors.py", "pipeline/machine.py", "pipeline/registry.py"}
UNDECLARED |= {"pipeline/encoders/distributed.py", "stages/running.py"}
PLUGINS = {"prepare": ("corpus", "READER"), "extract": ("encoders", "ENCODER"), "train": ("heads", "HEAD")}


def imported(path, found):
    for node in ast.walk(ast.parse((ROOT / path).read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("pipeline", "stages")):
            for module in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names)):
                file = module.replace(".", "/") + ".py"
                if (ROOT / file).exists() and file not in found | UNDECLARED:
                    found.add(file)
                    imported(file, found)
    return found


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_lists_the_code_that_it_uses_and_no_more(stage):
    used = imported(f"stages/{stage}.py", {f"stages/{stage}.py"})
    for name in registered(*PLUGINS[stage]) if stage in PLUGINS else ():
        imported(f"pipeline/{PLUGINS[stage][0]}/{name}.py", used)
    declared = [dep for dep in STAGES[stage]["deps"] if dep.startswith(("pipeline", "stages"))]
    assert [file for file in used if not any(Path(file).is_relative_to(dep) for dep in declared)] == []
    assert [dep for dep in declared if not any(Path(file).is_relative_to(dep) for file in used)] == []


class Watched:
    """Stands in for the params down to a declared key, and fails on any other."""

    def __init__(self, value, key, declared):
        self._value, self._key, self._declared = value, key, declared

    def __getattr__(self, name):
        if name == "head":
            return self.heads.__getitem__
        return self._step(name, getattr(self._value, name))

    def __getitem__(self, name):
        return self._step(name, self._value[name])

    def _step(self, name, value):
        key = f"{self._key}{name}"
        if key in self._declared:
            return value
        assert isinstance(value, BaseModel | dict) and any(d.startswith(f"{key}.") for d in self._declared), key
        return Watched(value, f"{key}.", self._declared)


@pytest.mark.parametrize(("module", "arguments"), [(prepare, ()), (split, ()), (extract, ["vit"]), (train, ["fnr"])])
def test_every_param_that_a_stage_reads_is_declared(trained, monkeypatch, module, arguments):
    values = {"${key}": "".join(arguments), "${item.inputs[0]}": "bert", "${item.inputs[-1]}": "vit"}
    keys = STAGES[module.__name__.removeprefix("stages.")]["params"]
    declared = {re.sub(r"\$\{.*\}", lambda match: values[match[0]], key) for key in keys}
    monkeypatch.setattr(module, "check_components", lambda _: None, raising=False)
    assert module.main(Watched(load_params(), "", declared), *arguments)


def test_only_the_stage_runner_and_the_commands_open_params_yaml():
    readers = {file for stage in STAGES for file in imported(f"stages/{stage}.py", set())} - {"pipeline/params.py"}
    assert [file for file in readers if re.search(r"load_params|read_yaml", (ROOT / file).read_text())] == []
    assert STAGES["evaluate"]["params"] == [{"params.yaml": None}]
