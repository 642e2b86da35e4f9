"""Working out what the user's files hold, for `newsfuse use table`."""

import glob
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from newsfuse.corpus.posts import Posts
from newsfuse.corpus.reading import read_posts
from newsfuse.errors import UserError
from newsfuse.splitting.params import SplitParams
from newsfuse.study.feasibility import check_classes, check_files_have_splits, check_pictures_open
from newsfuse.study.language import language_of, token_limit
from newsfuse.study.presets import TEXT_MODELS
from newsfuse.study.sampling import describe_post, labelled_sample, shortened, three_posts
from newsfuse.study.trial_split import TrialSplit
from newsfuse.study.use import source_path, study_path
from newsfuse.tables.params import TableParams
from newsfuse.tables.sources import files_of, fixed_folder, watched_paths
from newsfuse.wording import counted

TRIAL_POSTS = 10_000
LANGUAGE_POSTS = 1000
SAMPLED_CHARACTERS = 500


@dataclass(frozen=True)
class Survey:
    posts: Posts
    trial: TrialSplit
    changes: dict[str, Any]  # For params.yaml, by dotted key.
    modalities: list[str]
    notes: list[str]
    examples: str

    def check_split(self, params: SplitParams) -> None:
        """Raise what the split stage would."""
        if params.protocol == "given":
            check_files_have_splits(self.posts)
        refusal = self.trial.refusal(params)
        if refusal and len(self.posts) > TRIAL_POSTS:  # The sample may have missed a rare class.
            refusal = TrialSplit.of(labelled_sample(self.posts, len(self.posts))).refusal(params)
        if refusal:
            raise UserError(refusal)


def read_corpus(sources: Sequence[str], images: Path | None, options: TableParams) -> Posts:
    """Read the files by the paths that params.yaml will hold, so that `prepare` sees the same."""
    sources = [_as_recorded(source) for source in sources]
    if images and images.expanduser().is_dir():
        images = Path(source_path(images))
    posts = read_posts(sources, images, options)
    if posts.images and Path.cwd().resolve().is_relative_to(posts.images.resolve()):  # DVC could not watch it.
        posts = read_posts(sources, None, options, look_beside=False)
    if posts.counts.naming_images and not posts.images and not posts.counts.with_images:
        posts.notes.append("the image column is not used: give --images DIR")
    posts.options.files = list(dict.fromkeys(sources))
    return posts


def survey(posts: Posts) -> Survey:
    check_classes(posts)
    for table in posts.tables:
        table.check_text_is_not_overlooked()
    present = {"text": posts.counts.with_text, "image": posts.counts.with_images}
    modalities = [modality for modality, count in present.items() if count]
    if not modalities:
        raise UserError("no labelled post has text or an image. Give --column text=NAME, or --images DIR")

    sample = [shortened(post, SAMPLED_CHARACTERS) for post in labelled_sample(posts, TRIAL_POSTS)]
    notes = check_pictures_open(sample)
    trial = TrialSplit.of(sample)
    changes = _corpus_settings(posts)
    changes["split.protocol"], why = _suggest_protocol(posts, trial)
    if why:
        notes.append(why)

    texts = [post.text for post in sample if post.text.strip()]
    texts = random.Random(0).sample(texts, min(len(texts), LANGUAGE_POSTS))
    language = language_of(texts)
    changes["encoders.bert.model"] = TEXT_MODELS[language]
    changes["encoders.bert.max_tokens"] = token_limit(texts, language)
    if texts:
        notes.append(f"language: {language}")
    examples = "\n".join(map(describe_post, three_posts(sample)))
    return Survey(posts, trial, changes, modalities, notes, examples)


def _suggest_protocol(posts: Posts, trial: TrialSplit) -> tuple[str, str]:
    """The protocol, and a note where it may surprise."""
    splits, unmarked = posts.counts.splits, posts.counts.splits[None]
    if splits["test"]:
        return "given", f"the `given` protocol leaves out {counted(unmarked, 'post')} with no split" if unmarked else ""
    note = "no post is marked test, so the split is made anew" if splits["train"] and not unmarked else ""
    if len(posts.counts.events) < 3:
        return "groups", note
    # Where the topic tells the label, `groups` flatters a model, so it is for the user to choose.
    if trial.refusal(SplitParams(protocol="events")) and not trial.each_event_has_one_label:
        return "groups", "the events are too few or too uneven to split by"
    return "events", note


def _as_recorded(source: str) -> str:
    path = Path(source).expanduser()
    files_of(path)  # It says so if there is nothing there.
    if path.exists():
        return source_path(path)
    folder = fixed_folder(path)
    return Path(glob.escape(study_path(folder)), path.relative_to(folder)).as_posix()


def _corpus_settings(posts: Posts) -> dict[str, Any]:
    """`data.sources` and `data.table`."""
    table = posts.options.model_dump()
    sources = _one_source_a_split(posts)
    if sources:
        table["files"] = []
    else:  # DVC needs a path here all the same.
        sources = dict.fromkeys(("train", "validation", "test"), watched_paths(table["files"][0])[0].as_posix())
    sources["images"] = source_path(posts.images) if posts.images else posts.files[0].as_posix()
    settings = {f"data.sources.{key}": path for key, path in sources.items()}
    return settings | {f"data.table.{key}": value for key, value in table.items()}


def _one_source_a_split(posts: Posts) -> dict[str, str] | None:
    """The sources as `data.sources` holds them, if they are that simple."""
    sources = posts.options.files
    if len(sources) == 1 and Path(sources[0]).exists():
        return dict.fromkeys(("train", "validation", "test"), sources[0])
    by_split = {table.named_split: table.table.file.name.as_posix() for table in posts.tables}
    if len(by_split) < len(posts.tables) or set(by_split.values()) != set(sources):
        return None
    if "" in by_split or not {"train", "test"} <= set(by_split):
        return None
    return {"validation": by_split["train"]} | by_split
