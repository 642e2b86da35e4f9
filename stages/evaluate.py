from pipeline.evaluation.evaluate import evaluate
from pipeline.params import Params
from pipeline.reporting.write import write_reports
from stages.running import run


def main(params: Params) -> str:
    return write_reports(evaluate(params))


if __name__ == "__main__":
    run(main)
