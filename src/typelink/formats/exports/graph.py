"""An RDF graph of entities with their types, names and mentions, in Turtle."""

from collections import Counter, defaultdict

from typelink.formats.exports.choices import choices
from typelink.formats.exports.nif import distinct, entity_term, phrase_term, phrases
from typelink.formats.exports.turtle import PREFIXES, document_iri, label_term, literal
from typelink.formats.source import Options
from typelink.records import Entry, Mention

SUFFIX = ".ttl"
HEADER = f"""{PREFIXES}\
@prefix gaf: <http://groundedannotationframework.org/gaf#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
""".encode()


def encode(entry: Entry, options: Options, counts: Counter[str]) -> bytes:
    """A document's entities, and its mentions as in NIF."""
    document, text = document_iri(entry.document.id, options.base), entry.document.text
    chosen = choices(entry)
    terms = {choice[:2]: entity_term(document, choice) for choice in reversed(chosen)}
    anaphors = set()  # a chain's members with no candidates, such as pronouns, are not names
    for chain in entry.document.coreference or ():
        names = [index for index in chain.mentions if _is_name(entry.mentions[index])]
        for index in set(chain.mentions).difference(names) if names else ():
            anaphors.add(span := chosen[index][:2])
            if not chosen[index].link:
                terms[span] = terms[chosen[names[0]][:2]]

    answers = [(choice, terms[choice[:2]]) for choice in distinct(chosen, counts)]
    entities: dict[str, dict[str, None]] = defaultdict(dict)
    for choice, term in answers:
        facts = entities[term]
        if choice.type:
            facts[f"a {label_term(choice.type)}"] = None
        if choice.text and choice[:2] not in anaphors:
            facts[f"rdfs:label {literal(choice.text)}"] = None
        facts[f"gaf:denotedBy {phrase_term(document, text, choice)}"] = None
    parts = [f"\n{term} " + " ;\n    ".join(facts) + " .\n" for term, facts in entities.items()]
    return ("".join(parts) + phrases(document, text, answers)).encode()


def _is_name(mention: Mention) -> bool:
    return bool(mention.types or mention.links)
