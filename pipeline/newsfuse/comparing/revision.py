"""A commit's, an experiment's or the workspace's params and predictions."""

import functools
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv
from ruamel.yaml import YAML, YAMLError

from newsfuse.errors import UserError
from newsfuse.evaluation.truth import Truth, folds_of_test_posts
from newsfuse.files import PARAMS, REPORTS, SPLIT
from newsfuse.splitting.subsets import subsets_in

WORKSPACE = "workspace"
BOOKKEEPING = "suggested"  # The section of params.yaml in which `newsfuse use` notes what it set.


class Revision:
    """Whatever DVC's cache lacks reads as None."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.read = _workspace_reader() if name == WORKSPACE else _commit_reader(name)
        self.metrics: dict[str, dict[str, Any]] = self._json(REPORTS / "metrics.json")
        if not self.metrics:
            raise UserError(f"{name} has no {REPORTS}/metrics.json. Run `dvc repro` in a study, and commit its results")
        self.metrics.pop("majority", None)
        self.audit = self._json(REPORTS / "audit.json")
        self.stages: dict[str, Any] = self._yaml(Path("dvc.lock")).get("stages", {})
        written = self._yaml(PARAMS)
        used = self.stages.get("evaluate", {}).get("params", {}).get(str(PARAMS), written)
        self.params = _by_dotted_key(used)  # Those that its results were made with.
        self.stale = self.params != _by_dotted_key(written)

    @functools.cached_property
    def posts(self) -> pa.Table | None:
        return self._csv(REPORTS / "test_posts.csv", {"id": pa.string(), "label": pa.int8(), "group": pa.int64()})

    @functools.cached_property
    def truth(self) -> Truth | None:
        if self.posts is None:
            return None
        folds = None
        if self.params.get("split.protocol") == "event_cv":
            assignment = self.parquet(SPLIT / "assignment.parquet")
            if assignment is None:
                return None
            folds = folds_of_test_posts(subsets_in(assignment))
        return Truth(self.posts["label"].to_numpy(), self.posts["group"].to_numpy(), folds)

    def scores(self, head: str) -> np.ndarray | None:
        """[seeds, posts]"""
        if self.truth is None:
            return None
        rows = self._csv(REPORTS / "predictions" / f"{head}.csv", {"p_fake": pa.float64()})
        return None if rows is None else rows["p_fake"].to_numpy().reshape(-1, len(self.truth.labels))

    def parquet(self, path: Path) -> pa.Table | None:
        content = self.read(path)
        return pq.ParquetFile(pa.BufferReader(content)).read() if content else None

    def _csv(self, path: Path, types: dict[str, pa.DataType]) -> pa.Table | None:
        content = self.read(path)
        if not content:
            return None
        columns = csv.ConvertOptions(column_types=types, include_columns=list(types))
        return csv.read_csv(pa.BufferReader(content), None, csv.ParseOptions(newlines_in_values=True), columns)

    def _json(self, path: Path) -> Any:
        try:
            return json.loads(self.read(path) or "{}")
        except ValueError as error:
            raise UserError(f"{path} of {self.name} is not valid JSON: {error}") from None

    def _yaml(self, path: Path) -> Any:
        try:
            return YAML(typ="safe").load(self.read(path) or b"") or {}
        except YAMLError as error:
            raise UserError(f"{path} of {self.name} is not valid YAML: {error}") from None


def _workspace_reader() -> Callable[[Path], bytes | None]:
    here = Path.cwd()
    study = next((folder for folder in (here, *here.parents) if (folder / "dvc.yaml").is_file()), here)

    def read(path: Path) -> bytes | None:
        return (study / path).read_bytes() if (study / path).is_file() else None

    return read


def _commit_reader(name: str) -> Callable[[Path], bytes | None]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.scm import resolve_rev

    try:
        files = Repo(rev=resolve_rev(Repo().scm, name)).dvcfs
    except DvcException as error:
        raise UserError(
            f"cannot read {name!r}: {error}. Run this in a study, on a commit or an experiment. "
            "For two heads, give --head NAME --head NAME"
        ) from None

    def read(path: Path) -> bytes | None:
        try:
            return files.read_bytes(f"/{path.as_posix()}")
        except OSError, DvcException:
            return None

    return read


def _by_dotted_key(params: dict[str, Any]) -> dict[str, Any]:
    return dict(_flatten({section: values for section, values in params.items() if section != BOOKKEEPING}))


def _flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
