"""The RDF terms that dumps and endpoints state their facts with."""

from typelink.kb.identifiers import NAMESPACES, OBO, YAGO

_DBO, _OWL, _RDF, _RDFS, _SCHEMA, _SKOS = (
    NAMESPACES[prefix] for prefix in ("dbo", "owl", "rdf", "rdfs", "schema", "skos")
)
_WDT = "http://www.wikidata.org/prop/direct/"
_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

TYPE = f"{_RDF}type"
INSTANCE_OF = f"{_WDT}P31"
SUBCLASS = (f"{_RDFS}subClassOf", f"{_WDT}P279")
REDIRECT = f"{_DBO}wikiPageRedirects"
DISAMBIGUATES = f"{_DBO}wikiPageDisambiguates"
SAME_AS = f"{_OWL}sameAs"
ABOUT = f"{_SCHEMA}about"
"""From a Wikipedia article to its entity."""
PAGE = (f"{_SCHEMA}sameAs", f"{_SCHEMA}mainEntityOfPage", f"{_SCHEMA}url", f"{YAGO}hasWikipediaUrl")
"""From an entity to its Wikipedia article."""
LABEL = (f"{_SKOS}prefLabel", f"{_RDFS}label")
ALIAS = (f"{_SKOS}altLabel", f"{_SCHEMA}alternateName", f"{OBO_IN_OWL}hasExactSynonym")
LOOSE_ALIAS = (
    f"{_SKOS}hiddenLabel",
    *(f"{OBO_IN_OWL}has{kind}Synonym" for kind in ("Related", "Narrow", "Broad")),
)
"""Names by which text may mention a thing, though they do not mean quite the same."""
DEFINITION = (
    *(f"{_SKOS}definition", f"{OBO}IAO_0000115", f"{OBO_IN_OWL}hasDefinition"),
    *(f"{_SCHEMA}description", "https://schema.org/description"),
    *("http://purl.org/dc/terms/description", "http://purl.org/dc/elements/1.1/description"),
)
COMMENT = (f"{_RDFS}comment", f"{_SKOS}scopeNote", f"{_DBO}abstract")
DESCRIPTION = (*DEFINITION, *COMMENT)
"""The best first."""
XL_LABELS = {_XL + name: _SKOS + name for name in ("prefLabel", "altLabel", "hiddenLabel")}
"""SKOS-XL's properties, which lead to a node, and the plain ones that they stand for."""
NODE_TEXT = (f"{_XL}literalForm", f"{_RDF}value")
"""From a node that stands for a label or a definition to its text."""
BROADER = (f"{_SKOS}broader", f"{_SKOS}broaderTransitive")
NARROWER = (f"{_SKOS}narrower", f"{_SKOS}narrowerTransitive")
DEPRECATED = f"{_OWL}deprecated"
REPLACED_BY = (f"{OBO}IAO_0100001", f"{OBO_IN_OWL}replacedBy")
FORMER_ID = f"{OBO_IN_OWL}hasAlternativeId"

OWL_CLASS = f"{_OWL}Class"
CLASS = frozenset({f"{_RDFS}Class", OWL_CLASS})
CONCEPT = f"{_SKOS}Concept"
METACLASSES = CLASS | {
    f"{_OWL}Ontology",
    *(_SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    f"{_XL}Label",
}
"""What has one of these is no individual."""
NOT_OF_INDIVIDUALS = METACLASSES | {CONCEPT}
PAGE_CLASSES = frozenset({f"{_SCHEMA}Article", f"{_SCHEMA}Dataset"})
"""What Wikidata's dumps call their sitelinks and their own pages."""
UNKNOWN_VALUE = "/.well-known/genid/"
