"""Writing choices back into the NAF files that they came from, with the rest left as it is."""

from collections import Counter
from collections.abc import Iterable

from lxml import etree
from msgspec.structs import replace

from typelink import __version__
from typelink.errors import InputError
from typelink.formats.draft import Span, checked_name
from typelink.formats.exports.choices import Choice, final_choices
from typelink.formats.markup import Element
from typelink.formats.places import in_place
from typelink.formats.splitting import RawDocument
from typelink.formats.tools.naf import ORIGINAL_TYPE, REVISED
from typelink.formats.tools.naf_layers import Naf
from typelink.kb.identifiers import entity_iri
from typelink.records import NIL, Entry

SUFFIX = ".naf"


class Revisions:
    """Records' choices by document, held until the NAF files come by."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.documents: dict[str, dict[Span, Choice]] = {}
        for entry in entries:
            if (name := str(entry.document.id)) in self.documents:
                raise InputError(
                    f"{entry.place}: a second document has the id {name!r}; rename one"
                )
            self.documents[name] = {
                choice.span: replace(choice, nil=_is_rejection(choice), fields={})
                for choice in final_choices(entry)
                if choice.type or choice.link or choice.nil
            }

    def write_back(self, raw: RawDocument, counts: Counter[str]) -> bytes:
        """The file with the types replaced, and each link put first among the references."""
        with in_place(raw.place):
            naf = Naf(raw.data)
            chosen = self.documents.get(naf.id or raw.name, self.documents.get(raw.name))
            if chosen is None:
                raise InputError(
                    f"no record has the id {naf.id or raw.name!r}; name only the NAF files "
                    "that the records came from"
                )
            written: set[Span] = set()
            for entity, spans in naf.entities():
                if found := [chosen[span] for span in spans if span in chosen]:
                    for choice in found:
                        checked_name(naf.text, choice.start, choice.end, choice.text)
                    _revise(entity, max(found, key=lambda choice: choice.confidence or 0))
                    written.update(choice.span for choice in found)
        counts.update(documents=1, mentions=len(written), unwritten=len(chosen) - len(written))
        _sign(naf.root)
        tree = naf.root.getroottree()
        return etree.tostring(tree, encoding="UTF-8", xml_declaration=True) + b"\n"


def _is_rejection(choice: Choice) -> bool:
    """NIL is worth a reference only where there was something to reject, as a date has not."""
    return choice.nil and choice.fields.get("link_status") != "no-candidates"


def _revise(entity: Element, choice: Choice) -> None:
    new = []
    if choice.link or choice.nil:
        link = {"reference": entity_iri(choice.link) if choice.link else NIL}
        score = {} if choice.confidence is None else {"confidence": str(choice.confidence)}
        new.append({"resource": REVISED, **link, **score})
    before = entity.get("type")
    if choice.type and choice.type != before:
        if before and entity.find(f"*/externalRef[@resource='{ORIGINAL_TYPE}']") is None:
            new.append({"resource": ORIGINAL_TYPE, "reference": before})
        try:
            entity.set("type", choice.type)
        except ValueError:
            raise InputError(f"XML cannot hold the type {choice.type!r:.60}; rename it") from None
    if not new:
        return
    references = entity.find("externalReferences")
    if references is None:
        references = _insert(entity, len(entity), etree.Element("externalReferences"))
    earlier = references.findall(f"externalRef[@resource='{REVISED}']")
    for attributes in new:
        first = attributes["resource"] == REVISED
        _insert(
            references, 0 if first else len(references), etree.Element("externalRef", attributes)
        )
    for element in earlier:
        references.remove(element)


def _sign(root: Element) -> None:
    header = root.find("nafHeader")
    if header is not None and header.find(f"*/lp[@name='{REVISED}']") is None:
        layer = header.find("linguisticProcessors[@layer='entities']")
        if layer is None:
            layer = etree.Element("linguisticProcessors", layer="entities")
            _insert(header, len(header), layer)
        _insert(layer, len(layer), etree.Element("lp", name=REVISED, version=__version__))


def _insert(parent: Element, index: int, child: Element) -> Element:
    """Add a child, indented as its siblings are."""
    if index == len(parent) > 0:
        child.tail, parent[-1].tail = parent[-1].tail, parent.text
    else:
        child.tail = parent.text
    parent.insert(index, child)
    return child
