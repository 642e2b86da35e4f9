"""What a post is used for in a fold."""

UNUSED, TRAIN, VALIDATION, TEST = -1, 0, 1, 2
ROLE_NAMES = {"train": TRAIN, "validation": VALIDATION, "test": TEST}
