"""Building small inputs, and reading them as `use table` and `prepare` do."""

import datetime
import io
import json
import tarfile
import zipfile
from pathlib import Path

import openpyxl
from helpers import photo

from newsfuse.cli.reading import table_options
from newsfuse.corpus import table
from newsfuse.corpus.params import DataParams, SourcePaths
from newsfuse.corpus.reading import read_posts

TWO = "id,text,label\n1,one,fake\n2,two,real\n"
POSTS = [{"id": "1", "text": "one", "label": "fake"}, {"id": "2", "text": "two", "label": "real"}]
EXPECTED = [("1", "one", 1), ("2", "two", 0)]
JANUARY_31 = datetime.datetime(2024, 1, 31, 18, 5, tzinfo=datetime.UTC).timestamp()


def save(name, content=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def workbook(name, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(name)
    return name


def read(*sources, images=None, column=(), fake=None, real=None, dates=None, **others):
    options = table_options(list(column), None, fake, real, dates)
    posts = read_posts(sources, images and Path(images), options, **others)
    if not others:  # What `use` understood must read the same way in `prepare`.
        first = posts.files[0]
        paths = SourcePaths(train=first, validation=first, test=first, images=posts.images or first)
        recorded = posts.options.model_copy(update={"files": list(sources)})
        again = table.read(DataParams(corpus="table", sources=paths, table=recorded))
        assert list(map(facts, again)) == list(map(facts, posts))
    return posts


def facts(post):
    return post.id, post.text, [Path(path).name for path in post.images], post.label, post.time, post.split


def each(posts, *fields):
    rows = [tuple(getattr(post, field) for field in fields) for post in posts]
    return [row[0] for row in rows] if len(fields) == 1 else rows


def basics(posts):
    return each(posts, "id", "text", "label")


def pictures(posts):
    return [[Path(path).resolve().relative_to(Path.cwd()).as_posix() for path in post.images] for post in posts]


def noted(posts, words):
    return any(words in note for note in posts.notes)


def picture_bytes(seed):
    photo(seed).save(stream := io.BytesIO(), "JPEG")
    return stream.getvalue()


def packed(suffix, members):
    stream = io.BytesIO()
    if suffix == ".zip":
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(fileobj=stream, mode="w:gz") as archive:
            for name, content in members.items():
                (entry := tarfile.TarInfo(name)).size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()
