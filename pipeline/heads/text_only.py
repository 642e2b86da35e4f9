"""A linear probe on the text alone."""

from pipeline.layers.probe import Probe


class TextOnly(Probe):
    reads = {"text": ("pooled",)}


HEAD = TextOnly
