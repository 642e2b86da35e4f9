"""From posts as read to posts as encoders see them. Training and prediction both come through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from newsfuse.corpus.params import TranslateParams
from newsfuse.corpus.pictures import Inspector, Picture
from newsfuse.corpus.placeholders import Looks
from newsfuse.corpus.post import Post
from newsfuse.corpus.text import MAX_CHARACTERS, clean_text
from newsfuse.files import content_key
from newsfuse.images import BadImage

MAX_IMAGES = 32
TOO_LONG = f"text longer than {MAX_CHARACTERS:,} characters"
PLACEHOLDER = "a placeholder for a removed image"


@dataclass(slots=True)
class CleanPost:
    source: Post
    text: str
    pictures: dict[str, Picture]  # By path, in the post's order.
    problems: list[tuple[str, str]]
    text_key: str = field(init=False)
    image_keys: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.text_key = content_key(self.text.encode()) if self.text else ""
        self.image_keys = [picture.key for picture in self.pictures.values()]

    @property
    def too_long(self) -> bool:
        return len(self.source.text) > MAX_CHARACTERS


class Cleaner:
    """`placeholders` are the keys of those that only their use in a corpus gave away."""

    def __init__(
        self,
        min_image_side: int,
        translate: TranslateParams,
        drop_placeholders: bool = True,
        placeholders: Iterable[str] = (),
    ) -> None:
        self.min_image_side = min_image_side
        self._drop_placeholders = drop_placeholders
        self._placeholders = frozenset(placeholders)
        self._inspector = Inspector()
        self._translator = None
        if translate.model:
            from newsfuse.corpus.translate import Translator

            self._translator = Translator(translate)

    def __call__(self, posts: Sequence[Post]) -> list[CleanPost]:
        texts = [clean_text(post.text) if len(post.text) <= MAX_CHARACTERS else "" for post in posts]
        if self._translator:
            texts = self._translator(texts)
        inspected = self._inspector.inspect(path for post in posts for path in post.images[:MAX_IMAGES])
        judged = {path: self._judge(picture) for path, picture in inspected.items()}
        return [_attach(post, text, judged) for post, text in zip(posts, texts, strict=True)]

    def _judge(self, picture: Picture | BadImage) -> Picture | str:
        """The picture, or why posts go on without it."""
        if isinstance(picture, BadImage):
            return str(picture)
        if min(picture.width, picture.height) < self.min_image_side:
            return f"smaller than {self.min_image_side} pixels"
        if self._drop_placeholders and (picture.looks == Looks.PLACEHOLDER or picture.key in self._placeholders):
            return PLACEHOLDER
        return picture


def _attach(post: Post, text: str, judged: dict[str, Picture | str]) -> CleanPost:
    pictures: dict[str, Picture] = {}
    problems = list(post.problems)
    for number, path in enumerate(post.images):
        picture = judged[path] if number < MAX_IMAGES else f"more than {MAX_IMAGES} images"
        if isinstance(picture, str):
            problems.append((path, picture))
        elif picture not in pictures.values():
            pictures[path] = picture
    return CleanPost(post, text, pictures, problems)
