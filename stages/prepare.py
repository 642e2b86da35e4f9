from pipeline.corpus.prepare import prepare
from pipeline.files import PREPARED
from pipeline.params import Params
from stages.running import clear, run


def main(params: Params) -> str:
    clear(PREPARED)
    return prepare(params.data)


if __name__ == "__main__":
    run(main)
