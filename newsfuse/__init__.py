"""Score posts with a model that newsfuse trained."""

from pipeline.corpus.post import Post
from pipeline.errors import UserError
from pipeline.prediction.detector import Detector
from pipeline.prediction.result import Explanation, Neighbour, Prediction

__all__ = ["Detector", "Explanation", "Neighbour", "Post", "Prediction", "UserError"]
