"""What a post is used for in a fold."""

import numpy as np
import pyarrow as pa

UNUSED, TRAIN, VALIDATION, TEST = -1, 0, 1, 2
ROLE_NAMES = {"train": TRAIN, "validation": VALIDATION, "test": TEST}


def roles_in(table: pa.Table) -> np.ndarray:
    """[folds, posts] from a table that the split stage wrote."""
    return np.stack([table[name].to_numpy() for name in table.column_names if name.startswith("fold_")])
