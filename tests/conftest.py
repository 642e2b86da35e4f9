import contextlib
import os
import shutil
from unittest.mock import patch

os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1", TRANSFORMERS_VERBOSITY="error")
os.environ.setdefault("NEWSFUSE_DEVICE", "cpu")
for role in ("AUTHOR", "COMMITTER"):
    os.environ.update({f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"})

import pytest  # noqa: E402
from helpers import make_study, run_stages  # noqa: E402
from hypothesis import settings  # noqa: E402

from benchmarks.tiny import make_tiny_encoders  # noqa: E402

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_caches(tmp_path_factory):
    os.environ["NEWSFUSE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["DVC_SITE_CACHE_DIR"] = str(tmp_path_factory.mktemp("dvc"))


@pytest.fixture(scope="session", autouse=True)
def train_without_forking():
    """A stage forks from a new process. This one may have started autograd's threads, which do not survive a fork."""
    with patch("newsfuse.training.train.workers", lambda: 1):
        yield


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    return make_tiny_encoders(tmp_path_factory.mktemp("encoders"))


@pytest.fixture(scope="session")
def trained_original(tmp_path_factory, encoders):
    folder = tmp_path_factory.mktemp("trained") / "study"
    make_study(folder, encoders, heads="mbpam,mbpam_1,fnr,text_only,image_only,fuse,tfidf", git=False)
    with contextlib.chdir(folder):
        run_stages()
    return folder


@pytest.fixture
def trained(trained_original, tmp_path, monkeypatch):
    """A finished study of a small table, as the working folder. Tests may change it."""
    folder = shutil.copytree(trained_original, tmp_path / "study")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
