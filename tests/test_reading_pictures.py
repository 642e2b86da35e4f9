"""Finding each post's pictures."""

import base64
import unicodedata
from pathlib import Path

import pytest
from reading_helpers import (
    noted,
    picture_bytes,
    pictures,
    read,
    save,
)

from newsfuse.corpus.reading import read_posts
from newsfuse.errors import UserError
from newsfuse.tables.params import CONTENT

pytestmark = pytest.mark.usefixtures("here")


def with_pictures(cells, files, column="image", **options):
    for name in files:
        save(f"m/{name}")
    rows = "".join(f'{id},post {id},"{cell}",fake\n' for id, cell in enumerate(cells, 1))
    return read(save("t/posts.csv", f"id,text,{column},label\n{rows}"), images="m", **options)


@pytest.mark.parametrize(
    "cells",
    [
        ["monday/1.jpg", "tuesday/1.jpg"],
        ["https://example.invalid/a/1.jpg", "https://example.invalid/b/1.jpg"],
        ["https://example.invalid/1.jpg?post=1", "https://example.invalid/1.jpg?post=2"],
        ["1.png", "1.gif"],
    ],
)
def test_different_names_never_share_a_file(cells):
    posts = with_pictures([*cells, "1.jpg", "b.jpg", "c"], ["1.jpg", "b.jpg", "c.jpg"])
    assert pictures(posts) == [[], [], ["m/1.jpg"], ["m/b.jpg"], ["m/c.jpg"]]
    assert noted(posts, "different URLs or paths end in m/1.jpg") and noted(posts, "1 image was found in a subfolder")


def test_one_picture_may_come_by_several_urls():
    name = "62b31d36gw1ey5dq.jpg"
    cells = ["http://example.invalid/a.jpg?w=1", "https://example.invalid/a.jpg:large"]
    posts = with_pictures([*cells, f"http://a.invalid/{name}", f"http://b.invalid/{name}"], ["a.jpg", name])
    assert pictures(posts) == [["m/a.jpg"]] * 2 + [[f"m/{name}"]] * 2
    assert noted(posts, "4 images were found by the last part of the URL")


def test_urls_with_commas_and_names_as_macos_stores_them():
    accented = unicodedata.normalize("NFD", "café.HEIC")
    url = "https://example.invalid/w_300,h_200/a,b.jpg"
    posts = with_pictures(
        [url, f"{url},https://example.invalid/c", "café.HEIC", "Café"], ["a,b.jpg", "c.jpg", accented]
    )
    assert pictures(posts) == [["m/a,b.jpg"], ["m/a,b.jpg", "m/c.jpg"], [f"m/{accented}"], [f"m/{accented}"]]


def test_files_named_by_id_beside_a_url_column():
    posts = with_pictures([f"https://example.invalid/{name}.jpg?s=1" for name in "xy"], ["1.jpg", "2.jpg"])
    assert pictures(posts) == [["m/1.jpg"], ["m/2.jpg"]] and noted(posts, "2 images were found by the post's id")
    with pytest.raises(UserError, match="2 of 2 images were not found"):
        with_pictures(["x.jpg", "y.jpg"], [])


def test_ids_never_stand_in_for_an_image_column_of_another_name():
    files = ["1.jpg", "2.jpg", "cat.jpg"]
    assert pictures(with_pictures(["cat.jpg", ""], files, "attachment", roles=CONTENT)) == [["m/cat.jpg"], []]
    for cells in (["cat.jpg", ""], ["lost.jpg", "gone.jpg"]):
        with pytest.raises(UserError, match="'bild' may name the pictures"):
            with_pictures(cells, files, "bild", roles=CONTENT)
    assert pictures(with_pictures(["x", "y"], files, "user", roles=CONTENT)) == [["m/1.jpg"], ["m/2.jpg"]]


def test_ids_that_restart_do_not_share_a_picture():
    sources = [save(f"{day}.csv", f"id,text,label\n1,{day},fake\n") for day in ("monday", "tuesday")]
    save("m/monday/1.jpg"), save("m/tuesday/1.jpg")
    assert pictures(read(*sources, images="m")) == [["m/monday/1.jpg"], ["m/tuesday/1.jpg"]]
    save("flat/1.jpg")
    with pytest.raises(UserError, match="several different pictures would be this one file"):
        read(*sources, images="flat")


def test_an_upload_reaches_only_uploaded_pictures(here):
    save("secret.jpg"), save("up/a.jpg")
    inline = "data:image/jpeg;base64," + base64.b64encode(picture_bytes(0)).decode()
    save("up/posts.csv", f'text,image\na,photos/a.jpg\nb,../secret.jpg\nc,{here}/secret.jpg\nd,"{inline}"\n')
    posts = read_posts([here / "up/posts.csv"], roles=CONTENT, uploaded_to=here / "up")
    *named, (embedded,) = pictures(posts)
    assert named == [["up/a.jpg"], [], []] and embedded.startswith("up/")
    assert Path(embedded).read_bytes() == picture_bytes(0)
