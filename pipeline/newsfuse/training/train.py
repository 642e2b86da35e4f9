"""Train a head for each seed and fold, and write its model folder."""

import importlib
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from newsfuse.errors import UserError
from newsfuse.files import write_text
from newsfuse.heads.base import HeldOutLogits, SolvedHead
from newsfuse.heads.batch import shapes_of
from newsfuse.heads.factory import head_class
from newsfuse.heads.params import HeadParams
from newsfuse.machine import Machine, detect, keep_freed_memory, workers
from newsfuse.model.calibration import accuracy, log_loss, sigmoid
from newsfuse.model.card import (
    CARD,
    EXAMPLES,
    FORMAT_VERSION,
    TEST_SCORES,
    TRAINING_POSTS,
    Card,
    Intake,
    Run,
    training_digest,
)
from newsfuse.model.held_out import HeldOut
from newsfuse.model.integrity import seal_model
from newsfuse.model.scoring import score
from newsfuse.model.votes import after_votes
from newsfuse.model.weights import check_logits, save_weights
from newsfuse.splitting.blocks import equal_weights
from newsfuse.splitting.subsets import TEST, VALIDATION
from newsfuse.training.calibrate import base_rate, calibrate
from newsfuse.training.data import TrainingData
from newsfuse.training.examples import write_examples
from newsfuse.training.familiarity import learn_familiarity
from newsfuse.training.held_out import gather_held_out
from newsfuse.training.loop import fit


@dataclass(frozen=True)
class Outcome:
    run: Run
    held_out: HeldOutLogits
    test_scores: np.ndarray


@dataclass(frozen=True)
class Job:
    params: HeadParams
    data: TrainingData
    machine: Machine
    folder: Path

    def run(self, seed: int, fold: int) -> Outcome:
        examples = self.data.examples(fold, self.machine.device)
        result = fit(self.params, examples, seed, self.machine)
        scale, offset = calibrate(result.held_out, examples)
        test = score(result.head, examples.inputs, np.flatnonzero(self.data.subsets[fold] == TEST), examples.device)
        head = result.head.cpu()
        run = Run(
            seed=seed,
            fold=fold,
            events=result.events,
            scale=scale,
            offset=offset,
            base_rate=base_rate(examples.labels),
            check=check_logits(head),
            best_epoch=result.best_epoch,
            epochs=result.epochs,
        )
        save_weights(head, self.folder / run.weights)
        kept = f": kept epoch {run.best_epoch} of {len(run.epochs)}" if run.epochs else ": solved"
        print(f"seed {seed}" + (f", fold {fold}" if len(self.data.subsets) > 1 else "") + kept, flush=True)
        return Outcome(run, result.held_out, sigmoid(run.calibrated(test)))


_job: Job | None = None  # Forked workers inherit it, memory maps and all.


def _run_inherited(seed_and_fold: tuple[int, int]) -> Outcome:
    assert _job is not None
    return _job.run(*seed_and_fold)


def machine_for(params: HeadParams) -> Machine:
    """A solved head does its work on the CPU, where its runs can go side by side even if there is a GPU."""
    return detect("cpu" if issubclass(head_class(params), SolvedHead) else None)


def make_repeatable(machine: Machine) -> None:
    """One thread a run: small batches gain little from more, and results do not depend on the core count."""
    keep_freed_memory()
    # oneDNN and torch each keep 1,024 kernels, one for each shape, and nearly every batch of tokens has a new shape.
    for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "16")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Saturated gates would otherwise slow the CPU many times over.
    if machine.device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        torch.backends.cudnn.allow_tf32 = False


def run_all(job: Job, seeds: list[int]) -> list[Outcome]:
    global _job
    runs = [(seed, fold) for seed in seeds for fold in range(len(job.data.subsets))]
    if job.machine.device != "cpu" or sys.platform != "linux" or min(workers(), len(runs)) == 1:
        return [job.run(*run) for run in runs]
    _job = job
    if not issubclass(head_class(job.params), SolvedHead):
        importlib.import_module("torch._dynamo")  # Optimizers import it, slowly: once here, not once a process.
    # Three runs on two cores finish sooner sharing them than with one left to run alone.
    processes = len(runs) if len(runs) < 2 * workers() else workers()
    try:
        fork = multiprocessing.get_context("fork")
        # The initializer rebuilds torch's thread pool. Left to autograd's threads, they race to do it and abort.
        with ProcessPoolExecutor(processes, fork, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(_run_inherited, runs))
    except BrokenProcessPool:
        raise UserError("a training process was killed, probably for memory. Set NEWSFUSE_WORKERS=1") from None


def _uses_matches(params: HeadParams) -> bool:
    if params.matches is None:  # Matching keeps the ids of training posts, which `examples: none` forbids.
        return head_class(params).uses_matches and params.examples != "none"
    return params.matches


def _with_matches(outcomes: list[Outcome], held_out: HeldOut, data: TrainingData, folder: Path) -> list[Outcome]:
    """Let the labels of the posts that a test post repeats move its score, and keep those posts with the model."""
    from newsfuse.training.repeats import Repeats  # Other heads do without the matcher's libraries.

    repeats = Repeats()
    repeats.training_posts.save(folder / TRAINING_POSTS)
    moved = list(outcomes)
    for fold, subsets in enumerate(data.subsets):
        labels = data.examples(fold).labels
        weights = repeats.learn_weights(held_out[held_out.folds == fold], labels)
        tallies = repeats.tallies(np.flatnonzero(subsets == TEST), labels)
        for at, outcome in enumerate(outcomes):
            if outcome.run.fold == fold:
                run = outcome.run.model_copy(update={"votes": weights.tolist()})
                moved[at] = Outcome(run, outcome.held_out, after_votes(outcome.test_scores, tallies, weights))
    return moved


def train(
    name: str,
    params: HeadParams,
    data: TrainingData,
    seeds: list[int],
    folder: Path,
    protocol: str,
    intake: Intake,
) -> Card:
    machine = machine_for(params)
    make_repeatable(machine)
    folder.mkdir(parents=True, exist_ok=True)
    outcomes = run_all(Job(params, data, machine, folder), seeds)

    held_out = gather_held_out(data, [(outcome.run, outcome.held_out) for outcome in outcomes])
    held_out.save(folder)
    if _uses_matches(params):
        outcomes = _with_matches(outcomes, held_out, data, folder)

    tested = (data.subsets == TEST).any(0)
    test_scores = np.zeros((len(seeds), len(tested)))
    for outcome in outcomes:
        test_scores[seeds.index(outcome.run.seed), data.subsets[outcome.run.fold] == TEST] = outcome.test_scores
    np.save(folder / TEST_SCORES, test_scores[:, tested])
    if params.examples != "none":
        write_examples(data, params.examples == "text", folder / EXAMPLES)
    learn_familiarity(data).save(folder)

    is_validation = data.subsets[held_out.folds, held_out.posts] == VALIDATION
    validation = held_out[is_validation] if is_validation.any() else held_out
    on_validation = validation.log_odds, validation.labels, equal_weights(validation.groups)
    card = Card(
        format_version=FORMAT_VERSION,
        name=name,
        protocol=protocol,
        head=params,
        shapes=shapes_of(data.inputs),
        encoders={encoder: store.recipe for encoder, store in data.stores.items()},
        intake=intake,
        seeds=seeds,
        training_digest=training_digest(),
        base_rate=base_rate(data.posts["label"].to_numpy()),
        recommended=head_class(params).recommended,
        validation_loss=log_loss(*on_validation),
        validation_accuracy=accuracy(*on_validation),
        runs=[outcome.run for outcome in outcomes],
    )
    write_text(folder / CARD, card.model_dump_json(indent=1))
    seal_model(folder)  # Last: an unsealed folder is refused.
    return card
