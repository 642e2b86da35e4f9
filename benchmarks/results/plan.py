"""Which heads are trained on which splits, the most important first."""

from collections.abc import Iterable
from typing import Any, NamedTuple

CORPORA = ("twitter", "weibo", "pheme", "fakeddit")
OURS = "fuse"
WITHOUT_MATCHES = "fuse_no_matches"
FINETUNED = "finetuned_bert"  # No head: benchmarks/finetune.py trains it.
# Heads beyond the template's: each is one of those, with other params.
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {WITHOUT_MATCHES: (OURS, {"matches": False})}


class Setting(NamedTuple):
    corpus: str
    protocol: str


class Run(NamedTuple):
    setting: Setting
    head: str
    seeds: int

    def __str__(self) -> str:
        return f"{self.head} on {self.setting.corpus}, {self.setting.protocol}"


TWITTER_CV, PHEME_CV = Setting("twitter", "event_cv"), Setting("pheme", "event_cv")
FAKEDDIT, WEIBO = Setting("fakeddit", "groups"), Setting("weibo", "given")
PHEME_GROUPS = Setting("pheme", "groups")
TWITTER_2016 = Setting("twitter", "mediaeval2016")
MAIN = (TWITTER_CV, PHEME_CV, FAKEDDIT, WEIBO, TWITTER_2016)
GROUPS = tuple(Setting(corpus, "groups") for corpus in CORPORA)
REPLAY = (Setting("twitter", "replay"), Setting("pheme", "replay"))
TWITTER_PROTOCOLS = tuple(Setting("twitter", protocol) for protocol in ("random", "groups", "mediaeval2015"))

PROBES = ("siglip_probe", "text_only", "image_only")
RECENT = ("fnd_clip", "coolant", "cafe")
ABLATIONS = ("fnr_ws", "mbpam_m", "mbpam_1", "mbpam_2", "mbpam_3")
OLDER = ("spotfake", "eann", "bdann", "image_vgg", "mvae", "text_gru", "att_rnn", "carmn", "amfb")


def _runs(settings: Iterable[Setting], heads: Iterable[str], seeds: int) -> list[Run]:
    return [Run(setting, head, seeds) for setting in settings for head in heads]


def plan() -> list[Run]:
    """Heads that train by epochs get fewer seeds, and the baselines one where training is slowest."""
    runs = [
        *_runs(MAIN, [OURS, "tfidf"], 5),
        *_runs(GROUPS, [OURS], 5),
        *_runs(REPLAY, [OURS, WITHOUT_MATCHES], 5),
        *_runs([*MAIN, PHEME_GROUPS], PROBES, 3),
        *_runs([FAKEDDIT, PHEME_GROUPS], [FINETUNED], 1),
        *_runs(MAIN, ["mbpam", "fnr"], 3),
        *_runs(TWITTER_PROTOCOLS, [OURS], 5),
        *_runs(TWITTER_PROTOCOLS, ["image_only"], 3),
        *_runs([TWITTER_CV, WEIBO], RECENT, 1),
        *_runs([TWITTER_2016, PHEME_CV, FAKEDDIT], RECENT, 3),
        *_runs([FAKEDDIT, TWITTER_2016], ABLATIONS, 3),
        *_runs([TWITTER_CV, WEIBO], OLDER, 1),
        *_runs([TWITTER_2016, PHEME_CV, FAKEDDIT], OLDER, 3),
    ]
    return list(dict.fromkeys(runs))
