"""Assembling the page: the script, blocks of details, and an index of every mention."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from string import Template

import msgspec

from typelink.evaluation.align import Aligner, Scope
from typelink.evaluation.choices import Records, entries, records_name
from typelink.evaluation.columns import Annotations, read_annotations
from typelink.evaluation.names import DisplayNames
from typelink.evaluation.report.details import BLOCK, MAX_LINKS, MAX_TYPES
from typelink.evaluation.report.index import PageIndex
from typelink.evaluation.report.parts import PagePart, page_part
from typelink.evaluation.report.text import asset
from typelink.io.files import StrPath, open_output
from typelink.io.guard import protect_inputs
from typelink.io.offsets import CODE_POINTS
from typelink.io.terminal import printable
from typelink.kb import kb_files, open_kb
from typelink.kb.base import KnowledgeBase
from typelink.records import batches

_STYLES = ("text.css", "page.css")
_SCRIPTS = ("data", "storage", "plots", "mention", "list", "review", "corrections", "page")


def write_report(
    revised: Records,
    output: StrPath | None,
    *,
    gold: Records | None = None,
    title: str | None = None,
    setup: Mapping[str, str] | None = None,
    kb: StrPath | KnowledgeBase | None = None,
    scope: Scope = "all",
    labels: StrPath | None = None,
    offsets: str = CODE_POINTS,
) -> None:
    """Write revised records as one self-contained HTML file; `None` is standard output.

    Records revised with `explain` also show their score grids and reasons. With `gold`, the
    page shows the gain and what was fixed and broken; `kb`, `scope`, `labels` and `offsets` are
    then as for `evaluate`. `kb` also gives names to identifiers such as QIDs. `setup` says
    under the title how the records were made, such as `{"Method": "jpark"}`.
    """
    protect_inputs([revised, gold, *kb_files(kb), labels], [output])
    name = records_name(revised, "the revised data")
    kb = None if kb is None else open_kb(kb)
    names, aligner = DisplayNames(kb), Aligner(kb, scope, labels)
    truth = None if gold is None else read_annotations(gold, "gold", "the gold data", offsets)

    def parts() -> Iterator[PagePart]:
        first = 1
        for batch in batches(entries(revised, name, offsets), BLOCK // 2):
            yield page_part(batch, first, names, offsets, truth is not None)
            first += len(batch)

    write_page(parts(), output, PageIndex(name, names), truth, aligner, title or name, setup or {})


def write_page(
    parts: Iterable[PagePart],
    output: StrPath | None,
    index: PageIndex,
    gold: Annotations | None,
    aligner: Aligner,
    title: str,
    setup: Mapping[str, str],
) -> None:
    """Write each part's blocks as it comes, and the index last."""
    head, tail = _frame()
    with open_output(output) as page:
        page.write(head)
        for part in parts:
            index.add(part)
            page.writelines(_data("block", content.encode()) for _, content in part.blocks)
        summary = index.finish(gold, aligner) | {
            "title": printable(title),
            "setup": {name: printable(value) for name, value in setup.items()},
            "grid": {"types": MAX_TYPES, "links": MAX_LINKS},
        }
        page.write(_data("summary", msgspec.json.encode(summary).replace(b"<", rb"\u003c")))
        page.write(tail)


def _data(kind: str, content: bytes) -> bytes:
    return b'<script type="text/plain" class="%b">%b</script>\n' % (kind.encode(), content)


def _frame() -> list[bytes]:
    """The page before and after its data. Its policy lets only our script and style run."""

    def digest(text: str) -> str:
        return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

    scripts = [f"{name}.js" for name in _SCRIPTS]
    style, script = ("\n".join(map(asset, names)) for names in (_STYLES, scripts))
    page = Template(asset("page.html")).substitute(
        style=style, script=script, style_hash=digest(style), script_hash=digest(script)
    )
    return page.encode().split(b"<!-- data -->\n")
