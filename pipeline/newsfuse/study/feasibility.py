"""Refusing at once what `dvc repro` would refuse minutes later."""

from collections.abc import Sequence

from newsfuse.corpus.post import Post
from newsfuse.corpus.posts import Posts
from newsfuse.errors import UserError, some
from newsfuse.images import BadImage, decode, read_image_file

PICTURES_TRIED = 20


def check_classes(posts: Posts) -> None:
    counts, options = posts.counts, posts.options
    if not counts.fake or not counts.real:
        found = some([*options.fake, *options.real, *options.ignore], 20) or "none"
        raise UserError(f"training needs both fake and real posts. Label values found: {found}")


def check_pictures_open(posts: Sequence[Post]) -> list[str]:
    """Try a few, and return a note if some fail."""
    paths = list(dict.fromkeys(path for post in posts for path in post.images))
    tried = paths[:: max(1, len(paths) // PICTURES_TRIED)]
    failures = []
    for path in tried:
        try:
            decode(read_image_file(path), at_least=32)
        except BadImage as problem:
            failures.append(f"{path}: {problem}")
    if not failures:
        return []
    if len(failures) == len(tried):
        raise UserError(f"no image can be read, of {len(tried)} tried. {failures[0]}. Save them as JPEG or PNG")
    return [f"{len(failures)} of {len(tried)} images tried cannot be read, such as {failures[0]}"]


def check_files_have_splits(posts: Posts) -> None:
    """Under the `given` protocol, a whole file without a split would be left out."""
    if not posts.counts.splits[None]:
        return
    for table in posts.tables:
        if "split" not in table.columns and not all(table.implied.get("split", [""])):
            raise UserError(
                f"cannot tell which split {table.table.name} is. Name the files or folders for train, validation "
                "and test, or give --column split= to make a new split"
            )
