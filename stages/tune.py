"""Not a DVC stage: `newsfuse tune` runs it, so that the search uses this study's own code."""

from pipeline.files import PARAMS
from pipeline.params import Params
from pipeline.study.document import Document
from pipeline.tuning.search import tune
from stages.running import run


def main(params: Params, name: str, trials: str, action: str) -> str:
    best, loss = tune(params, name, int(trials))
    lines = [f"best validation loss {loss:.4f}", *(f"  heads.{name}.{key}: {value}" for key, value in best.items())]
    if action != "apply":
        return "\n".join([*lines, "Add --apply to write these to params.yaml"])
    document = Document(PARAMS)
    document.values["heads"][name].update(best)
    document.save(PARAMS)
    return "\n".join([*lines, "Written to params.yaml. Next: dvc repro"])


if __name__ == "__main__":
    run(main)
