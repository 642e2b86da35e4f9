"""Point params.yaml at a corpus and a set of heads, keeping the user's edits and comments."""

import copy
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from newsfuse.errors import UserError, unknown
from newsfuse.files import PARAMS
from newsfuse.params import Params
from newsfuse.schema import read_yaml, validate
from newsfuse.splitting.params import SplitParams
from newsfuse.study.document import Document, back_up, comments_in
from newsfuse.study.presets import TEMPLATE, WITH_VGG, apply, keep
from newsfuse.study.suggestions import BOTH, Suggestion, drop_unfit_heads, follow, nested, settings, suggest
from newsfuse.study.watching import watch_corpus

RECORD = "suggested"
RECORD_HEADING = "\n# What `newsfuse use` suggested. A setting above that differs is yours, and `use` keeps it.\n"


def source_path(path: Path) -> str:
    """A path that DVC can watch."""
    path = path.expanduser()
    if not path.exists():
        raise UserError(f"there is no {path}")
    if Path.cwd().resolve().is_relative_to(folder := path.resolve()):
        raise UserError(f"{folder} contains this study, so DVC cannot watch it. Put the data in a folder of its own")
    return study_path(path)


def study_path(path: Path) -> str:
    """Relative inside the study and absolute outside it, which is what DVC's experiments need."""
    # A link to a file keeps its own name, which tells its format and its split.
    path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
    study = Path.cwd().resolve()
    return (path.relative_to(study) if path.is_relative_to(study) else path).as_posix()


def path_in_use(corpus: str) -> Path | None:
    """Where this corpus is, if the study already uses it."""
    try:
        data = read_yaml(PARAMS)["data"]
        path = Path(data["sources"]["train"])
        return path if data["corpus"] == corpus and path.exists() else None
    except KeyError, TypeError:
        return None


def use(
    corpus: str,
    changes: Mapping[str, Any],
    heads: str | None = None,
    vgg: str | None = None,
    modalities: Collection[str] = BOTH,
    protocol: str | None = None,
    check_split: Callable[[SplitParams], None] = lambda split: None,
) -> str:
    """Rewrite params.yaml, and return a summary. `changes` are dotted keys, as in the presets."""
    document = Document(PARAMS)
    current, modalities = document.values, list(modalities)
    if not all(isinstance(current.get(section), dict) for section in ("data", "split", "encoders", "heads")):
        raise UserError(f"{PARAMS} lacks data, split, encoders or heads. Restore it from git")
    before = settings(current)
    previous = _previous_suggestion(current)
    new = suggest(corpus, changes, modalities)
    is_same_corpus = current["data"].get("corpus") == corpus

    names = _choose_heads(heads, current, previous, new, is_same_corpus)
    kept = list(follow(_editable(current), previous.values, new.values))
    _describe_corpus(current, new.values, is_same_corpus)
    if protocol:
        current["split"]["protocol"] = validate(SplitParams, {"protocol": protocol}, source="options").protocol
    _set_heads(current, names, new)
    if vgg:
        apply(current, WITH_VGG)
    _set_encoders(current, new)
    if vgg:
        apply(current, {"encoders.vgg.model": vgg})
    _drop_what_cannot_run(current, new, modalities)
    _record(document, changes, modalities)
    params = validate(Params, current)
    check_split(params.split)

    after = settings(current)
    notes = watch_corpus(params.data)
    notes.append(f"{PARAMS}: {corpus}, protocol {params.split.protocol}, heads {', '.join(params.heads)}")
    suggested = settings(new.values)
    for key in kept:
        if key in suggested and after.get(key, suggested[key]) != suggested[key]:
            notes.append(f"Kept your {'.'.join(key)}: {after[key]}. For this corpus we suggest {suggested[key]}")
    if _loses_edits(before, after, previous) or _loses_comments(document):
        notes.append(f"Some of its settings or comments no longer apply. The earlier file is {back_up(PARAMS)}")
    document.save(PARAMS)
    return "\n".join([*notes, "Next: dvc repro"])


def _editable(current: Any) -> dict[str, Any]:
    return {name: section for name, section in current.items() if isinstance(section, dict)}


def _previous_suggestion(current: Any) -> Suggestion:
    record = dict(current.get(RECORD) or {})
    modalities = record.pop("modalities", BOTH)
    changes = {".".join(key): value for key, value in settings(record).items()}
    return suggest(str(current["data"].get("corpus")), changes, modalities)


def _record(document: Document, changes: Mapping[str, Any], modalities: list[str]) -> None:
    """Keep what the next `use` cannot work out from the presets."""
    record = nested({key: value for key, value in changes.items() if not key.startswith("data.")})
    if len(modalities) < len(BOTH):
        record["modalities"] = modalities
    document.values.pop(RECORD, None)
    if record:
        document.values[RECORD] = record
        document.headings[RECORD] = RECORD_HEADING


def _describe_corpus(current: Any, new: Any, is_same_corpus: bool) -> None:
    """These say where the corpus is and how it is read, so they follow it whatever was there before."""
    data = current["data"]
    data["corpus"] = new["data"]["corpus"]
    for name in ("sources", "table"):
        section = data.setdefault(name, {})
        keep(section, new["data"][name])
        section.update(copy.deepcopy(dict(new["data"][name])))
    if not is_same_corpus:
        current["split"]["protocol"] = new["split"]["protocol"]


def _choose_heads(
    wanted: str | None, current: Any, previous: Suggestion, new: Suggestion, is_same_corpus: bool
) -> list[str]:
    in_template = [*new.values["heads"], *new.unfit]
    own = [name for name in current["heads"] if name not in in_template]
    if wanted is None:
        is_users_choice = set(current["heads"]) - set(own) != set(previous.default_heads)
        if is_same_corpus and is_users_choice:
            return list(current["heads"])
        edited = [name for name, entry in current["heads"].items() if _is_edited(entry, previous, name)]
        return [*new.default_heads, *own, *edited]
    choices = [*new.values["heads"], *own]
    if wanted.strip().lower() == "all":
        return choices
    typed = [name.strip() for name in wanted.split(",") if name.strip()]
    names = [name if name in own else name.lower() for name in typed]
    for name in names:
        if name in new.unfit:
            raise UserError(f"{name} reads a modality that this corpus lacks. These can run: {', '.join(choices)}")
        if name not in choices:
            raise UserError(unknown("head", name, choices))
    return names


def _is_edited(entry: Any, previous: Suggestion, name: str) -> bool:
    suggested = previous.values["heads"].get(name, {})
    return any(value != suggested.get(key) for key, value in entry.items())


def _set_heads(current: Any, names: list[str], new: Suggestion) -> None:
    has_vgg = "vgg" in current["encoders"]
    if has_vgg:  # Baselines that are added follow those that are there.
        apply(new.values, WITH_VGG)
    _set_entries(current["heads"], names, new.values["heads"])


def _set_encoders(current: Any, new: Suggestion) -> None:
    needed = [encoder for head in current["heads"].values() for encoder in head.get("inputs", ())]
    _set_entries(current["encoders"], needed, new.values["encoders"])


def _set_entries(entries: Any, names: list[str], template: Any) -> None:
    keep(entries, names)
    for name in template:
        if name in names and name not in entries:
            entries[name] = copy.deepcopy(template[name])
            if name in template.ca.items:  # The comment beside its name.
                entries.ca.items[name] = template.ca.items[name]


def _drop_what_cannot_run(current: Any, new: Suggestion, modalities: list[str]) -> None:
    drop_unfit_heads(current, modalities)
    if not current["heads"]:
        _set_heads(current, new.default_heads, new)
    _set_encoders(current, new)


def _loses_edits(before: dict[Any, Any], after: dict[Any, Any], previous: Suggestion) -> bool:
    suggested = settings(previous.values)
    for key, value in before.items():
        is_written_by_use = key[0] == RECORD or key[:2] == ("data", "sources")
        if not is_written_by_use and value != suggested.get(key) and value != after.get(key):
            return True
    return False


def _loses_comments(document: Document) -> bool:
    ours = comments_in(TEMPLATE.read_text("utf-8") + RECORD_HEADING)
    return bool(comments_in(document.text) - comments_in(document.dump()) - ours)
