"""Knowledge bases: entities' classes, from a stored file or a SPARQL endpoint."""

from typelink.files import StrPath
from typelink.kb.base import KnowledgeBase
from typelink.kb.build import build_kb
from typelink.kb.sparql import SparqlKB
from typelink.kb.store import StoredKB
from typelink.web import is_url

__all__ = ["KnowledgeBase", "SparqlKB", "StoredKB", "build_kb", "open_kb"]


def open_kb(source: StrPath) -> KnowledgeBase:
    """Open a file made by `build_kb`, or the SPARQL endpoint at an `http(s)://` address."""
    return SparqlKB(str(source)) if is_url(source) else StoredKB(source)
