"""Reading NAF as NewsReader and PIKES write it: entities, chains and semantic roles."""

import re
from collections import defaultdict
from collections.abc import Iterator

from typelink.formats.draft import Draft, Span, candidates, link_candidates
from typelink.formats.markup import Element
from typelink.formats.options import FormatOptions
from typelink.formats.places import parse_number
from typelink.formats.splitting import Context, RawDocument, whole_file
from typelink.formats.tools.naf_layers import Naf
from typelink.io.files import StrPath
from typelink.records import Candidates, Record

SUFFIXES = (".naf", ".xml")
REVISED = "typelink"
ORIGINAL_TYPE = "typelink-original-type"

_SCORED_TYPE = "value-confidence"  # PIKES' alternatives to the type; its "value" is a number
_is_no_link = re.compile(f"value$|{_SCORED_TYPE}$|{ORIGINAL_TYPE}$|wn\\d|wordnet", re.I).match
_propbank = re.compile(r"(?:[RC]-)?A(?:rg)?(\d|M-\w+)", re.I).fullmatch
_REFERENCES = "externalReferences/externalRef"


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """A file is a document."""
    yield whole_file(path)


def parse(raw: RawDocument, context: Context) -> Record:
    """One file."""
    naf = Naf(raw.data)
    draft = Draft(naf.text, naf.id)
    linked = defaultdict(list)
    for element in naf.root.iterfind("linkedEntities/linkedEntity"):
        if targets := element.findall("span/target"):
            linked[naf.offsets(targets)].append(element)

    entities = list(naf.entities())
    for entity, spans in entities:
        for span in spans:
            references = linked.get(span, []) + entity.findall(_REFERENCES)
            draft.add(*span, **_fields(entity, references, context.options.resource))
    for _, spans in entities:
        draft.chain((span, None) for span in spans)
    for chain in naf.root.iterfind("coreferences/coref"):
        if not chain.get("type", "").lower().startswith("event"):
            members = (span.findall("target") for span in chain.iterfind("span"))
            draft.chain(naf.phrase(targets) for targets in members if targets)
    for predicate in naf.root.iterfind("srl/predicate"):
        _add_roles(naf, predicate, draft)
    return draft.record()


def _fields(entity: Element, references: list[Element], wanted: str | None) -> Record:
    """An entity's candidates. Its links are one resource's: by default, the one with most."""
    groups: dict[str, list[Element]] = defaultdict(list)
    for reference in references:
        groups[reference.get("resource", "")].append(reference)
    linkers = [name for name in groups if not _is_no_link(name)]
    retyped = wanted is None and ORIGINAL_TYPE in groups
    wanted = wanted or max(
        linkers, key=lambda name: (name == REVISED, len(groups[name])), default=None
    )
    types: Candidates = entity.get("type")
    if wanted != REVISED and not retyped:
        types = _candidates(groups[_SCORED_TYPE] or groups[ORIGINAL_TYPE]) or types
    links = [] if wanted is None else groups[wanted]
    return {
        "types": types,
        "links": link_candidates(map(_scored, links)),
        "classes": {
            _reference(link): classes
            for link in links
            if (classes := [f"{c.get('source')}:{c.get('label')}" for c in link.iter("type")])
        },
    }


def _candidates(references: list[Element]) -> Candidates:
    return candidates(map(_scored, references))


def _scored(reference: Element) -> tuple[str, float | None]:
    return _reference(reference), _confidence(reference)


def _reference(element: Element) -> str:
    """The English entity, which NewsReader nests in one of another language."""
    if element.get("reftype", "en") != "en":
        element = next(element.iterfind("externalRef[@reftype='en']"), element)
    return element.get("reference", "").strip()


def _confidence(element: Element) -> float | None:
    value = element.get("confidence")
    return parse_number(value, "the confidence", float, element.sourceline) if value else None


def _probability(element: Element, default: float) -> float:
    value = _confidence(element)
    return value if value is not None and 0 < value <= 1 else default


def _add_roles(naf: Naf, predicate: Element, draft: Draft) -> None:
    """PropBank's role for each argument that is a mention, and FrameNet's frames as rivals."""
    lemma = naf.name(predicate.findall("span/target"))
    arguments: dict[Span, Element] = {}
    for role in predicate.iterfind("role"):
        targets = role.findall("span/target")
        if targets and (span := draft.mention_at(*naf.phrase(targets))):
            arguments.setdefault(span, role)
            if lemma and (match := _propbank(role.get("semRole", ""))):
                label = f"{lemma}:Arg{match[1].upper().replace('M-', 'm-', 1)}"
                draft.role(span, label, _probability(role, _probability(predicate, 1.0)))

    frames = _framenet(predicate)
    elements = [_framenet(role) for role in arguments.values()]
    labelings = []
    for frame, reference in frames.items():
        roles = [
            next((name for name in names if name.startswith(f"{frame}@")), None)
            for names in elements
        ]
        if any(roles):
            labelings.append({"roles": roles, "score": _probability(reference, 1 / len(frames))})
    if labelings:
        draft.frame(list(arguments), labelings)


def _framenet(element: Element) -> dict[str, Element]:
    return {
        _reference(each): each
        for each in element.iterfind(_REFERENCES)
        if each.get("resource", "").lower() == "framenet"
    }
