"""Making DVC watch the corpus, and keeping git from ever seeing it."""

import json
from pathlib import Path

from newsfuse.corpus.params import DataParams
from newsfuse.errors import UserError
from newsfuse.files import CODE, PIPELINE, RAW, write_text
from newsfuse.plugins import OWN
from newsfuse.study.tools import git

LAST_SOURCE = "- ${data.sources.images}"
CACHE_WITHOUT_HARD_LINKS = "reflink,copy"
MARK = "  # Listed by `newsfuse use`."


def watch_corpus(data: DataParams) -> list[str]:
    """Return notes for the user."""
    paths = data.watched_paths()
    named_in_pipeline = (data.sources.train, data.sources.validation, data.sources.test, data.sources.images)
    if PIPELINE.exists():
        _list_as_deps([path for path in paths if path not in named_in_pipeline])
    private = [path for path in _outermost(paths) if _is_users_data_in_study(path)]
    return _put_under_dvc(private) if private and Path(".git").exists() else []


def without_corpus(pipeline: str) -> str:
    return "".join(line for line in pipeline.splitlines(keepends=True) if MARK not in line)


def _list_as_deps(paths: list[Path]) -> None:
    """DVC cannot expand a list of params into deps, so further files are written into dvc.yaml."""
    old = PIPELINE.read_text("utf-8")
    lines = without_corpus(old).splitlines(keepends=True)
    if paths:
        at = next((at for at, line in enumerate(lines) if line.strip() == LAST_SOURCE), None)
        if at is None:
            raise UserError(f"`prepare` in {PIPELINE} lacks the line `{LAST_SOURCE}`. Put it back")
        indent = lines[at].partition("-")[0]
        names = [json.dumps(path.as_posix().replace("${", r"\${"), ensure_ascii=False) for path in paths]
        lines[at + 1 : at + 1] = [f"{indent}- {name}{MARK}\n" for name in names]
    if "".join(lines) != old:
        write_text(PIPELINE, "".join(lines))


def _outermost(paths: list[Path]) -> list[Path]:
    return [path for path in paths if not set(path.parents) & set(paths)]


def _is_users_data_in_study(path: Path) -> bool:
    is_inside = path.exists() and path.resolve().is_relative_to(Path.cwd().resolve())
    return is_inside and not any(path.is_relative_to(folder) for folder in (CODE, OWN))


def _put_under_dvc(paths: list[Path]) -> list[str]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    notes = []
    if not all(path.is_relative_to(RAW) for path in paths):
        with Repo() as repo, repo.config.edit() as config:
            # A hard link into DVC's cache is read-only, and writing through it would damage the cache.
            if config["cache"].get("type") != CACHE_WITHOUT_HARD_LINKS:
                config["cache"]["type"] = CACHE_WITHOUT_HARD_LINKS
                notes.append("So that you can edit your files, DVC now copies into its cache, which takes more disk.")
    try:
        for path in paths:
            with Repo() as repo:
                outputs = {Path(out.fs_path): out for out in repo.index.outs}
                if any(path.resolve().is_relative_to(output) for output in outputs):
                    continue
                for output, out in outputs.items():  # A part of it may have been a corpus before.
                    if output.is_relative_to(path.resolve()) and out.stage.is_data_source:
                        repo.remove(out.stage.path)
                notes += _take_out_of_git(path)
                repo.scm_context.quiet = True  # It would ask for the `git add` that follows.
                repo.add(str(path))
            git(Path(), "add", "--", f"{path}.dvc", str(path.parent / ".gitignore"), ".dvc/config")
            notes.append(f"DVC now keeps {path}, and git ignores it. You can go on editing it.")
    except DvcException as error:
        raise UserError(f"cannot put the corpus under DVC: {error}. Move it outside the study") from None
    return notes


def _take_out_of_git(path: Path) -> list[str]:
    git(Path(), "rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", str(path))
    commits = git(Path(), "log", "--all", "--max-count=1", "--format=%h", "--", str(path)).strip()
    return [f"Git's history holds {path} ({commits}). Rewrite it before you share the study."] if commits else []
