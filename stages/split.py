from pipeline.files import SPLIT
from pipeline.params import Params
from pipeline.splitting.split import split
from stages.running import clear, run


def main(params: Params) -> str:
    clear(SPLIT)
    return split(params.split)


if __name__ == "__main__":
    run(main)
