"""A linear probe on the image alone."""

from pipeline.layers.probe import Probe


class ImageOnly(Probe):
    reads = {"image": ("pooled",)}


HEAD = ImageOnly
