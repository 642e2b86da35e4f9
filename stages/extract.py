from pipeline.checks import check_components
from pipeline.encoders.extract import extract
from pipeline.files import FEATURES
from pipeline.params import Params
from stages.running import run


def main(params: Params, name: str) -> str:
    check_components(params)
    return extract(params.encoders[name], FEATURES / f"{name}.h5")


if __name__ == "__main__":
    run(main)
