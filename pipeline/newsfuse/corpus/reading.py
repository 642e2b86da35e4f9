"""Posts from the user's own files. `use`, `known add`, `evaluate`, `predict` and the service all read through here.

The steps, by module: tables.formats opens the files, assigning gives the columns their roles, locating finds the
pictures, loading reads every row once, labelling and repeats judge the rows together, and posts hands them out.
"""

import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from newsfuse.corpus.assigning import keep_columns, read_names, with_roles
from newsfuse.corpus.folder import NOT_FOUND, ImageFolder
from newsfuse.corpus.labelling import LabelBook
from newsfuse.corpus.loading import Loader
from newsfuse.corpus.locating import folder_beside, link_pictures
from newsfuse.corpus.post_table import PostTable
from newsfuse.corpus.posts import Posts
from newsfuse.corpus.references import EmbeddedPictures
from newsfuse.corpus.repeats import Repeats, find_repeats
from newsfuse.corpus.summary import picture_notes, repeat_notes
from newsfuse.errors import UserError, some
from newsfuse.tables.dates import date_order
from newsfuse.tables.formats import open_tables
from newsfuse.tables.names import SPLIT_WORDS
from newsfuse.tables.params import JOIN, ROLES, Role, TableParams
from newsfuse.tables.roles import lacks_column, names_in
from newsfuse.tables.sources import files_of
from newsfuse.wording import counted

FEW_MISSING = 5  # In posts to score, fewer are listed row by row, even if they are most of the pictures.


def read_posts(
    sources: Sequence[str | Path],
    images: Path | None = None,
    options: TableParams | None = None,
    *,
    roles: Collection[Role] = ROLES,
    keep: Sequence[str] = (),
    keep_if_present: Sequence[str] = (),
    as_trained: Mapping[Role, str] | None = None,
    uploaded_to: Path | None = None,
    look_beside: bool = True,
) -> Posts:
    """Read and check files, folders and patterns. Without "label" among the roles, each row gives one post.

    `keep` names columns for `Post.extra`. `as_trained` are columns to prefer where a table has them.
    `uploaded_to` is a folder of uploads: the only place where pictures are sought or written.
    `look_beside` finds pictures beside their table when there is no `images`.
    """
    options, as_trained = options or TableParams(), as_trained or {}
    files = [Path(source) for source in sources] if uploaded_to else distinct_files(sources)
    images = uploaded_to or (images.expanduser() if images else None)
    if images and not images.is_dir():
        raise UserError(f"--images {images} is not a folder")
    embedded = EmbeddedPictures(uploaded_to)
    with tempfile.TemporaryDirectory() as scratch:
        tables = open_post_tables(files, Path(scratch), options, roles, as_trained)
        keep_columns(tables, keep, keep_if_present)
        if not images and look_beside:
            images = folder_beside(tables, embedded)
        book = LabelBook(options, settled=False) if "label" in roles else None
        posts = load_posts(tables, files, images if "image" in roles else None, options, embedded, book)
    for _ in posts.batches(posts.counts):  # This parses every time and finds every picture.
        pass
    if not uploaded_to:
        check_pictures_found(posts, fewest=1 if book else FEW_MISSING)
    posts.notes += repeat_notes(posts.repeats) + picture_notes(posts.counts, posts.loader.claims)
    return posts


def distinct_files(sources: Sequence[str | Path]) -> list[Path]:
    by_place: dict[Path, Path] = {}
    for source in sources:
        for path in files_of(source):
            by_place.setdefault(path.absolute(), path)
    return list(by_place.values())


def open_post_tables(
    files: list[Path], scratch: Path, options: TableParams, roles: Collection[Role], as_trained: Mapping[Role, str]
) -> list[PostTable]:
    named = [name for choice in (*options.columns.values(), *as_trained.values()) for name in names_in(choice) if name]
    tables = [
        with_roles(table, options, roles, as_trained) for table in open_tables(files, scratch, options.encoding, named)
    ]
    read_names(tables, options, roles)
    return tables


def load_posts(
    tables: list[PostTable],
    files: list[Path],
    images: Path | None,
    options: TableParams,
    embedded: EmbeddedPictures,
    book: LabelBook | None,
) -> Posts:
    tables = sorted(tables, key=_split_rank)
    link_pictures(tables, ImageFolder(images) if images else None, embedded)
    for table in tables:
        if not ({"text", "image"} & set(table.columns) or images) and "text" not in table.chosen:
            raise lacks_column(table.table, "text", ", or --images")
    rounded = [table for table in tables if table.ids_look_rounded()]
    loader = Loader(tables, embedded, book)

    understood = options.model_copy(update={"columns": options.columns | _shared_columns(tables)})
    labels = repeats = None
    if book:
        found, classes = book.interpret()
        understood = understood.model_copy(update={"fake": found.fake, "real": found.real, "ignore": found.ignore})
        labels = classes[loader.keys["label_code"]]
        repeats = find_repeats(loader.keys, labels)
        _refuse_repeated_ids(loader, repeats, rounded)
    order = options.dates or date_order(time for cells in loader for time in cells.times if time)
    kept_columns = list(dict.fromkeys(name for table in tables for name in table.extras))
    posts = Posts(loader, files, images, understood, labels, repeats, order, kept_columns)
    posts.notes += [note for table in tables for note in table.table.notes]
    posts.notes += [
        f"{table.table.name}: a spreadsheet seems to have rounded the ids to 15 digits. Export them as text"
        for table in rounded
    ]
    return posts


def check_pictures_found(posts: Posts, fewest: int = 1) -> None:
    """Stop if the image folder is evidently the wrong one."""
    counts, first = posts.counts, posts.tables[0]
    if not posts.images:
        return
    if counts.pictures_missing > counts.pictures_found and counts.pictures_missing >= fewest:
        named = counts.pictures_missing + counts.pictures_found
        tried = [
            f"{posts.images}/{link.reference}" + ("" if link.note == NOT_FOUND else f" ({link.note})")
            for link in counts.missing_examples
        ]
        by_id = ", or give --column image= if ids name the files" if first.has_ids and not first.linker.by_id else ""
        raise UserError(
            f"{counts.pictures_missing:,} of {counted(named, 'image was', 'images were')} not found. "
            f"Check --images{by_id}. "
            "Tried these, also in subfolders, in any letter case and with other extensions:\n  " + "\n  ".join(tried)
        )
    if not any("image" in table.columns or counts.pictures_found for table in posts.tables):
        if not first.has_ids:
            raise lacks_column(first.table, "image", ", or leave out --images")
        if counts.rows >= fewest:
            raise lacks_column(first.table, "image", f". No file in {posts.images} is named by a post's id")


def _split_rank(table: PostTable) -> int:
    """Train, validation and test in that order, and then the other files as they were given."""
    split = table.named_split
    return list(SPLIT_WORDS).index(split) if split else len(SPLIT_WORDS)


def _shared_columns(tables: list[PostTable]) -> dict[Role, str]:
    first, *others = [table for table in tables if not table.table.own_roles] or tables
    shared = [
        role for role, names in first.columns.items() if all(other.columns.get(role) == names for other in others)
    ]
    return {role: JOIN.join(first.columns[role]) for role in shared}


def _refuse_repeated_ids(loader: Loader, repeats: Repeats, rounded: list[PostTable]) -> None:
    if ids := loader.ids_at(repeats.contradicting):
        raise UserError(
            f"ids are repeated: {some(ids)}, each with one content but two labels in one file. "
            "Keep one row of each, or put the corrections in a later file"
        )
    if not rounded and (ids := loader.ids_at(repeats.clashing)):  # Rounding makes different ids equal.
        raise UserError(f"ids are repeated: {some(ids)}. Make them unique, or give --column id= to number the rows")
