"""`newsfuse use`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from newsfuse.cli.reading import Columns, Dates, Encoding, Fake, Images, Real, table_options
from newsfuse.errors import UserError

app = typer.Typer(help="Point params.yaml at a corpus. Your edits and comments are kept.", no_args_is_help=True)

Heads = Annotated[str | None, typer.Option(metavar="NAMES", help="Head names between commas, or `all`.")]
Vgg = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Give the baselines VGG-19: torchvision/vgg19, or a weights file.")
]


def _folder_sources(path: Path) -> dict[str, Any]:
    from newsfuse.study.use import source_path

    return {"data.sources.*": source_path(path)}


@app.command()
def demo(heads: Heads = None, vgg: Vgg = None) -> None:
    """A small synthetic corpus that only fusion can solve."""
    from newsfuse.study.use import use

    print(use("demo", {}, heads, vgg))


@app.command()
def twitter(
    path: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A copy of the corpus. Without it, it is downloaded.")
    ] = None,
    heads: Heads = None,
    vgg: Vgg = None,
) -> None:
    """MediaEval's Twitter corpus."""
    from newsfuse.corpus.download import download_twitter
    from newsfuse.corpus.twitter import post_files
    from newsfuse.files import RAW
    from newsfuse.study.tools import run_module
    from newsfuse.study.use import path_in_use, use

    if not (path := path or path_in_use("twitter")):
        download_twitter(path := RAW / "twitter")
        run_module("dvc", "add", "--quiet", str(path))
    changes = _folder_sources(path)
    if "test2015" in post_files(path.expanduser()).values():
        changes["split.protocol"] = "mediaeval2015"
    print(use("twitter", changes, heads, vgg))


@app.command()
def weibo(
    path: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder with tweets/, images and id files.")
    ] = None,
    heads: Heads = None,
    vgg: Vgg = None,
) -> None:
    """Weibo-17, with EANN's split."""
    from newsfuse.corpus.weibo import ID_FILES, post_files
    from newsfuse.study.use import path_in_use, use

    if not (path := path or path_in_use("weibo")):
        raise UserError("give --path DIR. The README of github.com/yaqingwang/EANN-KDD18 links Weibo's download")
    changes = _folder_sources(path)
    post_files(path.expanduser())
    if not any((path.expanduser() / name).exists() for name in ID_FILES):
        changes["split.protocol"] = "events"
    print(use("weibo", changes, heads, vgg))


@app.command()
def table(
    posts: Annotated[list[str], typer.Option(metavar="PATH", help="A file, a folder or a pattern. Repeatable.")],
    more_posts: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,  # A shell expands --posts *.csv.
    images: Images = None,
    column: Columns = None,
    fake: Fake = None,
    real: Real = None,
    dates: Dates = None,
    encoding: Encoding = None,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="How to split the posts. Default: given, events or groups.")
    ] = None,
    heads: Heads = None,
    vgg: Vgg = None,
) -> None:
    """Your own labelled posts: tables, exports, or folders of files."""
    from newsfuse.files import PARAMS
    from newsfuse.schema import read_yaml
    from newsfuse.study.survey import read_corpus, survey
    from newsfuse.study.use import use

    read_yaml(PARAMS)
    corpus = read_corpus([*posts, *(more_posts or ())], images, table_options(column, encoding, fake, real, dates))
    print(corpus.summary())
    found = survey(corpus)
    for note in found.notes:
        print(f"  {note}")
    outcome = use("table", found.changes, heads, vgg, found.modalities, protocol, found.check_split)
    print(f"Three posts as they were understood:\n{found.examples}\n{outcome}")
