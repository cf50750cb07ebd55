"""Live taggers and linkers, and the annotator that runs them on text."""

from typelink.tools.annotator import Annotator
from typelink.tools.base import Linker, Tagger
from typelink.tools.corenlp import CoreNLPTagger
from typelink.tools.flair import FlairTagger
from typelink.tools.gliner import GlinerTagger
from typelink.tools.hf import HuggingFaceTagger
from typelink.tools.names import NameLinker
from typelink.tools.reconcile import ReconciliationLinker
from typelink.tools.spacy import SpacyLinker, SpacyTagger
from typelink.tools.spotlight import SpotlightLinker

__all__ = [
    "Annotator",
    "CoreNLPTagger",
    "FlairTagger",
    "GlinerTagger",
    "HuggingFaceTagger",
    "Linker",
    "NameLinker",
    "ReconciliationLinker",
    "SpacyLinker",
    "SpacyTagger",
    "SpotlightLinker",
    "Tagger",
]
