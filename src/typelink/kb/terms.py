"""The RDF terms that dumps and endpoints state their facts with."""

from typelink.kb.identifiers import NAMESPACES, YAGO

_DBO, _OWL, _RDF, _RDFS, _SCHEMA, _SKOS = (
    NAMESPACES[prefix] for prefix in ("dbo", "owl", "rdf", "rdfs", "schema", "skos")
)
_WDT = "http://www.wikidata.org/prop/direct/"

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
ALIAS = (f"{_SKOS}altLabel", f"{_SCHEMA}alternateName")

METACLASSES = frozenset({f"{_RDFS}Class", f"{_OWL}Class", f"{_OWL}Ontology"})
"""What has one of these is no entity."""
PAGE_CLASSES = frozenset({f"{_SCHEMA}Article", f"{_SCHEMA}Dataset"})
"""What Wikidata's dumps call their sitelinks and their own pages."""
UNKNOWN_VALUE = "/.well-known/genid/"
