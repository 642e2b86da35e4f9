# Each stage lists the params and the code that decide its outputs. tests/test_declarations.py holds it to that.
stages:
  prepare:
    cmd: python -m stages.prepare
    params: [data]
    deps:
      - ${data.sources.train}
      - ${data.sources.validation}
      - ${data.sources.test}
      - ${data.sources.images}
      - stages/prepare.py
      - pipeline/corpus
      - pipeline/tables
      - pipeline/files.py
      - pipeline/hub.py
      - pipeline/images.py
      - pipeline/params.py
    outs:
      - data/prepared
      - reports/image_problems.csv

  split:
    cmd: python -m stages.split
    params: [split]
    deps:
      - data/prepared/posts.parquet
      - data/prepared/text.parquet
      - data/prepared/image.parquet
      - data/prepared/dropped.parquet
      - stages/split.py
      - pipeline/splitting
      - pipeline/corpus/prepared.py
      - pipeline/tables/writing.py
      - pipeline/files.py
      - pipeline/keys.py
      - pipeline/params.py
      - pipeline/spill.py
    outs:
      - data/split
      - reports/dropped.csv
    metrics:
      - reports/dataset.json: {cache: false}

  extract:
    foreach: ${encoders}
    do:
      cmd: python -m stages.extract ${key}
      params: ["encoders.${key}"]
      deps:
        - data/prepared/${item.reads[0]}.parquet
        - data/prepared/${item.reads[-1]}.parquet
        - ${item.deps[0]}
        - ${item.deps[-1]}
        - stages/extract.py
        - pipeline/encoders/accelerate.py
        - pipeline/encoders/base.py
        - pipeline/encoders/extract.py
        - pipeline/encoders/factory.py
        - pipeline/encoders/running.py
        - pipeline/encoders/streams.py
        - pipeline/store
        - pipeline/files.py
        - pipeline/hub.py
        - pipeline/images.py
        - pipeline/keys.py
        - pipeline/params.py
        - pipeline/spill.py
      outs:
        - data/features/${key}.h5

  train:
    foreach: ${heads}
    do:
      cmd: python -m stages.train ${key}
      params:
        - heads.${key}
        - seeds
        - encoders.${item.inputs[0]}
        - encoders.${item.inputs[-1]}
        - split.protocol
        - data.min_image_side
        - data.translate
        - data.table.columns
      deps:
        - data/split/training.parquet
        - data/prepared/text.parquet
        - data/features/${item.inputs[0]}.h5
        - data/features/${item.inputs[-1]}.h5
        - ${item.deps[0]}
        - ${item.deps[-1]}
        - stages/train.py
        - pipeline/heads/base.py
        - pipeline/heads/batch.py
        - pipeline/heads/factory.py
        - pipeline/layers
        - pipeline/training
        - pipeline/splitting/roles.py
        - pipeline/splitting/units.py
        - pipeline/store/features.py
        - pipeline/store/reading.py
        - pipeline/files.py
        - pipeline/hub.py
        - pipeline/keys.py
        - pipeline/params.py
        - pipeline/spill.py
      outs:
        - models/${key}

  evaluate:
    cmd: python -m stages.evaluate
    params:
      - params.yaml:  # All of it, so that a misspelt key never goes unnoticed.
    deps:
      - models
      - data/prepared/posts.parquet
      - data/prepared/text.parquet
      - data/prepared/image.parquet
      - data/split
      - stages/evaluate.py
      - pipeline/evaluation
      - pipeline/reporting
      - pipeline/corpus/prepared.py
      - pipeline/splitting/roles.py
      - pipeline/splitting/units.py
      - pipeline/store/features.py
      - pipeline/tables/writing.py
      - pipeline/training/calibration.py
      - pipeline/training/card.py
      - pipeline/files.py
      - pipeline/images.py
      - pipeline/keys.py
      - pipeline/params.py
      - pipeline/spill.py
    outs:
      - reports/index.html
      - reports/figures
      - reports/predictions
      - reports/test_posts.csv
      - reports/tables: {cache: false}
      - reports/audit.json: {cache: false}
      - reports/details.json
    metrics:
      - reports/metrics.json: {cache: false}
    plots:
      - reports/plots/roc.csv: {cache: false, template: stages/lines.json, title: ROC, x: false_positive_rate, y: true_positive_rate}
      - reports/plots/loss.csv: {cache: false, template: stages/lines.json, title: Loss, x: epoch, y: loss}
      - reports/plots/accuracy.csv: {cache: false, template: stages/lines.json, title: Accuracy, x: epoch, y: accuracy}
      - reports/plots/confusion.csv: {cache: false, template: stages/counts.json, title: Confusion, x: predicted, y: actual}
