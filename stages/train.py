from pipeline.checks import check_components
from pipeline.files import MODELS
from pipeline.params import Params
from pipeline.training.card import Intake
from pipeline.training.data import load_training_data
from pipeline.training.train import train
from stages.running import clear, run


def main(params: Params, name: str) -> str:
    check_components(params)
    head = params.head(name)
    data = load_training_data(head)
    for encoder, store in data.stores.items():
        store.check(params.encoders[encoder])
    clear(MODELS / name)
    intake = Intake(
        min_image_side=params.data.min_image_side, translate=params.data.translate, columns=params.data.table.columns
    )
    card = train(name, head, data, params.seeds, MODELS / name, params.split.protocol, intake)
    return f"{name}: validation accuracy {card.validation_accuracy:.3f}, loss {card.validation_loss:.3f}"


if __name__ == "__main__":
    run(main)
