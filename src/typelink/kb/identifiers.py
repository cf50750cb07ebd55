"""One spelling for each entity and each class, whichever tool or dump names it."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import compress, count
from urllib.parse import quote, unquote

DBPEDIA = "http://dbpedia.org/resource/"
WIKIDATA = "http://www.wikidata.org/entity/"
YAGO = "http://yago-knowledge.org/resource/"
OBO = "http://purl.obolibrary.org/obo/"

QID_PATTERN = "Q[1-9][0-9]{0,8}"
is_qid = re.compile(QID_PATTERN).fullmatch
is_display_title = re.compile(r"[a-z][A-Z]").match
"""Whether a name is like eBay or iPhone, whose pages are EBay and IPhone."""

_ENTITY = re.compile(
    r"""
      (?:https?://)?(?:www\.|(?P<wiki>[a-z-]+)\.)?(?:m\.)?wikipedia\.org/
        (?:wiki/(?P<page>[^#]+?)(?:\?\w+=[^#]*)?|w/index\.php\?(?:[^#]*&)?title=(?P<query>[^&#]+).*)
        (?:\#.*)?
    | (?:(?:https?://)?(?:www\.|m\.)?wikidata\.org/(?:entity/|wiki/(?:Special:EntityPage/)?)
        |https?://wikidata\.dbpedia\.org/(?:resource|page)/|wd:|wikidata:)(?P<item>Q[0-9]+)(?:[\#?/].*)?
    | (?:(?:https?://)?(?:www\.|(?P<chapter>[a-z-]+)\.)?dbpedia\.org/(?:resource|page)/
        |dbpedia:|dbr:)(?P<resource>.+)
    | (?:https?://(?:www\.)?yago-knowledge\.org/resource/|(?-i:yago:))(?P<yago>.+)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
).fullmatch
_PLAIN_RESOURCE = re.compile(
    f"{re.escape(DBPEDIA)}((?!Q[0-9])[0-9A-Z][!-$&-~]*)"
    f"|{re.escape(WIKIDATA)}(Q[0-9]+)|{re.escape(YAGO)}([!-$&-~]+)"
).fullmatch
_BEFORE_PLAIN_TITLE = re.compile(f"\n{re.escape(DBPEDIA)}(?!Q[0-9])(?=[0-9A-Z])").sub
_PLAIN_BYTES = bytes(code for code in range(33, 127) if code not in b":/%<")
_BEYOND_ASCII = bytes(range(128, 256))
_IRI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|(?:urn|mailto|tag|doi):").match
_OBO_TERM = re.compile(rf"{re.escape(OBO)}([A-Za-z]+)_(\w+)|([A-Za-z]+):(\w+)").fullmatch
_CHAPTERS = re.compile(r"http://([a-z-]+)\.dbpedia\.org/resource/").findall
_NEVER_IN_IRI = r'\x00-\x20"<>\[\\\]^`{|}\x7f-\x9f\ue000-\uf8ff\ufdd0-\ufdef\ufff0-\uffff'
_UNSAFE = re.compile(rf"[{_NEVER_IN_IRI}\U000e0000-\U0010ffff#%?]")
_UNSAFE_IN_IRI = re.compile(rf"[{_NEVER_IN_IRI}]|%(?![0-9A-Fa-f]{{2}})|#(?=.*#)")


def entity_key(link: str) -> str:
    """The spelling that all names of an entity share, short of redirects and same-as links.

    English Wikipedia and DBpedia give the bare title with underscores, and Wikidata the bare
    QID. Other IRIs, and the letter case of bare names, are left as they are.
    """
    if ":" not in link:  # the commonest spellings come first, for speed
        if "/" not in link and "%" not in link and "<" not in link:
            if not link.isascii():
                link = unicodedata.normalize("NFC", link)
            return link if " " not in link and link.isprintable() else "_".join(link.split())
    elif match := _PLAIN_RESOURCE(link):
        return match[1] or match[2] or "yago:" + match[3]
    link = _unbracketed(link)
    if not (match := _ENTITY(link)):
        return "%20".join(link.split()) if _IRI(link) else _tidy(link)
    if match["item"]:
        return match["item"].upper()
    if match["yago"]:
        return "yago:" + _tidy(match["yago"])
    title = match["page"] or match["resource"] or match["query"].replace("+", " ")
    return title_key(title, (match["wiki"] or match["chapter"] or "en").lower())


def entity_keys(links: Sequence[str]) -> list[str]:
    """`entity_key` of many links. Those that are keys already cost next to nothing."""
    text = "\n".join(links)
    if DBPEDIA in text:
        text = _BEFORE_PLAIN_TITLE("\n", f"\n{text}")[1:]
        keys = text.split("\n")
    else:
        keys = list(links)
    tidy = unicodedata.is_normalized("NFC", text) and text.replace("\n", "").isprintable()
    plain = _PLAIN_BYTES + _BEYOND_ASCII * tidy
    marks = text.encode(errors="replace").translate(None, plain).split(b"\n")
    if len(marks) != len(links):
        return list(map(entity_key, links))
    for place in compress(count(), marks):
        keys[place] = entity_key(links[place])
    return keys


def title_key(title: str, language: str = "en") -> str:
    """The key of a Wikipedia article."""
    title = _tidy(title)
    if title[:1].islower() and len(capital := title[0].upper()) == 1:  # as MediaWiki does
        title = capital + title[1:]
    if language != "en":
        return f"http://{language}.dbpedia.org/resource/{title}"
    return f"dbpedia:{title}" if is_qid(title) else title  # the radio station Q106 is no item


def yago3_key(key: str) -> str:
    """The article that a `yago:` key names in YAGO 3, such as `yago:Rome` or `yago:de/Rom`."""
    name = key.removeprefix("yago:")
    if "/" in name:
        language, _, title = name.partition("/")
        if len(language) in (2, 3) and language.isalpha() and language.islower():
            return title_key(title, language)
    return f"dbpedia:{name}" if is_qid(name) else name


def other_obo_key(key: str) -> str | None:
    """The IRI of an OBO identifier such as HP:0000118, or the identifier of such an IRI."""
    if match := _OBO_TERM(key):
        return f"{match[1]}:{match[2]}" if match[1] else f"{OBO}{match[3]}_{match[4]}"
    return None


def title_of(key: str) -> str | None:
    """The English Wikipedia title that a key stands for, if it can be one."""
    if key.startswith("dbpedia:"):
        return key.removeprefix("dbpedia:")
    return None if is_qid(key) or key.startswith("yago:") or _IRI(key) else key


def languages_of(keys: str) -> list[str]:
    """The languages of the articles, from other Wikipedias than the English, that keys name."""
    return _CHAPTERS(keys)


def entity_iri(link: str) -> str:
    """A valid IRI for a link: DBpedia's for a title, Wikidata's for a QID, else its own."""
    key = entity_key(link)
    if (title := title_of(key)) is not None:
        return DBPEDIA + _escaped(title)
    if is_qid(key):
        return WIKIDATA + key
    if key.startswith("yago:"):
        return YAGO + _escaped(key.removeprefix("yago:"))
    host, path, title = key.partition(".dbpedia.org/resource/")
    return _escaped(host, _UNSAFE_IN_IRI) + path + _escaped(title)


def is_iri(text: str) -> bool:
    """Whether Turtle and SPARQL accept the text as an absolute IRI."""
    from pyoxigraph import NamedNode

    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def _unbracketed(name: str) -> str:
    name = name.strip()
    return name[1:-1] if name.startswith("<") and name.endswith(">") else name


def _tidy(name: str) -> str:
    if "%" in name:
        try:
            name = unquote(name, errors="strict")
        except UnicodeDecodeError:  # no escape, but a per cent sign before two hex digits
            return "_".join(name.split())
    return "_".join(unicodedata.normalize("NFC", name).split())


def _escaped(text: str, unsafe: re.Pattern[str] = _UNSAFE) -> str:
    return unsafe.sub(lambda match: quote(match[0], safe=""), text)


NAMESPACES = {
    "dbo": "http://dbpedia.org/ontology/",
    "dbyago": "http://dbpedia.org/class/yago/",
    "dul": "http://www.ontologydesignpatterns.org/ont/dul/DUL.owl#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "schema": "http://schema.org/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "wd": WIKIDATA,
    "yago": YAGO,
}
_PREFIXES = {
    **{f"{prefix}:": prefix for prefix in NAMESPACES},
    **{iri.removeprefix("http://").lower(): prefix for prefix, iri in NAMESPACES.items()},
    "dbpedia:": "dbo",
    "dbpedia-owl:": "dbo",
    "wikidata:": "wd",
    "www.wikidata.org/wiki/": "wd",
    "wikidata.dbpedia.org/resource/": "wd",
}
_CLASS = re.compile(
    f"(?:https?://)?({'|'.join(map(re.escape, _PREFIXES))})(.+)", re.IGNORECASE | re.ASCII
).fullmatch
_YAGO3_OWN = re.compile(
    r"wordnet_(.+_[0-9]{9})|(wikicat_.+|yago[A-Z][A-Za-z]+)|wikicategory(_.+)"
).fullmatch
_YAGO3 = re.compile(r"[^:_]*1[0-9]{8}|Wikicat.+|Yago[A-Z][A-Za-z]+").fullmatch
_MACHINERY = (
    *("owl:", "rdf:", "rdfs:", "http://www.w3.org/ns/shacl", "http://wikiba.se/ontology"),
    *(NAMESPACES[prefix].removesuffix("#") for prefix in ("owl", "rdf", "rdfs")),
    *("http://www.wikidata.org/prop/", "http://www.wikidata.org/.well-known/"),
)
_DBO = re.compile(r"[A-Z][A-Za-z0-9-]*").fullmatch


def class_key(name: str) -> str:
    """One spelling for a class: `Person` for DBpedia's, `Person100007846` for YAGO 3's, `Q5`
    for Wikidata's, `schema:Person` and the like for other well-known vocabularies."""
    name = unicodedata.normalize("NFC", _unbracketed(name))
    prefix = None
    if match := _CLASS(name):
        prefix, name = _PREFIXES[match[1].lower()], _tidy(match[2])
    elif _IRI(name):
        scheme, rest = name.split(":", 1)
        return f"{scheme.lower()}:{rest}"
    if prefix in (None, "yago") and (match := _YAGO3_OWN(name)):
        words = (match[1] or match[2] or "wikicat" + match[3]).split("_")
        return "".join([word[:1].upper() + word[1:] for word in words])
    if prefix in (None, "dbo", "wd") or (prefix in ("yago", "dbyago") and _YAGO3(name)):
        return name
    return f"{prefix}:{name}"


def class_iris(key: str) -> list[str]:
    """The IRIs that can stand behind a class's key."""
    prefix, _, name = key.partition(":")
    if name and prefix in NAMESPACES:
        return [NAMESPACES[prefix] + name]
    if is_qid(key):
        return [WIKIDATA + key]
    if not _YAGO3(key):
        return [key if _IRI(key) else NAMESPACES["dbo"] + key]
    words = re.sub(r"(?<=.)(?=[A-Z]|[0-9]{9}$)", "_", key)  # their letter case is lost
    if key.startswith("Yago"):
        own = ["y" + key[1:]]
    elif key.startswith("Wikicat"):
        own = ["w" + words[1:], "wikicat_" + words[len("Wikicat_") :].capitalize()]
    else:
        own = [f"wordnet_{words.lower()}", f"wordnet_{words}"]
    return [NAMESPACES["dbyago"] + key, *(YAGO + name for name in own)]


def is_trivial(key: str) -> bool:
    """Whether a class holds everything, or belongs to the machinery of RDF or of Wikibase."""
    return key in ("Thing", "schema:Thing", "Q35120", "") or key.startswith(_MACHINERY)


def class_vocabulary(key: str) -> str:
    """The vocabulary whose classes are spelled like this one."""
    if is_qid(key):
        return "wikidata"
    if _YAGO3(key):
        return "yago"
    return "dbpedia" if _DBO(key) else "other"
