"""What a post is matched by."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from newsfuse.corpus.cleaning import CleanPost
from newsfuse.corpus.text import clean_text
from newsfuse.files import content_key

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Content:
    text: str  # Cleaned and never translated, so that it is the same under every model.
    pictures: dict[str, str]  # Paths by content key.

    @staticmethod
    def of(post: CleanPost) -> Content:
        text = "" if post.too_long else clean_text(post.source.text)
        return Content(text, {picture.key: path for path, picture in post.pictures.items()})

    @property
    def text_key(self) -> str:
        return content_key(self.text.encode()) if self.text else ""

    @property
    def post_key(self) -> str:
        return content_key(" ".join([self.text_key, *sorted(self.pictures)]).encode())

    @property
    def parts(self) -> set[tuple[str, str]]:
        """The kind and key of the text, and of each picture."""
        pictures = {("picture", key) for key in self.pictures}
        return pictures | {("text", self.text_key)} if self.text else pictures


def texts_of(contents: Iterable[Content]) -> dict[str, str]:
    return {content.text_key: content.text for content in contents if content.text}


def pictures_of(contents: Iterable[Content]) -> dict[str, str]:
    return {key: path for content in contents for key, path in content.pictures.items()}


def storable(text: str) -> str:
    """Without the lone surrogates that a command line or JSON can hold, and UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text)
