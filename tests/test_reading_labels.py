"""Labels, corrections and decisions."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading_helpers import TWO, each, noted, read, save

from newsfuse.errors import UserError

pytestmark = pytest.mark.usefixtures("here")


def with_labels(*labels, **options):
    rows = "".join(f"post {at},{label}\n" for at, label in enumerate(labels))
    return each(read(save("posts.csv", f"text,label\n{rows}"), **options), "label")


def test_real_alone_and_one_class_alone():
    assert with_labels("true", "miscaptioned", "out-of-context", "", real=["true"]) == [0, 1, 1, None]
    assert with_labels("0", "0", fake=["1"]) == [0, 0]
    with pytest.raises(UserError, match="unknown label 'fals'"):
        with_labels("false", fake=["fals"])
    with pytest.raises(UserError, match="'fake' would count as real"):
        with_labels("false", "fake", "true", fake=["false"])


def test_what_a_spreadsheet_leaves_among_numeric_labels_is_never_real():
    assert with_labels("1.00", "0e+00", "#DIV/0!", fake=["1"]) == [1, 0, None]
    with pytest.raises(UserError, match="the labels are numbers, except 'about 1'"):
        with_labels("1", "0", "about 1", fake=["1"])
    posts = read(save("posts.csv", "id,text,label\n1,one,1\n2,two,0\n3,three,1\nTotal,,2\n,,\n"), fake=["1"])
    assert each(posts, "label") == [1, 0, 1] and noted(posts, "line 5 is a row of totals")


def test_a_later_file_corrects_a_label():
    save("first.csv", "id,text,label,split\n1,one,fake,test\n2,two,real,train\n3,three,,train\n")
    save("later.csv", "id,text,label\n1,one,real\n2,two,\n3,three,fake\n4,four,fake\n")
    posts = read("first.csv", "later.csv")
    assert each(posts, "id", "label", "split") == [
        ("1", 0, "test"),
        ("2", 0, "train"),
        ("3", 1, "train"),
        ("4", 1, None),
    ]
    assert noted(posts, "2 labels were corrected")
    with pytest.raises(UserError, match=r"ids are repeated: '1'\. Make them unique"):
        read(save("posts.csv", TWO + "1,other,fake\n"))


def test_a_correction_need_not_name_the_picture():
    save("m/a.jpg"), save("first.csv", "id,text,image,label\n1,one,a.jpg,fake\n")
    posts = read("first.csv", save("later.csv", "id,text,label\n1,one,['real']\n"), images="m")
    assert each(posts, "label", "images") == [(0, ("m/a.jpg",))]


def test_a_split_that_spells_its_labels_differently():
    sources = [save("train.csv", TWO), save("test.csv", "text,label\nthree,False\nfour,real\n")]
    with pytest.raises(UserError, match=r"the test split spells its labels differently.*--fake false"):
        read(*sources, fake=["fake"])
    assert each(read(*sources, fake=["fake", "false"]), "label") == [1, 0, 1, 0]


def test_decisions_keep_their_own_roles_and_labels():
    decided = pa.table({"id": ["1"], "text": ["new"], "label": ["fake"], "split": ["added"]})
    pq.write_table(decided.replace_schema_metadata({"newsfuse": "decisions"}), "decisions.parquet")
    save("first.csv", "id,words,y\n1,one,0\n2,two,1\n")
    posts = read("first.csv", "decisions.parquet", column=["text=words", "label=y"], fake=["0"])
    assert each(posts, "text", "label", "split") == [("one", 1, None), ("two", 0, None), ("new", 1, "added")]
    summary = posts.summary()
    assert summary.count("columns:") == 1 and "1 of them is added for training only" in summary
    assert "not marked" not in summary


def test_a_decision_is_not_missing_an_event():
    decided = pa.table({"id": ["1"], "text": ["new"], "label": ["fake"], "split": ["added"]})
    pq.write_table(decided.replace_schema_metadata({"newsfuse": "decisions"}), "decisions.parquet")
    save("first.csv", "text,label,event\none,fake,flood\ntwo,real,\n")
    assert "1 event; 1 post has a blank event" in read("first.csv", "decisions.parquet").summary()
