from pathlib import Path

import pytest
from helpers import cli, photo, write_corpus, write_rows
from ruamel.yaml import YAML

from benchmarks.editing import set_params
from newsfuse.checks import check_components
from newsfuse.corpus import table
from newsfuse.errors import UserError
from newsfuse.params import load_params
from newsfuse.study.document import Document
from newsfuse.study.init import init, write_demo_params
from newsfuse.study.presets import TABLE_HEADS, TEXT_MODELS, apply
from newsfuse.study.use import use

PARAMS = Path("params.yaml")


@pytest.fixture(autouse=True)
def study(here, monkeypatch):
    monkeypatch.setattr("newsfuse.study.survey.Survey.check_split", lambda *_: None)  # These tables are too small.
    write_demo_params(PARAMS)


def edit(old, new):
    assert old in PARAMS.read_text()
    PARAMS.write_text(PARAMS.read_text().replace(old, new, 1))


def use_rows(rows, *options):
    write_rows("posts.csv", rows)
    return cli("use", "table", "--posts", "posts.csv", *options)


def labelled(*labels, text="A post in plain English words"):
    return [{"text": text, "label": label} for label in labels]


def posts():
    return list(table.read(load_params().data))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  protocol: events", "  protocl: events", r"split: unknown key 'protocl'. Did you mean 'protocol'\? Choices"),
        ("protocol: events", "protocol: event", r"split\.protocol: Input should be 'events', 'groups'"),
        ("lr: 0.001", "lr: -1", r"heads\.mbpam\.lr: Input should be greater than 0"),
        ("lr: 0.001", "lr: .nan", r"heads\.mbpam\.lr"),
        ("    k: 64", "    kk: 64", r"heads\.fnr: unknown key 'kk'.* Choices: .*lr.*similarity"),
        ("dropout: 0.3", "dropout: 3", r"heads\.fnr\.dropout"),
        ("inputs: [bert, vit]", "inputs: [bert, vitt]", r"heads\.fnr\.inputs: unknown encoder 'vitt'"),
        ("inputs: [bert, resnet]", "inputs: [bert, vit]", "reads 'regions', which vit does not store"),
        ("inputs: [bert, vit]", "inputs: [bert]", "needs an encoder that reads image"),
        ("inputs: [bert, vit]", "inputs: [bert, resnet, vit]", "DVC would not see the input 'resnet'"),
        ("heads/fnr.py", "heads/fnrr.py", "unknown head 'newsfuse/heads/fnrr.py'"),
        ("newsfuse/heads/fnr.py", "mine/fnr.py", "there is no .*mine/fnr.py"),
        ("newsfuse/heads/fnr.py", "elsewhere/fnr.py", "or your own in mine/"),
        ("newsfuse/heads/fnr.py", "pipeline/heads/fnr.py", "newsfuse upgrade"),
        ("seeds: [0, 1, 2]", "seeds: [0, 0]", "listed twice"),
        ("seeds: [0, 1, 2]", "seeds: [0, 1", "not valid YAML"),
    ],
)
def test_a_bad_param_is_named(old, new, message):
    edit(old, new)
    with pytest.raises(UserError, match=message):
        check_components(load_params())


def test_exponents_are_numbers():
    edit("lr: 0.001", "lr: 1e-05")
    assert load_params().heads["mbpam"].lr == 1e-5


def test_heads_bring_their_encoders():
    cli("use", "demo", "--heads", "all")
    check_components(params := load_params())
    assert len(params.heads) == 24 and set(params.encoders) == {"bert", "resnet", "vit", "siglip"}
    cli("use", "demo", "--heads", "eann,fnr", "--vgg", "weights.pth")
    params = load_params()
    assert params.heads["eann"].inputs == ["bert", "vgg"] and params.encoders["vgg"].model == "weights.pth"
    assert set(params.encoders) == {"bert", "vit", "vgg"}
    with pytest.raises(UserError, match=r"unknown head 'fmr'\. Did you mean 'fnr'"):
        cli("use", "demo", "--heads", "fmr")


def test_use_keeps_edits_and_comments_or_else_a_backup():
    edit("    k: 64", "    k: 16  # Smaller was better.")
    edit("seeds:", "# Enough for a draft.\nseeds:")
    write_corpus(Path("corpus"), 20)
    cli("use", "table", "--posts", "corpus/posts.csv", "--images", "corpus/images")
    params = load_params()
    assert (params.heads["fnr"].k, params.heads["fnr"].batch_size, params.data.corpus) == (16, 256, "table")
    assert "# Smaller was better." in PARAMS.read_text() and "# Enough for a draft." in PARAMS.read_text()
    assert not list(Path().glob("*.bak"))
    before = PARAMS.read_text()
    assert "params.yaml.1.bak" in cli("use", "demo", "--heads", "text_only")
    assert Path("params.yaml.1.bak").read_text() == before and "# Enough for a draft." in PARAMS.read_text()


def test_switching_there_and_back_restores_the_params():
    before = load_params()
    use_rows(labelled("fake", "real", text="今天北京下了很大的雪"), "--heads", "all")
    cli("use", "demo")
    assert load_params() == before


@pytest.mark.parametrize("first", ["twitter", "weibo"])
@pytest.mark.parametrize("second", ["twitter", "weibo"])
def test_switching_between_public_corpora_and_back_restores_the_params(first, second):
    before = load_params()
    for corpus in (first, second):
        use(corpus, {})
        assert load_params().data.require == (["image"] if corpus == "twitter" else [])
    cli("use", "demo")
    assert load_params() == before and not list(Path().glob("*.bak"))


@pytest.mark.parametrize("old", ["[]  # Mine.", "  # Mine.\n  - text", "\n  # Mine.\n  - text", "\n  - text  # Mine."])
@pytest.mark.parametrize("new", ["[]", "[image]", "- image"])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_list_in_any_style_can_be_replaced(old, new, in_place):
    PARAMS.write_text(f"data:\n  require: {old}\n  a: 1\n  b:\n    c: 2\n")
    document, value = Document(PARAMS), YAML().load(new)
    if in_place:
        apply(document.values, {"data.require": value})
    else:
        document.values["data"]["require"] = value
    assert YAML().load(document.dump()) == {"data": {"require": value, "a": 1, "b": {"c": 2}}}


def test_init_never_overwrites(here):
    with pytest.raises(UserError, match="not an empty folder"):
        init(here)


def test_use_table_says_and_records_what_it_understood():
    write_corpus(Path("corpus"), 20)
    output = cli("use", "table", "--posts", "corpus/posts.csv", "--images", "corpus/images")
    assert "20 rows: 10 fake ('fake'), 10 real ('real')" in output and "19 with an image" in output
    params = load_params()
    assert params.data.table.columns == {role: role for role in ("id", "text", "image", "label", "event")}
    assert (params.split.protocol, set(params.heads)) == ("events", set(TABLE_HEADS))


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["FAKE", " Ｒeal ", "", "N/A"], [], [1, 0, None, None]),
        (["rumor", "non-rumor", "unverified"], [], [1, 0, None]),
        (["1.0", "0", "nan"], ["--fake", "1"], [1, 0, None]),
        (["TRUE", "false"], ["--fake", "False"], [0, 1]),
        (["pants-fire", "false", "true"], ["--fake", "pants-fire", "--fake", "false"], [1, 1, 0]),
        (["false", "true", "mixed"], ["--fake", "false", "--real", "true"], [1, 0, None]),
    ],
)
def test_labels(labels, options, expected):
    use_rows(labelled(*labels), *options)
    assert [post.label for post in posts()] == expected


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (labelled("1", "0", "0"), [], r"--fake VALUE.*'0' \(2\), '1' \(1\)"),
        (labelled("true", "false"), [], "--fake VALUE"),
        (labelled("fake", "real", "satire"), [], "'satire'"),
        (labelled("1", "0"), ["--fake", "2"], "unknown label '2'"),
        (labelled("fake", ""), [], "both fake and real"),
        ([row | {"id": "7"} for row in labelled("fake", "real")], [], "ids are repeated: '7'"),
        ([row | {"date": "01/02/2024"} for row in labelled("fake", "real")], [], "'01/02/2024' is ambiguous"),
        ([{"words": "a", "label": "fake"}], [], "--column text=NAME"),
        (labelled("fake", "real"), ["--column", "txt=text"], "unknown role 'txt'"),
        (labelled("fake", "real"), ["--heads", "mbpam"], "mbpam reads a modality that this corpus lacks"),
        (labelled("fake", "real"), ["--images", "."], "contains this study"),
    ],
)
def test_what_is_unclear_is_asked_and_nothing_changes(rows, options, message):
    before = PARAMS.read_text()
    with pytest.raises(UserError, match=message):
        use_rows(rows, *options)
    assert PARAMS.read_text() == before


def test_a_label_that_appears_later_is_not_taken_as_real():
    use_rows(labelled("0", "1"), "--fake", "1")
    write_rows("posts.csv", labelled("0", "1", "2"))
    with pytest.raises(UserError, match="line 4: the label '2'"):
        posts()


def test_most_images_missing_shows_the_paths_tried():
    Path("images").mkdir()
    with pytest.raises(UserError, match=r"(?s)2 of 2 images were not found.*images/a\.jpg"):
        use_rows([row | {"image": "a.jpg"} for row in labelled("fake", "real")], "--images", "images")


def test_the_id_names_the_image_and_a_corpus_without_text_gets_image_heads():
    Path("images").mkdir()
    photo(0).save("images/12.jpg")
    use_rows([{"id": "12.0", "label": "fake"}, {"id": "b", "label": "real"}], "--images", "images")
    assert [post.images for post in posts()] == [("images/12.jpg",), ()]
    check_components(params := load_params())
    assert "text_only" not in params.heads and "bert" not in params.encoders and params.split.protocol == "groups"


@pytest.mark.parametrize(
    ("texts", "model"),
    [
        (["The storm has flooded the whole station"] * 2, "bert-base-uncased"),
        (["今天北京下了很大的雪", "震惊，转发求证"], "bert-base-chinese"),
        (["La tormenta ha inundado toda la estación", "The storm has flooded it"], "bert-base-multilingual-cased"),
    ],
)
def test_the_encoder_can_read_the_corpus(texts, model):
    use_rows([{"text": text, "label": label} for text, label in zip(texts, ("fake", "real"), strict=True)])
    params = load_params()
    assert params.encoders["bert"].model == f"google-bert/{model}" and "resnet" not in params.encoders


def test_an_encoder_of_the_users_own_stays():
    set_params({"encoders.bert.model": "my/model"})
    use_rows(labelled("fake", "real"))
    assert load_params().encoders["bert"].model == "my/model"


def test_running_use_table_again_keeps_what_was_set_by_hand():
    rows = labelled("fake", "real")
    use_rows(rows, "--heads", "text_gru")
    set_params({"split.protocol": "random", "encoders.bert.model": TEXT_MODELS["multilingual"]})
    set_params({"encoders.bert.max_tokens": 200})
    before = load_params()
    use_rows(rows)
    assert load_params() == before and list(before.heads) == ["text_gru"]
    assert "Kept your encoders.bert.model" in use_rows(labelled("fake", "real", text="今天北京下了很大的雪"))
    assert load_params().encoders["bert"].model == TEXT_MODELS["multilingual"]


def test_what_use_table_chose_itself_follows_the_next_table():
    use_rows(labelled("fake", "real", text="今天北京下了很大的雪"))
    write_corpus(Path("corpus"))
    cli("use", "table", "--posts", "corpus/posts.csv", "--images", "corpus/images")
    params = load_params()
    assert (params.encoders["bert"].model, params.split.protocol) == (TEXT_MODELS["english"], "events")
    assert set(params.heads) == set(TABLE_HEADS) and params.heads["fuse"].inputs[:2] == ["bert", "siglip"]


def test_one_file_for_each_split():
    for name in ("test", "train", "dev"):
        write_rows(f"posts_{name}.csv", labelled("fake", "real"))
    cli("use", "table", *(part for name in ("test", "train", "dev") for part in ("--posts", f"posts_{name}.csv")))
    assert [post.split for post in posts()] == ["train"] * 2 + ["validation"] * 2 + ["test"] * 2
    assert load_params().split.protocol == "given"


def test_choosing_other_heads_keeps_the_corpus_and_the_protocol():
    Path("tweets").mkdir()
    for name in ("train_posts.txt", "test_posts.txt"):
        Path("tweets", name).touch()
    cli("use", "twitter", "--path", "tweets")
    assert load_params().split.protocol == "mediaeval2016"
    set_params({"split.protocol": "event_cv"})
    cli("use", "twitter", "--heads", "fuse")
    params = load_params()
    assert (params.data.sources.images, params.split.protocol) == (Path("tweets"), "event_cv")


@pytest.mark.parametrize("command", ["predict", "evaluate", "compare", "known add", "known list", "known remove"])
def test_usage_lines_mark_lists_and_optional_arguments_once(command):
    usage = cli(*command.split(), "--help").partition("\n")[0]
    assert usage.count("...") <= 1 and "[[" not in usage
