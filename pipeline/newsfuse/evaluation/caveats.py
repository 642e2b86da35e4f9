"""What makes scores mean less than they seem to."""

from collections.abc import Mapping

import numpy as np

from newsfuse.evaluation.truth import Truth
from newsfuse.wording import counted

FEW_GROUPS = 5
RARE_MODALITY = 0.1  # Share of the posts, below which results say little about it.
CONSTANT_WITHIN = 1e-4  # Probabilities this close print as one.
LEAKY = "Leaky: a random split puts copies of test posts in training, so these scores measure memory."
SYNTHETIC = "The demo corpus is synthetic. Its scores say nothing about real news."


def class_caveats(truth: Truth) -> list[str]:
    counts = {"fake": truth.group_counts.fake, "real": truth.group_counts.real}
    rarer, commoner = sorted(counts, key=counts.__getitem__)
    if not truth.has_both_classes:
        return [
            f"Every test post is {commoner}, so these scores cannot show that a head tells fake from real: "
            f"always answering “{commoner}” would be perfect."
        ]
    if not truth.ranked_folds:
        return ["Each fold holds only one class, so no head's ranking of fake against real can be measured."]
    if counts[rarer] < FEW_GROUPS:
        return [f"Too few test posts are {rarer} to rely on these scores: {counts[rarer]}, counting copies once."]
    return []


def constant_caveats(truth: Truth, scores: Mapping[str, np.ndarray]) -> list[str]:
    """`scores` are each head's [seeds, posts]. Each fold has its own model, and so its own constant."""
    if not truth.ranked_folds:
        return []
    caveats = []
    for head, by_seed in scores.items():
        spreads = np.max([np.ptp(by_seed[:, rows], axis=1) for rows in truth.ranked_folds], 0)
        constant = (spreads < CONSTANT_WITHIN).sum()
        if constant:
            seeds = "" if constant == len(by_seed) else f" under {constant} of {len(by_seed)} seeds"
            caveats.append(f"{head} gives every post the same score{seeds}, so it does not tell fake from real.")
    return caveats


def modality_caveats(has_text: np.ndarray, has_image: np.ndarray) -> list[str]:
    caveats = []
    if has_image.mean() < RARE_MODALITY:
        caveats.append(f"These are text results: {has_image.mean():.0%} of the posts have an image.")
    if has_text.mean() < RARE_MODALITY:
        caveats.append(f"These are image results: {has_text.mean():.0%} of the posts have text.")
    return caveats


def repeat_caveats(repeats: np.ndarray) -> list[str]:
    if not repeats.any():
        return []
    verb = "repeats" if repeats.sum() == 1 else "repeat"
    return [
        f"{repeats.sum():,} of {counted(len(repeats), 'post')} {verb} the training set. Scores over all posts mix "
        "recall of old posts with detection of new ones."
    ]
