"""Ontologies in the OBO format, such as the Human Phenotype Ontology and ChEBI."""

import io
import re
from typing import Any

from typelink.kb.facts import Facts, Rank
from typelink.kb.identifiers import entity_key
from typelink.kb.readers.streams import Stream
from typelink.kb.readers.triples import ALIAS_WEIGHT

is_obo = re.compile(rb"\s*format-version: |(?s:.*\n)?\[Term\]\s+id:").match


def read(stream: Stream, wanted: set[str], facts: Facts) -> None:
    """Take the terms, with their parents, names and former identifiers."""
    import fastobo

    start = b"\n" if stream.head.startswith(b"[") else b""  # fastobo needs a header, however empty
    text = start + b"\n".join(stream.data.read().splitlines()) + b"\n"
    try:
        for frame in fastobo.iter(io.BytesIO(text), threads=1):
            if isinstance(frame, fastobo.term.TermFrame):
                _take(frame, wanted, facts)
    except SyntaxError as error:
        cause = f"cut short, or not valid OBO: {error.msg}, in {(error.text or '')[:80]!r}"
        raise stream.error((error.lineno or 1) - len(start), cause) from error
    except (ValueError, OSError) as error:
        raise stream.error(None, f"not valid OBO: {error}") from error


def _take(frame: Any, wanted: set[str], facts: Facts) -> None:
    term, obsolete = str(frame.id), False
    key = entity_key(term)
    for clause in frame:
        match clause.raw_tag():
            case "is_a" if "taxonomy" in wanted:
                facts.add_parents(term, [str(clause.term)])
            case "is_obsolete":
                obsolete = clause.obsolete
            case "name" if "labels" in wanted:
                facts.add_label(key, clause.name, Rank.PREFERRED)
                if "names" in wanted:
                    facts.add_name(clause.name, key, 1.0)
            case "synonym" if "labels" in wanted:
                if clause.synonym.scope == "EXACT":
                    facts.add_label(key, clause.synonym.desc, Rank.ALIAS)
                if "names" in wanted:
                    facts.add_name(clause.synonym.desc, key, ALIAS_WEIGHT)
            case "alt_id" if "redirects" in wanted:
                facts.add_link("redirects", entity_key(str(clause.alt_id)), key)
            case "replaced_by" if "redirects" in wanted:
                facts.add_link("redirects", key, entity_key(str(clause.term)))
    if "types" in wanted and not obsolete:
        facts.add_concept(term)
