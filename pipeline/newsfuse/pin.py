"""newsfuse.lock: which build of the library a study's results come from. DVC watches it in place of installed code."""

import hashlib
import importlib.metadata
import json
from pathlib import Path
from typing import Any

from newsfuse import __version__
from newsfuse.digests import LIBRARY
from newsfuse.errors import UserError
from newsfuse.files import content_key, write_json

PIN = Path("newsfuse.lock")


def blob_id(text: str) -> str:
    """Git's name for this text, by which an upgrade gets a file back as it was first written."""
    content = text.encode()
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def library_digest() -> str:
    files = (path for path in LIBRARY.rglob("*") if path.suffix in (".py", ".html", ".css", ".js"))
    digests = {path.relative_to(LIBRARY).as_posix(): blob_id(path.read_text("utf-8")) for path in files}
    return content_key(repr(sorted(digests.items())).encode())


def write_pin(study: Path, written_files: dict[str, str]) -> None:
    """`written_files` has the text of each file that newsfuse put in the study, to tell later edits by."""
    blobs = {name: blob_id(text) for name, text in written_files.items()}
    pin = {"version": __version__, "code": library_digest(), "install": _git_requirement(), "files": blobs}
    write_json(study / PIN, pin)


def read_pin(study: Path = Path()) -> dict[str, Any]:
    try:
        pin = json.loads((study / PIN).read_bytes())
        return {key: pin[key] for key in ("version", "code", "install", "files")}
    except ValueError, KeyError, TypeError:
        raise UserError(f"{study / PIN} is damaged. Restore it with `git checkout HEAD -- {PIN}`") from None


def is_library_checkout() -> bool:
    return LIBRARY.parent == Path("pipeline").resolve()


def check_pin() -> None:
    if is_library_checkout():  # There DVC watches the code itself.
        return
    if not PIN.is_file():
        raise UserError(f"this study has no {PIN}. Run `newsfuse upgrade`")
    pin = read_pin()
    if pin["code"] != library_digest():
        pinned = f" (pip install '{pin['install']}')" if pin["install"] else ""
        raise UserError(
            f"{PIN} pins newsfuse {pin['version']} ({pin['code'][:8]}), but {__version__} ({library_digest()[:8]}) is "
            f"installed. Run `newsfuse upgrade` to move the study to it, or install the pinned build{pinned}"
        )


def _git_requirement() -> str | None:
    """How to install this very build again, if it came from git."""
    try:
        origin = json.loads(importlib.metadata.distribution("newsfuse").read_text("direct_url.json") or "{}")
    except importlib.metadata.PackageNotFoundError:
        return None
    return f"newsfuse @ git+{origin['url']}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else None
