"""Columns and sheets."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading_helpers import EXPECTED, JANUARY_31, TWO, basics, each, noted, packed, read, save, workbook

from newsfuse.errors import UserError
from newsfuse.tables.params import CONTENT

pytestmark = pytest.mark.usefixtures("here")


def test_no_header():
    save("posts.tsv", "1\tfake\tone\n2\treal\ttwo\n3\tfake\tthree, four, five, six\n")
    with pytest.raises(UserError, match=r"(?s)has no header.*label=NUMBER.*2: fake"):
        read("posts.tsv")
    assert basics(read("posts.tsv", column=["id=1", "label=2", "text=3"]))[:2] == EXPECTED
    assert basics(read(save("two.csv", "1,one,fake\n2,two,real\n"), column=["id=1", "text=2", "label=3"])) == EXPECTED
    save("form.csv", "text,Did you see this post before today or not?\none,yes\n")
    assert each(read("form.csv", roles=CONTENT), "text") == ["one"]
    save("posts.csv", "texto,etiqueta\none,fake\ntwo,real\n")
    assert each(read("posts.csv", column=["text=1", "label=2"]), "text") == ["one", "two"]


def test_a_title_and_a_body_are_joined():
    save("posts.csv", "title,text,label\nBig,News,fake\nAlone, ,real\nBig,Big news,real\n")
    assert each(read("posts.csv", column=["text=title", "text=text"]), "text") == ["Big\nNews", "Alone", "Big news"]
    with pytest.raises(UserError, match="one label"):
        read("posts.csv", column=["label=title", "label=label"])


@pytest.mark.parametrize("kind", [pa.timestamp("ns"), pa.timestamp("ns", "Asia/Shanghai"), pa.int64()])
def test_parquet_times_in_nanoseconds(kind):
    times = pa.array([int(JANUARY_31) * 10**9 + 1], kind)
    pq.write_table(pa.table({"text": ["a"], "label": ["fake"], "time": times}), "posts.parquet")
    assert each(read("posts.parquet"), "time") == [pytest.approx(JANUARY_31, abs=1e-3)]


@pytest.mark.parametrize(
    ("ids", "expected", "rounded"),
    [
        (['"=""007"""', '="1366300000000000002"'], ["007", "1366300000000000002"], False),
        (["1366312345678912345", "1366312345678912346"], ["1366312345678912345", "1366312345678912346"], False),
        (["1366312345678910000", "1366312345678920000"], ["1366312345678910000", "1366312345678920000"], True),
        (["1.36631E+18", "1.36631E+18"], ["1.36631E+18", "1.36631E+18@1.3"], True),
    ],
)
def test_ids_that_went_through_a_spreadsheet(ids, expected, rounded):
    posts = read(save("posts.csv", f"id,text,label\n{ids[0]},one,fake\n{ids[1]},two,real\n"))
    assert each(posts, "id") == expected and noted(posts, "rounded the ids") == rounded


def test_sheets_that_continue_are_read_and_others_are_named():
    header, one, two = ["id", "text", "label"], [1, "the one", "fake"], [2, "the two", "real"]
    notes, counts = [["Made by", "us in May", "at home"]], [["label", "date"], ["fake", 1]]
    posts = read(workbook("a.xlsx", first=[header, one], more=[two], notes=notes, counts=counts))
    assert each(posts, "id") == ["1", "2"] and noted(posts, "'notes'") and noted(posts, "'counts'")
    assert each(read(workbook("b.xlsx", Test=[header, one], Train=[header, two])), "id", "split") == [
        ("2", "train"),
        ("1", "test"),
    ]


def test_an_open_document_sheet():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>" for line in TWO.split()]
    content = f'<table:table table:name="posts">{"".join(rows)}</table:table>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    save("posts.ods", packed(".zip", {"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content}))
    assert basics(read("posts.ods")) == EXPECTED


def test_merged_cells_fill_their_rows():
    rows = [[None, "Export"], [None, "text", "label"], [None, "a", "fake"], [None, "b"], [None, "c"]]
    assert each(read(workbook("a.xlsx", ["B1:C1", "C3:C4"], posts=rows)), "label") == [1, 1, None]


@pytest.mark.parametrize("blank", [",", ""])
def test_rows_to_score_line_up_with_the_sheet(blank):
    save("posts.csv", f'text,user\n"a, b\nc, d",x\n{blank}\ne,y\n\n\n')
    posts = read("posts.csv", roles=CONTENT, keep=["user"], keep_if_present=["note"])
    assert each(posts, "id", "text") == [("row-1", "a, b\nc, d"), ("row-2", ""), ("row-3", "e")]
    assert each(posts, "extra") == [{"user": "x"}, {"user": ""}, {"user": "y"}]
