"""Write the split: one file for training, which holds no test label, and one for evaluation."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from newsfuse.corpus.prepared import Corpus, load_corpus
from newsfuse.files import PREPARED, REPORTS, SPLIT, write_json
from newsfuse.mapped import ROWS_A_BATCH, mapped_table, rows_of
from newsfuse.matching.copies import Copies, load_copies
from newsfuse.splitting.added import COPIES_A_TEST_POST
from newsfuse.splitting.blocks import is_near
from newsfuse.splitting.groups import NONE, Links
from newsfuse.splitting.ignored import Ignored
from newsfuse.splitting.params import SplitParams
from newsfuse.splitting.plan import Plan, plan_split
from newsfuse.splitting.protocols import LEFT_OUT
from newsfuse.splitting.splitter import PUBLISHED
from newsfuse.splitting.subsets import SUBSETS, TRAIN, UNUSED, VALIDATION
from newsfuse.tables.writing import write_csv
from newsfuse.wording import counted

FEW_POSTS = {"validation": 20, "test": 30}


def split(params: SplitParams) -> str:
    """Write data/split and the count of every post read, and return a summary."""
    corpus, copies = load_corpus(), load_copies()
    plan = plan_split(corpus, copies, params)
    caveats = list(_caveats(plan, params))
    _write_split(corpus, plan, {"protocol": params.protocol, "caveats": caveats})
    _ignored(corpus, copies, plan.links).write()
    _write_counts(corpus, plan, params.protocol)
    return "\n  ".join([_headline(plan, params.protocol), *_notes(plan), *caveats])


def _write_split(corpus: Corpus, plan: Plan, about: dict[str, object]) -> None:
    SPLIT.mkdir(parents=True, exist_ok=True)
    shared = {"event": plan.events.numbers, "group": plan.groups}
    shared |= {f"fold_{number}": fold for number, fold in enumerate(plan.subsets)}
    visible = np.isin(plan.subsets, (TRAIN, VALIDATION)).any(0)
    training = {
        "id": corpus.posts["id"],
        "text_key": corpus.posts["text_key"],
        "image_keys": _image_keys_without(plan.links.picture_families == NONE, corpus),
        "label": np.where(visible, corpus.labels, -1),
    }
    tables = {
        "training": training | shared,
        "assignment": shared | {"text_family": plan.links.text_families},
        "pictures": {"family": plan.links.picture_families},
    }
    for name, columns in tables.items():
        pq.write_table(pa.table(columns), SPLIT / f"{name}.parquet", ROWS_A_BATCH)
    write_json(SPLIT / "about.json", about | {"events": plan.events.names, "derived_events": plan.events.derived})


def _ignored(corpus: Corpus, copies: Copies, links: Links) -> Ignored:
    stock = np.unique(corpus.text_of[(links.text_families == NONE) & (corpus.text_of != NONE)])
    return Ignored(
        placeholders=corpus.images["key"].filter(links.picture_families == NONE).to_pylist(),
        stock_phrases=corpus.texts["key"].take(stock[~copies.short_texts[stock]]).to_pylist(),
    )


def _image_keys_without(unwanted: np.ndarray, corpus: Corpus) -> pa.Array | pa.ChunkedArray:
    if not unwanted.any():
        return corpus.posts["image_keys"]
    kept = ~unwanted[corpus.image_rows]
    offsets = np.searchsorted(corpus.image_owners[kept], np.arange(len(corpus.posts) + 1))
    return pa.ListArray.from_arrays(offsets, corpus.images["key"].take(corpus.image_rows[kept]).combine_chunks())


def _write_counts(corpus: Corpus, plan: Plan, protocol: str) -> None:
    unused = plan.subsets[0] == UNUSED
    reasons = pa.array([LEFT_OUT.get(protocol, f"not in the {protocol} split"), COPIES_A_TEST_POST])
    earlier = mapped_table(PREPARED / "dropped.parquet")
    left_out = [corpus.posts["id"].filter(unused), reasons.take(plan.added[unused].astype(np.int8))]
    dropped = pa.concat_tables([earlier, pa.table(left_out, earlier.schema.names)])
    write_csv(REPORTS / "dropped.csv", ("id", "reason"), rows_of(dropped))

    dataset = {
        "read": len(corpus.posts) + len(earlier),
        "kept": _count(plan.subsets.max(0)),  # Over folds, every post is a test post once.
        "dropped": Counter(reason for _, reason in rows_of(dropped)),
    }
    folds = {"folds": [_count(fold) for fold in plan.subsets]} if len(plan.subsets) > 1 else {}
    write_json(REPORTS / "dataset.json", dataset | folds)


def _count(subsets: np.ndarray) -> dict[str, int]:
    return {name: int((subsets == subset).sum()) for name, subset in SUBSETS.items()}


def _headline(plan: Plan, protocol: str) -> str:
    kept, folds = _count(plan.subsets.max(0)), len(plan.subsets)
    counts = ", ".join(f"{count:,} {name}" for name, count in kept.items())
    if folds > 1:
        counts = f"{kept['test']:,} posts in {folds} folds"
    left_out = (plan.subsets[0] == UNUSED).sum()
    return f"{protocol}: {counts}; {counted(plan.groups.max() + 1, 'group')}; {counted(left_out, 'post')} left out"


def _notes(plan: Plan) -> Iterator[str]:
    if plan.events.blank and not plan.events.derived:
        yield f"Posts with a blank event, which were given that of their group or a cluster: {plan.events.blank:,}."
    if placeholders := (plan.links.picture_families == NONE).sum():
        yield f"The report shows {counted(placeholders, 'placeholder picture')}, which no head reads."
    if plan.added.any():
        yield f"The split was made without the {counted(plan.added.sum(), 'post')} marked for training."
    if copying := (plan.subsets[0][plan.added] == UNUSED).sum():
        yield f"Of those, {copying:,} copied a test post and stayed out: see {REPORTS}/dropped.csv"


def _caveats(plan: Plan, params: SplitParams) -> Iterator[str]:
    dealt = plan.subsets[:, ~plan.added]
    sizes = {"validation": (dealt == VALIDATION).sum(1).min(), "test": _count(dealt.max(0))["test"]}
    for name, size in sizes.items():
        share, wanted = size / (dealt[0] != UNUSED).sum(), getattr(params, name)
        if size < FEW_POSTS[name]:
            yield f"The {name} split has only {counted(size, 'post')}, so what is measured on it is very uncertain."
        elif len(dealt) == 1 and params.protocol not in PUBLISHED and not is_near(share, wanted):
            yield f"The {name} split has {share:.0%} of the posts, not {wanted:.0%}, to keep related posts together."
