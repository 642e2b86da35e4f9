"""An Optuna search over one head's params, scored on validation and resumable."""

import json
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from newsfuse.checks import check_options
from newsfuse.digests import code_digest
from newsfuse.errors import UserError
from newsfuse.files import SPLIT, content_key, files_digest
from newsfuse.heads.params import HeadParams
from newsfuse.model.calibration import log_loss
from newsfuse.model.card import Epoch
from newsfuse.params import Params, Range
from newsfuse.schema import validate
from newsfuse.splitting.blocks import equal_weights
from newsfuse.training.calibrate import calibrate
from newsfuse.training.data import load_training_data
from newsfuse.training.loop import fit
from newsfuse.training.train import machine_for, make_repeatable

JOURNALS = Path(".tuning")
Space = dict[str, Range | list[Any]]


def search_space(params: Params, name: str) -> Space:
    ranges, choices = params.tune.ranges, params.tune.choices
    entry = next((key for key in (name, params.head(name).kind, "default") if key in ranges or key in choices), "")
    space: Space = {**ranges.get(entry, {}), **choices.get(entry, {})}
    if not space:
        raise UserError(f"params.yaml has nothing to search for {name} under tune.ranges or tune.choices")
    for key, values in space.items():  # Every extreme must be a valid value before any time is spent.
        for value in (values.low, values.high) if isinstance(values, Range) else values:
            check_options(name, _with(params.head(name), {key: value}, entry))
    return space


def _with(head: HeadParams, values: dict[str, Any], entry: str) -> HeadParams:
    return validate(HeadParams, head.model_dump() | values, "tune", entry)


def _suggest(trial: optuna.Trial, key: str, values: Range | list[Any]) -> Any:
    if not isinstance(values, Range):
        return trial.suggest_categorical(key, values)
    if isinstance(values.low, int) and isinstance(values.high, int):
        return trial.suggest_int(key, values.low, values.high, log=values.log)
    return trial.suggest_float(key, values.low, values.high, log=values.log)


def tune(params: Params, name: str, trials: int) -> tuple[dict[str, Any], float]:
    """Run until `trials` have finished in all. Return the best values and their validation loss."""
    if params.split.protocol == "event_cv":
        raise UserError("under event_cv one fold's validation posts are another's test posts. Tune under `events`")
    head, space = params.head(name), search_space(params, name)
    machine = machine_for(head)
    make_repeatable(machine)
    data = load_training_data(head)
    examples = data.examples(0, machine.device)

    def objective(trial: optuna.Trial) -> float:
        def report(epoch: Epoch) -> None:
            trial.report(epoch.validation_loss, epoch.number)
            if trial.should_prune():
                raise optuna.TrialPruned

        values = {key: _suggest(trial, key, choices) for key, choices in space.items()}
        try:
            result = fit(_with(head, values, name), examples, params.seeds[0], machine, report)
        except UserError:  # It diverged.
            raise optuna.TrialPruned from None
        scale, offset = calibrate(result.held_out, examples)
        log_odds, posts = scale * result.held_out.logits + offset, result.held_out.posts
        return log_loss(log_odds, examples.labels[posts], equal_weights(examples.groups[posts]))

    # A search resumes only while all that its scores depend on is unchanged.
    setting = [
        head.model_dump(exclude=set(space)),
        repr(space),
        params.seeds[0],
        [store.recipe.fingerprint for store in data.stores.values()],
        files_digest([("", SPLIT / "training.parquet")]),
        code_digest(head.file, "newsfuse/training/loop.py"),
    ]
    JOURNALS.mkdir(exist_ok=True)
    journal = JOURNALS / f"{name}-{content_key(json.dumps(setting).encode())[:12]}.log"
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(journal)))
    pruner = optuna.pruners.MedianPruner(n_startup_trials=5, n_warmup_steps=2)
    study = optuna.create_study(study_name=name, storage=storage, pruner=pruner, load_if_exists=True)
    finished = len(study.get_trials(states=(TrialState.COMPLETE, TrialState.PRUNED)))
    if finished:
        print(f"resuming after {finished} trials", flush=True)
    for number in range(finished, trials):
        # Seeded by trial, so that an interrupted search tries what an uninterrupted one would.
        study.sampler = optuna.samplers.TPESampler(seed=number)
        study.optimize(objective, n_trials=1)
        last = study.trials[-1]
        outcome = f"validation loss {last.value:.4f}" if last.state == TrialState.COMPLETE else "pruned"
        print(f"trial {number + 1} of {trials}: {outcome}", flush=True)
    if not study.get_trials(states=(TrialState.COMPLETE,)):
        raise UserError("every trial diverged. Lower the learning rates under tune.ranges")
    return study.best_params, study.best_value
