"""A folder of known posts."""

from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

from newsfuse.corpus.cleaning import TOO_LONG, Cleaner, CleanPost
from newsfuse.corpus.params import TranslateParams
from newsfuse.corpus.post import Post
from newsfuse.corpus.text import clean_text
from newsfuse.errors import UserError, some
from newsfuse.files import write_text
from newsfuse.known import recording, rows
from newsfuse.known.content import Content, pictures_of, storable, texts_of
from newsfuse.known.database import Database
from newsfuse.known.index import ContentIndex
from newsfuse.known.lookup import find_matches
from newsfuse.known.pictures import PictureFolder
from newsfuse.known.recording import IdTaken
from newsfuse.known.records import Added, Change, Decision, Found, KnownPost, Label
from newsfuse.known.verdict import KnownMatch

IGNORED = "/.gitignore\n/posts.sqlite*\n/pictures/\n/index-*/\n/queues/\n"
POSTS_A_STEP = 2000


def cleaner() -> Cleaner:
    """For posts that no model reads."""
    return Cleaner(0, TranslateParams())


class KnownPosts:
    """Labelled posts that new ones are matched against. Threads and processes may share the folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        self.pictures = PictureFolder(self.folder / "pictures")
        self._posts = Database(self.folder / "posts.sqlite", rows.SCHEMA, rows.FORMAT)
        self._index = ContentIndex(self.folder)

    def __len__(self) -> int:
        with self._posts.reading() as database:
            return rows.count(database)

    def create(self) -> None:
        """Make the folder, which git then ignores wherever it is. Adding a post does this too."""
        ignore_file = self.folder / ".gitignore"
        rules = ignore_file.read_text("utf-8") if ignore_file.exists() else ""
        if IGNORED not in rules:
            write_text(ignore_file, f"{rules}\n{IGNORED}".lstrip())
        with self._posts.writing():
            pass

    def get(self, id: str) -> KnownPost | None:
        with self._posts.reading() as database:
            return rows.get(database, storable(id))

    def search(self, words: str = "", label: Label | None = None, offset: int = 0, limit: int | None = None) -> Found:
        """The posts whose id, text or note hold every word."""
        with self._posts.reading() as database:
            return rows.search(database, storable(words), label, offset, limit)

    def add(
        self,
        text: str = "",
        images: Sequence[str | Path] | str | Path = (),
        *,
        label: Label,
        note: str | None = None,
        id: str = "",
        picture_is_fake: bool | None = None,
        id_taken: IdTaken = "refuse",
    ) -> list[Change]:
        """Add one post, or correct each known post that it is. A picture that cannot be used stops it."""
        paths = tuple(map(str, [images] if isinstance(images, str | Path) else images))
        decision = Decision(Post(id, text, paths), label, note, picture_is_fake)
        if problems := cleaner()([decision.post])[0].problems:
            raise UserError("; ".join(f"image {path}: {why}" for path, why in problems))
        added = self.add_all([decision], id_taken)
        if not added.changes:
            raise UserError(added.left_out[0])
        return added.changes

    def add_all(self, decisions: Iterable[Decision], id_taken: IdTaken = "refuse") -> Added:
        """All or nothing, apart from the posts and pictures that cannot be used, which are listed."""
        added = Added()
        clean = cleaner()
        usable: list[tuple[Decision, Content]] = []
        self.create()
        for step in batched(decisions, POSTS_A_STEP, strict=False):
            contents = []
            for decision, post in zip(step, clean([decision.post for decision in step]), strict=True):
                if content := _usable_content(post, added.left_out):
                    usable.append((decision, content))
                    contents.append(content)
            self._index.add(texts_of(contents), pictures_of(contents))
            self.pictures.keep(pictures_of(contents))
        pictures = pictures_of(content for _, content in usable)
        try:
            with self._posts.writing() as database:
                self.pictures.keep(pictures)  # Another process may have removed one meanwhile.
                for decision, content in usable:
                    added.changes.extend(recording.record(database, decision, content, id_taken))
        finally:
            replaced = [key for change in added.changes if change.before for key in change.before.pictures]
            self._forget_unused(("picture", key) for key in [*pictures, *replaced])
        self._update_index()
        return added

    def correct(self, id: str, label: Label, note: str | None = None, picture_is_fake: bool | None = None) -> Change:
        self.create()
        with self._posts.writing() as database:
            if not (post := rows.get(database, storable(id))):
                raise UserError(f"there is no known post {id!r}")
            return recording.correct(database, post, label, note, picture_is_fake)

    def undo(self, changes: Sequence[Change]) -> None:
        self.create()
        with self._posts.writing() as database:
            parts = [part for change in changes for part in rows.keys_of(database, change.after.id)]
            for change in reversed(changes):
                recording.take_back(database, change)
        self._forget_unused(parts)

    def remove(self, *ids: str) -> None:
        """With their pictures, unless another known post shows those."""
        if absent := [id for id in ids if not self.get(id)]:
            raise UserError(f"there is no known post {some(absent)} in {self.folder}, so nothing was removed")
        with self._posts.writing() as database:
            parts = [part for id in ids for part in rows.keys_of(database, storable(id))]
            for id in ids:
                rows.delete(database, storable(id))
        self._forget_unused(parts)

    def matches(self, posts: Sequence[CleanPost]) -> list[list[KnownMatch]]:
        """The known posts that each post repeats, newest first."""
        if not self._posts.exists():
            return [[] for _ in posts]
        return self.matches_of([Content.of(post) for post in posts])

    def matches_of(self, contents: Sequence[Content], stock_phrases: bool = False) -> list[list[KnownMatch]]:
        """With `stock_phrases`, a post also finds itself when a stock phrase is all that it has."""
        self._update_index()
        return find_matches(self._posts, self._index, contents, stock_phrases)

    def content_of(self, post: KnownPost) -> Content:
        return Content(clean_text(post.text), self.pictures.paths(post.pictures))

    def changed_since(self, stamp: str, limit: int = POSTS_A_STEP) -> tuple[list[str], str]:
        """The ids of the next posts that were added, corrected or removed, and the stamp to go on from."""
        with self._posts.reading() as database:
            return rows.changed_since(database, stamp, limit)

    def last_stamp(self) -> str:
        with self._posts.reading() as database:
            return rows.last_stamp(database)

    def _update_index(self) -> None:
        """Index what it lacks: everything, if it was deleted or the matcher has a new version."""
        indexed = stamp = self._index.stamp
        while True:
            texts: dict[str, str] = {}
            owners: dict[str, str] = {}
            with self._posts.reading() as database:
                ids, stamp = rows.changed_since(database, stamp, POSTS_A_STEP)
                for post in filter(None, (rows.get(database, id) for id in ids)):
                    texts |= {key: post.text for kind, key in rows.keys_of(database, post.id) if kind == "text"}
                    owners |= dict.fromkeys(post.pictures, post.id)
            if not ids:
                break
            pictures = self.pictures.paths(self._index.lacking("picture", owners))
            if lost := [owners[key] for key, path in pictures.items() if not Path(path).is_file()]:
                raise UserError(
                    f"{self.pictures.root} lacks the pictures of {some(lost)}. Restore it from a backup, "
                    "or take those posts out with `newsfuse known remove`"
                )
            self._index.add({key: clean_text(texts[key]) for key in self._index.lacking("text", texts)}, pictures)
        if stamp != indexed:
            self._index.stamp = stamp
            self._index.save_snapshot()

    def _forget_unused(self, parts: Iterable[tuple[str, str]]) -> None:
        with self._posts.writing() as database:  # The lock keeps others from using one meanwhile.
            if unused := [(kind, key) for kind, key in set(parts) if not rows.in_use(database, kind, key)]:
                self.pictures.delete(key for kind, key in unused if kind == "picture")
                self._index.remove(unused)


def _usable_content(post: CleanPost, left_out: list[str]) -> Content | None:
    name = f"post {post.source.id}: " if post.source.id else ""
    left_out += [f"{name}image {path}: {why}" for path, why in post.problems]
    content = Content.of(post)
    if post.too_long or not content.parts:
        left_out.append(name + (TOO_LONG if post.too_long else "there is no text or picture to match it by"))
        return None
    return content
