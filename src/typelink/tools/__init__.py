"""Live taggers and linkers, and the annotator that runs them on text."""

from typelink.tools.annotator import Annotator
from typelink.tools.base import Linker, Tagger
from typelink.tools.corenlp import CoreNLPTagger
from typelink.tools.flair import FlairTagger
from typelink.tools.hf import HuggingFaceTagger
from typelink.tools.names import NameLinker
from typelink.tools.spacy import SpacyLinker, SpacyTagger
from typelink.tools.spotlight import SpotlightLinker

__all__ = [
    "Annotator",
    "CoreNLPTagger",
    "FlairTagger",
    "HuggingFaceTagger",
    "Linker",
    "NameLinker",
    "SpacyLinker",
    "SpacyTagger",
    "SpotlightLinker",
    "Tagger",
]
