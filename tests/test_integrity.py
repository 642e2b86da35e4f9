import shutil
from pathlib import Path

import pytest

from newsfuse.model.card import read_card, training_digest
from newsfuse.model.integrity import DamagedModel, seal_model, verify


@pytest.fixture
def copied(trained_original, tmp_path):
    return shutil.copytree(trained_original / "models" / "fuse", tmp_path / "fuse")


def test_damage_to_any_file_is_refused_by_its_name(copied):
    (copied / "added").mkdir()
    (copied / "added" / "later.txt").write_text("any file at all")
    seal_model(copied)
    paths = [path for path in copied.rglob("*") if path.is_file()]
    assert len(paths) > 6
    for path in paths:
        sound = path.read_bytes()
        middle = len(sound) // 2
        flipped = sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :]
        for damage in (flipped, sound[:middle], None):
            path.unlink() if damage is None else path.write_bytes(damage)
            with pytest.raises(DamagedModel, match="Copy the folder again") as refusal:
                verify(copied)
            assert str(refusal.value).startswith(str(path))
        path.write_bytes(sound)
    (copied / ".DS_Store").write_text("a file manager's")
    verify(copied)


@pytest.mark.parametrize("version", [1, 3])
def test_a_flipped_format_version_is_damage(copied, version):
    card = copied / "model.json"
    card.write_text(card.read_text().replace('"format_version": 2', f'"format_version": {version}'))
    with pytest.raises(DamagedModel, match=r"model\.json is damaged"):
        verify(copied)


def test_a_folder_cannot_pass_for_format_1_by_losing_its_digests(copied):
    card = copied / "model.json"
    card.write_text(card.read_text().replace('"format_version": 2', '"format_version": 1'))
    (copied / "digests.json").unlink()
    with pytest.raises(DamagedModel):
        verify(copied)


def test_in_a_study_the_remedy_is_repair_and_the_card_names_its_training(trained):
    card = read_card(Path("models/fuse"))
    assert (card.seeds, card.training_digest) == ([0, 1], training_digest())
    assert card.base_rate == pytest.approx(0.5, abs=0.05)
    Path("models/fuse/test_scores.npy").write_bytes(b"")
    with pytest.raises(DamagedModel, match=r"test_scores\.npy is damaged.*Run `newsfuse repair`$"):
        verify(Path("models/fuse"))
