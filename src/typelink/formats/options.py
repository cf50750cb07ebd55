"""The settings of the readers and writers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from typelink.io.files import StrPath
from typelink.io.offsets import CODE_POINTS

if TYPE_CHECKING:
    from typelink.corrections.table import CorrectionFiles
    from typelink.kb import Sources


@dataclass(frozen=True)
class FormatOptions:
    """How to read and write; `typelink convert --help` explains each setting."""

    gold: bool = False
    text: StrPath | None = None
    offsets: str = CODE_POINTS
    resource: str | None = None
    annotations: StrPath | None = None
    queries: StrPath | None = None
    spans: str = "trimmed"
    keep_unpaired: bool = False
    base: str = "http://example.org/documents/"
    link_spelling: str | None = None
    kb: "Sources | None" = None
    corrections: "CorrectionFiles | None" = None
