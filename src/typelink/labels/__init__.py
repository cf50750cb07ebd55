"""What a tagger's labels mean: their types in a model, and their classes in a knowledge base."""

from typelink.labels.maps import LABEL_MAPS, LabelMap, load_label_map
from typelink.labels.resolution import PASSED, UNTYPED, Labels
from typelink.labels.words import without_position

__all__ = [
    "LABEL_MAPS",
    "PASSED",
    "UNTYPED",
    "LabelMap",
    "Labels",
    "load_label_map",
    "without_position",
]
