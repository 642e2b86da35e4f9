import sys
import zipfile

from helpers import ROOT, shell

from pipeline.study.init import FILES


def test_a_study_made_from_the_wheel_has_the_repositorys_pipeline(here):
    shell(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", here, ROOT)
    with zipfile.ZipFile(next(here.glob("*.whl"))) as wheel:
        wheel.extractall("installed")
    script = "import pipeline.cli as cli; assert 'installed' in cli.__file__; cli.main()"
    shell(sys.executable, "-c", script, "init", "study", PYTHONPATH=str(here / "installed"))
    for name in (*FILES, "stages/lines.json", "pipeline/reporting/page.html", "pipeline/study/params.yaml"):
        assert (here / "study" / name).read_bytes() == (ROOT / name).read_bytes()
    assert "train@mbpam" in shell("dvc", "--cd", "study", "stage", "list").stdout
