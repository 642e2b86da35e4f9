"""Extraction on Ray Data. Workers run the same encoders and write shards into the same cache."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from newsfuse.encoders.extractor import Extractor, Items, Survey
from newsfuse.encoders.params import EncoderParams
from newsfuse.errors import UserError
from newsfuse.machine import detect
from newsfuse.store.cache import ShardCache

ITEMS_A_TASK = {"text": 2048, "image": 256}
CPUS_A_WORKER = 4


@contextmanager
def on_ray(address: str, params: EncoderParams) -> Iterator[RayExtractor]:
    """`address` is "local" or a cluster's."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise UserError("NEWSFUSE_RAY is set, but Ray is not installed. Install newsfuse's `ray` extra") from None

    # Workers import the same library as this process.
    environment = {"env_vars": {"PYTHONPATH": str(Path(__file__).parents[2])}}
    local = {"include_dashboard": False} if address == "local" else {}
    ray.init(address, runtime_env=environment, logging_level="warning", **local)
    try:
        yield RayExtractor(params, ray.cluster_resources())
    except ray.exceptions.RayError as error:
        raise UserError(f"extraction on Ray failed: {str(error).strip().splitlines()[-1]}") from None
    finally:
        ray.shutdown()


class RayExtractor:
    """Does what `Extractor` does, on workers. The cluster's devices count, not those of the machine that drives it."""

    def __init__(self, params: EncoderParams, resources: dict[str, float]) -> None:
        gpus, asked = int(resources.get("GPU", 0)), os.environ.get("NEWSFUSE_DEVICE")
        if asked == "cuda" and not gpus:
            raise UserError("the Ray cluster has no GPU. Set NEWSFUSE_DEVICE=cpu")
        if gpus and asked != "cpu":
            self.device, self.workers, self.needs = "cuda", gpus, {"num_gpus": 1}
        else:  # One CPU is left over, because actors on all of them starve Ray's own tasks.
            spare = max(1, int(resources["CPU"]) - 1)
            self.device, self.workers = "cpu", max(1, spare // CPUS_A_WORKER)
            self.needs = {"num_cpus": min(CPUS_A_WORKER, spare)}
        self.setting = Path.cwd(), params, self.device

    def survey(self, samples: dict[str, Items]) -> Survey:
        import ray

        return ray.get(ray.remote(**self.needs)(_survey).remote(*self.setting, samples))

    def encode_into(self, cache: ShardCache, modality: str, work: Iterable[Items], done: Callable[[int], Any]) -> None:
        import pyarrow as pa
        import ray

        ray.data.DataContext.get_current().enable_progress_bars = False
        size = ITEMS_A_TASK[modality]
        tables = (pa.table({"key": keys, "item": items}) for keys, items in work)
        tasks = [table.slice(at, size) for table in tables for at in range(0, len(table), size)]
        results = ray.data.from_arrow(tasks).map_batches(
            Worker,
            fn_constructor_args=(*self.setting, cache, modality),
            compute=ray.data.ActorPoolStrategy(size=min(self.workers, len(tasks))),
            batch_size=None,
            max_restarts=5,
            max_task_retries=5,
            **self.needs,
        )
        for batch in results.iter_batches(batch_size=None):
            done(int(batch["count"].sum()))


class Worker:
    def __init__(self, study: Path, params: EncoderParams, device: str, cache: ShardCache, modality: str) -> None:
        self.extractor, self.cache, self.modality = _extractor_in(study, params, device), cache, modality
        if self.extractor.encoder.recipe != cache.recipe:
            raise UserError(f"two Ray workers differ in their weights, code or precision for {params.model}")

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[int]]:
        keys, items = list(map(str, batch["key"])), list(map(str, batch["item"]))
        self.extractor.encode_into(self.cache, self.modality, [(keys, items)], done=lambda _: None)
        return {"count": [len(keys)]}


def _survey(study: Path, params: EncoderParams, device: str, samples: dict[str, Items]) -> Survey:
    return _extractor_in(study, params, device).survey(samples)


def _extractor_in(study: Path, params: EncoderParams, device: str) -> Extractor:
    os.chdir(study)  # Paths of images and local models may be relative to it.
    return Extractor(params, detect(device))
