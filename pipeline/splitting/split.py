"""Write the split: one file for training, which holds no test label, and one for evaluation."""

import itertools
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.corpus.prepared import load_corpus
from pipeline.files import PREPARED, REPORTS, SPLIT, write_json
from pipeline.params import SplitParams
from pipeline.splitting.events import find_events
from pipeline.splitting.groups import find_groups
from pipeline.splitting.protocols import LEFT_OUT, PUBLISHED, Splitter
from pipeline.splitting.roles import ROLE_NAMES, TEST, TRAIN, UNUSED, VALIDATION
from pipeline.tables.writing import write_csv


def split(params: SplitParams) -> str:
    """Write data/split and the count of every post read, and return a summary."""
    corpus = load_corpus()
    own = PUBLISHED.get(params.protocol, {})
    published = np.array([own.get(name, UNUSED) for name in corpus.posts["split"].to_pylist()])
    grouping = find_groups(corpus, np.where(published == TEST, -1, corpus.labels))
    events, event_names, derived = find_events(corpus, grouping.groups, params.clusters)
    roles = Splitter(params, corpus.labels, grouping.groups, events, corpus.times, published).roles()

    SPLIT.mkdir(parents=True, exist_ok=True)
    shared = {"event": events, "group": grouping.groups} | {f"fold_{k}": fold for k, fold in enumerate(roles)}
    visible = np.isin(roles, (TRAIN, VALIDATION)).any(0)
    training = {name: corpus.posts[name] for name in ("id", "text_key", "image_keys")}
    pq.write_table(
        pa.table(training | {"label": np.where(visible, corpus.labels, -1)} | shared), SPLIT / "training.parquet"
    )
    pq.write_table(pa.table(shared), SPLIT / "assignment.parquet")
    filler = {"filler_texts": grouping.filler_texts.tolist(), "filler_images": grouping.filler_images.tolist()}
    write_json(SPLIT / "about.json", {"events": event_names, "derived_events": derived} | filler)

    earlier = pq.ParquetFile(PREPARED / "dropped.parquet").read().to_pydict()
    unused = corpus.posts["id"].filter(roles[0] == UNUSED).to_pylist()
    reason = LEFT_OUT.get(params.protocol, f"not in the {params.protocol} split")
    dropped = [*zip(earlier["id"], earlier["reason"], strict=True), *zip(unused, itertools.repeat(reason))]
    write_csv(REPORTS / "dropped.csv", ("id", "reason"), dropped)

    # Over folds, every post is a test post once.
    kept = _count(roles.max(0))
    dataset = {"read": len(corpus.posts) + len(earlier["id"]), "kept": kept, "dropped": Counter(r for _, r in dropped)}
    folds = {"folds": [_count(fold) for fold in roles]} if len(roles) > 1 else {}
    write_json(REPORTS / "dataset.json", dataset | folds)
    counts = (
        f"{kept['test']:,} posts in {len(roles)} folds" if folds else ", ".join(f"{n:,} {r}" for r, n in kept.items())
    )
    return f"{params.protocol}: {counts}; {grouping.groups.max() + 1:,} groups; {len(unused):,} posts left out"


def _count(roles: np.ndarray) -> dict[str, int]:
    return {name: int((roles == role).sum()) for name, role in ROLE_NAMES.items()}
