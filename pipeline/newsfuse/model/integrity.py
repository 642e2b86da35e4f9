"""A model folder's digests, which tell a damaged file from a sound one."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

from newsfuse.errors import UserError
from newsfuse.files import MODELS, PARAMS, content_key, write_json

DIGESTS = "digests.json"


class DamagedModel(UserError):
    def __init__(self, path: Path, cause: str, folder: Path) -> None:
        self.folder = folder
        super().__init__(f"{path} {cause}. {_remedy(folder)}")


def seal_model(folder: Path) -> None:
    """Record the SHA-256 of every file that is in the folder now."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and path != folder / DIGESTS]
    digests = {path.relative_to(folder).as_posix(): _sha256(path) for path in paths}
    write_json(folder / DIGESTS, {"files": digests, "digest": _list_digest(digests)})


def check_digests(folder: Path, only: Collection[str] | None = None) -> None:
    """Refuse a sealed file that has changed. Files added since, such as a file manager's, are no concern."""
    for name, digest in _read_digests(folder).items():
        if only is not None and name not in only:
            continue
        path = folder / name
        if not path.is_file():
            raise DamagedModel(path, "is missing", folder)
        if _sha256(path) != digest:
            raise DamagedModel(path, "is damaged: it has changed since training", folder)


def verify(folder: Path) -> None:
    """Raise DamagedModel, naming the file, unless the folder is as training left it. Format 1 has no digests."""
    from newsfuse.model.card import read_card  # The card says whether there must be digests.

    read_card(folder)


def _read_digests(folder: Path) -> dict[str, str]:
    path = folder / DIGESTS
    if not path.is_file():
        raise DamagedModel(path, "is missing", folder)
    try:
        sealed = json.loads(path.read_bytes())
        # The list has a digest of its own, so that its damage is not blamed on another file.
        if sealed["digest"] == _list_digest(sealed["files"]):
            return dict(sealed["files"])
    except ValueError, KeyError, TypeError:
        pass
    raise DamagedModel(path, "is damaged", folder)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _list_digest(digests: dict[str, str]) -> str:
    return content_key(json.dumps(digests, sort_keys=True).encode())


def _remedy(folder: Path) -> str:
    parent = folder.resolve().parent
    study = parent.parent
    if parent.name != MODELS.name or not (study / PARAMS).is_file():
        return "Copy the folder again from the study that trained it"
    return "Run `newsfuse repair`" if study == Path.cwd().resolve() else f"Run `newsfuse repair` in {study}"
