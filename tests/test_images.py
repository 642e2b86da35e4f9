from unittest.mock import Mock

import numpy as np
import pytest
from helpers import photo, saved
from PIL import Image

from newsfuse.corpus.cleaning import Cleaner
from newsfuse.corpus.folder import ImageFolder
from newsfuse.corpus.params import TranslateParams
from newsfuse.corpus.post import Post
from newsfuse.corpus.references import image_references
from newsfuse.images import BadImage, decode

PICTURE = photo(0)
GREY = PICTURE.convert("L")


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112], tags[0x010F] = orientation, "a maker's name"
    return tags.tobytes()


def with_clear_left_half():
    clear, white = PICTURE.convert("RGBA"), PICTURE.copy()
    clear.paste((0, 0, 0, 0), (0, 0, 48, 72))
    white.paste("white", (0, 0, 48, 72))
    return clear, white


SIDEWAYS = PICTURE.transpose(Image.Transpose.ROTATE_90)
FORMS = {
    "cmyk": (saved(PICTURE.convert("CMYK"), "JPEG", quality=95), PICTURE),
    "grey": (saved(GREY, "PNG"), GREY),
    "16-bit": (saved(Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "PNG"), GREY),
    "palette": (saved(PICTURE.quantize(), "PNG"), PICTURE),
    "alpha": (saved(with_clear_left_half()[0], "PNG"), with_clear_left_half()[1]),
    "palette with alpha": (saved(with_clear_left_half()[0].quantize(), "PNG"), with_clear_left_half()[1]),
    "animation": (saved(PICTURE, "GIF", save_all=True, append_images=[photo(1)]), PICTURE),
    "webp": (saved(PICTURE, "WEBP", quality=95), PICTURE),
    "rotated": (saved(SIDEWAYS, "JPEG", quality=95, exif=exif(6)), PICTURE),
    "rotated tiff": (saved(SIDEWAYS, "TIFF", exif=exif(6)), PICTURE),
    "rotated png": (saved(SIDEWAYS, "PNG", exif=exif(6)), PICTURE),
    "heic": (saved(PICTURE, "HEIF", quality=90), PICTURE),
    "rotated heic": (saved(SIDEWAYS, "HEIF", quality=90, exif=exif(6)), PICTURE),
    "png with garbage for exif": (saved(PICTURE, "PNG", exif=b"Exif\0\0garbage"), PICTURE),
    "garbage for exif": (saved(PICTURE, "JPEG", quality=95, exif=b"Exif\0\0garbage"), PICTURE),
}


@pytest.mark.parametrize("form", FORMS)
def test_gives_the_picture_that_a_person_sees(form):
    content, expected = FORMS[form]
    picture = decode(content)
    assert (picture.mode, picture.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(picture, float) - np.asarray(expected.convert("RGB"))).mean() < 7


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not an image"),
        (saved(PICTURE, "JPEG")[:-400], "truncated"),
        (saved(PICTURE, "PNG")[:500], "truncated"),
        (saved(Image.new("1", (10_000, 9_000)), "PNG"), "pixels"),
    ],
    ids=range(6),
)
def test_names_what_is_wrong(content, cause):
    with pytest.raises(BadImage, match=cause):
        decode(content)


def test_a_post_goes_on_without_its_bad_images_and_each_good_file_is_decoded_once(tmp_path, monkeypatch):
    paths = tuple(str(tmp_path / name) for name in ("page.jpg", "small.png", "good.jpg", "gone.jpg"))
    (tmp_path / "page.jpg").write_text("<html>")
    photo(1, (20, 20)).save(paths[1])
    photo(2).save(paths[2], "PNG")
    for _ in range(2):
        (post,) = Cleaner(32, TranslateParams())([Post("1", "text", paths)])
        assert list(post.pictures) == [paths[2]]
        assert [why.split(" (")[0] for _, why in post.problems] == [
            "not an image",
            "smaller than 32 pixels",
            "unreadable",
        ]
        monkeypatch.setattr("newsfuse.corpus.pictures.decode", Mock(side_effect=BadImage("not an image")))


@pytest.mark.parametrize("step", ["PIL.ImageFile.ImageFile.load", "PIL.ImageOps.exif_transpose"])
@pytest.mark.parametrize("shortage", [MemoryError(), OSError("out of memory when reading image file")])
def test_a_passing_shortage_of_memory_does_not_mark_a_picture_as_damaged(tmp_path, monkeypatch, step, shortage):
    monkeypatch.setenv("NEWSFUSE_CACHE", str(tmp_path))
    PICTURE.save(tmp_path / "good.jpg")
    posts = [Post("1", "", (str(tmp_path / "good.jpg"),))]
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(step, Mock(side_effect=shortage))
        Cleaner(0, TranslateParams())(posts)
    (post,) = Cleaner(0, TranslateParams())(posts)
    assert len(post.pictures) == 1 and not post.problems


@pytest.fixture
def folder(tmp_path):
    names = ["a.jpg", "B.PNG", "my photo, 2.jpg", "fake/1.jpg", "real/1.jpg", "fake/2.jpg", "v1.5.jpg"]
    for name in (*names, "图.jpg", "🦈.jpg"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).touch()
    (tmp_path / "secret.jpg").touch()
    (tmp_path / "in" / "link.jpg").symlink_to(tmp_path / "secret.jpg")
    return ImageFolder(tmp_path / "in")


@pytest.mark.parametrize(
    ("cell", "found"),
    [
        ("a.jpg", ["a.jpg"]),
        (" a ", ["a.jpg"]),
        ("b.png", ["B.PNG"]),
        ("v1.5", ["v1.5.jpg"]),
        ("./real/1.jpg", ["real/1.jpg"]),
        ("C:\\export\\fake\\1.jpg", ["fake/1.jpg"]),
        ("{root}/in/a.jpg", ["a.jpg"]),
        ("2", ["fake/2.jpg"]),
        ("https://example.invalid/x/a.jpg?size=large", ["a.jpg"]),
        ("https://example.invalid/%E5%9B%BE.jpg:large", ["图.jpg"]),
        ("my photo, 2.jpg", ["my photo, 2.jpg"]),
        ("/home/my files/a.jpg", ["a.jpg"]),
        ("a.jpg, b", ["a.jpg", "B.PNG"]),
        ("a.jpg b.png", ["a.jpg", "B.PNG"]),
        ("https://example.invalid/a.jpg|https://example.invalid/b.png|null", ["a.jpg", "B.PNG"]),
        ("['a.jpg', 'fake/2.jpg']", ["a.jpg", "fake/2.jpg"]),
        ('["\\u56fe.jpg"]', ["图.jpg"]),
        ('["\\ud83e\\udd88.jpg"]', ["🦈.jpg"]),
        (["a", "b"], ["a.jpg", "B.PNG"]),
        *((cell, []) for cell in ("", "[]", "1.jpg", "real/2.jpg", "../secret.jpg", "{root}/secret.jpg", "link.jpg")),
    ],
)
def test_image_cells(folder, tmp_path, cell, found):
    cell = cell.replace("{root}", str(tmp_path)) if isinstance(cell, str) else cell
    assert folder.resolve(image_references(cell, folder))[0] == tuple(str(folder.root / name) for name in found)
