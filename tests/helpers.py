import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from typer.testing import CliRunner

from benchmarks.editing import set_params
from newsfuse.cli import app
from newsfuse.heads.base import Examples
from newsfuse.heads.batch import PostFeatures
from newsfuse.heads.params import HeadParams
from newsfuse.machine import Machine
from newsfuse.params import load_params
from newsfuse.store.features import Features, offsets_of
from newsfuse.study.init import init
from newsfuse.study.presets import preset
from stages import code, copies, evaluate, extract, prepare, split, train

ROOT = Path(__file__).parents[1]
CPU = Machine("cpu", "float32")
OWN_HEAD = (ROOT / "docs/extending.md").read_text("utf-8").split("```python\n")[1].split("```")[0]


def cli(*arguments):
    """Run `newsfuse` in this process. A UserError propagates."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def shell(*arguments, check=True, **environment):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        list(map(str, arguments)), capture_output=True, text=True, env=os.environ | {"PATH": path} | environment
    )
    assert not (check and result.returncode), result.stdout + result.stderr
    return result


def read_json(path):
    return json.loads(Path(path).read_bytes())


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def photo(seed, size=(96, 72), tint=(0, 0, 0)):
    """A smooth random picture, unlike any with another seed."""
    coarse = np.random.default_rng(seed).integers(0, 160, (6, 8, 3)) + tint
    return Image.fromarray(coarse.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def saved(image, format, **options):
    image.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def words(seed, count=8):
    letters = np.random.default_rng(seed).integers(97, 123, (count, 5))
    return " ".join("".join(map(chr, word)) for word in letters)


def write_corpus(folder, posts=120):
    """Six events. Fakes have redder pictures and say "red"; some posts lack a text or an image, some have two."""
    (folder / "images").mkdir(parents=True)
    rows = []
    for number in range(posts):
        fake = number % 2
        photo(number, tint=(90 * fake, 0, 0)).save(folder / "images" / f"{number}.png")
        images = "" if number % 17 == 5 else f"{number}.png" + f",{number - 12}.png" * (number % 13 == 12)
        text = "" if number % 19 == 7 else f"the {'red' if fake else 'blue'} flag {words(number, 1 + number % 4)}"
        label = "fake" if fake else "real"
        rows.append({"id": f"p{number}", "text": text, "image": images, "label": label, "event": f"e{number // 2 % 6}"})
    write_rows(folder / "posts.csv", rows)


def make_study(folder, encoders, heads, git=True):
    init(folder)
    if not git:  # Spares the time that it takes to put the corpus under DVC.
        shutil.rmtree(folder / ".git")
    with contextlib.chdir(folder):
        write_corpus(Path("corpus"))
        cli("use", "table", "--posts", "corpus/posts.csv", "--images", "corpus/images", "--heads", heads)
        models = {f"encoders.{name}.model": str(path) for name, path in encoders.items()}
        set_params(models | {"heads.*.epochs": 4, "heads.*.batch_size": 16, "seeds": [0, 1], "evaluate.resamples": 100})


def run_stages():
    params = load_params()
    code.main(params)
    prepare.main(params)
    copies.main(params)
    split.main(params)
    for name in params.encoders:
        extract.main(params, name)
    for name in params.heads:
        train.main(params, name)
    return evaluate.main(params)


def head_params(name, **changes):
    """A head as the template has it, or a registered model that the template does not list."""
    listed = preset("twitter")["heads"].get(name, {"deps": [f"newsfuse/heads/{name}.py"], "inputs": ["bert", "resnet"]})
    return HeadParams.model_validate(dict(listed) | changes)


def make_examples(text, image, labels, events=None, validation=0.25, names=("bert", "resnet"), missing=False):
    """Examples of the given vectors, with noisy copies as tokens and regions, and spelt out as texts."""
    random, count = np.random.default_rng(0), len(labels)
    lengths = random.integers(1, 9, count)
    tokens = np.tile(np.repeat(text, lengths, 0), 2)
    texts = {"pooled": text, "cls": text, "pooler": text, "tokens": tokens + 0.1 * random.normal(size=tokens.shape)}
    images = {"pooled": image, "regions": image[:, None] + 0.1 * random.normal(size=(count, 4, image.shape[1]))}
    spelt = [" ".join(f"{letter}{round(x)}" for letter, x in zip("abcdefgh", vector, strict=False)) for vector in text]
    inputs = {}
    for at, (modality, outputs) in enumerate({"text": texts, "image": images}.items()):
        features = Features(np.zeros(count), {k: x.astype(np.float16) for k, x in outputs.items()}, offsets_of(lengths))
        rows = np.where(missing & (np.arange(count) % 5 == at + 1), -1, np.arange(count))
        inputs[modality] = {names[at]: PostFeatures.of(features, rows[:, None], spelt.__getitem__)}
    cut, posts = count - int(count * validation), np.arange(count)
    events = posts // 2 % 4 if events is None else events
    return Examples(inputs, np.asarray(labels), posts, events, posts[:cut], posts[cut:])
