"""What `use table` shows, records and refuses."""

from pathlib import Path

import pytest
from helpers import cli, photo, words, write_rows

from newsfuse.corpus import table
from newsfuse.corpus.post import Post
from newsfuse.errors import UserError
from newsfuse.params import load_params
from newsfuse.study import survey
from newsfuse.study.init import write_demo_params
from newsfuse.study.sampling import describe_post
from newsfuse.tables.params import TableParams

PARAMS = Path("params.yaml")


@pytest.fixture(autouse=True)
def study(here, monkeypatch):
    monkeypatch.setattr(survey, "language_of", lambda texts: "english")  # Loading the identifier takes a second.
    write_demo_params(PARAMS)


def rows(count, first=0, **columns):
    posts = [{"text": words(n, 12), "label": ("fake", "real")[n % 2]} for n in range(first, first + count)]
    return [post | {name: value(n) for name, value in columns.items()} for n, post in enumerate(posts)]


def surveyed(images=None, **files):
    for name, content in files.items():
        write_rows(f"{name}.csv", content)
    return survey.survey(survey.read_corpus([f"{name}.csv" for name in files], images, TableParams()))


def test_many_files_are_recorded_and_three_posts_are_shown():
    Path("in").mkdir()
    write_rows("in/a.csv", rows(20, time=lambda n: "2024-01-31 18:05"))
    write_rows("in/b.csv", [*rows(10, first=20), {"text": "Привет \x1b[2J мир", "label": "fake"}, *rows(5, first=40)])
    shown = cli("use", "table", "--posts", "in/*.csv").split("Three posts")[1]
    assert "row-1, fake, 2024-01-31 18:05:00 UTC" in shown and "row-2, real" in shown and "Привет  [2J мир" in shown
    data = load_params().data
    assert data.table.files == ["in/*.csv"] and Path("in") in data.watched_paths()
    assert len(list(table.read(data))) == 36


def test_a_text_column_with_an_unusual_name_is_asked_about():
    Path("images").mkdir()
    for number in range(30):
        photo(number).save(f"images/{number}.png")
    posts = rows(30, image=lambda n: f"{n}.png")
    write_rows("posts.csv", [{"What they said": post.pop("text")} | post for post in posts])
    command = ("use", "table", "--posts", "posts.csv", "--images", "images")
    with pytest.raises(UserError, match=r"'What they said'.*--column text=NAME, or text= for none"):
        cli(*command)
    assert "0 with text" in cli(*command, "--column", "text=")


def test_events_of_one_label_stop_it_and_the_remedy_works():
    write_rows("posts.csv", rows(60, event=lambda n: n % 6))
    before = PARAMS.read_text()
    with pytest.raises(UserError, match=r"each event has one label.*Give --protocol groups"):
        cli("use", "table", "--posts", "posts.csv")
    assert PARAMS.read_text() == before
    cli("use", "table", "--posts", "posts.csv", "--protocol", "groups")
    assert load_params().split.protocol == "groups"


def test_blank_events_are_counted_and_uneven_ones_give_way_to_groups():
    found = surveyed(posts=rows(100, event=lambda n: n // 2 if n < 10 else ""))
    assert "5 events; 90 posts have a blank event" in found.posts.summary()
    found = surveyed(posts=rows(200, event=lambda n: min(n // 2, 2)))
    assert found.changes["split.protocol"] == "groups" and "too uneven" in found.notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"posts": rows(4)}, "Add posts"),
        ({"posts": rows(2) * 20}, "too few groups for both classes: 2"),
        ({"train": rows(20), "test": rows(8, first=20)[::2]}, "the test split would not hold both classes"),
        ({"train": rows(20), "test": rows(8, first=20), "more": rows(2, first=30)}, "which split more.csv is"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(files, message):
    found = surveyed(**files)
    with pytest.raises(UserError, match=message):
        found.check_split(survey.SplitParams(protocol=found.changes["split.protocol"]))


def test_a_rare_class_that_the_sample_missed_is_no_reason_to_refuse(monkeypatch):
    monkeypatch.setattr(survey, "TRIAL_POSTS", 20)
    found = surveyed(train=rows(400), test=rows(2, first=400))
    given = survey.SplitParams(protocol="given")
    assert found.trial.refusal(given)
    found.check_split(given)


def test_pictures_that_cannot_be_read_stop_it():
    Path("m").mkdir()
    for number in range(4):
        Path(f"m/{number}.jpg").write_text("<html>Not found</html>")
    content = rows(4, image=lambda n: f"m/{n}.jpg")
    with pytest.raises(UserError, match="no image can be read, of 4 tried"):
        surveyed(posts=content)
    photo(0).save("m/0.jpg")
    found = surveyed(posts=content)
    assert found.changes["data.sources.images"] == "m" and "3 of 4 images tried cannot be read" in found.notes[0]


def test_a_shown_post_holds_no_invisible_or_undecodable_character():
    shown = describe_post(Post("1", "a\u200bb", ("caf\udce9.jpg",)))
    assert shown.splitlines()[1:] == ["    text: a b", "    image: caf .jpg"]
