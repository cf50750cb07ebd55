"""The model file: JSON with a format version."""

import codecs
from functools import cache
from importlib import resources
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from typelink.errors import InputError
from typelink.io.files import StrPath, open_bytes, open_output
from typelink.model.counts import ClassCounts
from typelink.model.migrations import migrate
from typelink.model.parameters import Parameters
from typelink.model.settings import JparkSettings, Psl4eaSettings, Scale

FORMAT = 3
PACKAGED = ("dbpedia", "yago", "wikidata")
MAX_BYTES = 256 << 20


class FittedInput(Struct):
    """One file, or one run of records, that a model was fitted on."""

    name: str
    role: str
    documents: int
    mentions: int
    sha256: str | None = None


class _Header(Struct):
    typelink_model: Annotated[int, Meta(ge=1)]


class Model(_Header):
    """What `fit` learns: counts of labels by class set, and each method's parameters."""

    vocabulary: str
    fitted_on: list[FittedInput]
    psl4ea: Psl4eaSettings
    jpark: JparkSettings
    counts: ClassCounts
    """For the papers' methods."""
    contextual: Parameters
    held_out: dict[str, float] = {}
    """Each method's F1 gain on documents held out while fitting."""
    class_names: dict[str, str] = {}
    """The name of each kept class that is not known by its key."""
    type_scale: Scale = Scale()
    link_scale: Scale = Scale()
    """How the scores of the tools that it was fitted to are read."""
    links_only: bool = False
    """Whether it was fitted on no types. It then serves any classes, as a packaged model does."""

    def save(self, path: StrPath | None) -> None:
        """Write the model, whole or not at all."""
        with open_output(path) as stream:
            stream.write(msgspec.json.encode(self) + b"\n")

    @staticmethod
    def load(path: StrPath) -> "Model":
        """Read a model file."""
        with open_bytes(path) as stream:
            text = stream.read(MAX_BYTES).removeprefix(codecs.BOM_UTF8)
        try:
            version = msgspec.json.decode(text, type=_Header).typelink_model
            if version > FORMAT:
                raise InputError(
                    f"{path}: the model has format {version}, and this typelink reads up to "
                    f"{FORMAT}; upgrade typelink"
                )
            if version == FORMAT:
                return msgspec.json.decode(text, type=Model)
            stored = migrate(msgspec.json.decode(text), packaged("dbpedia").contextual)
            return msgspec.convert(stored, Model)
        except (
            msgspec.DecodeError,
            UnicodeDecodeError,
            RecursionError,
            KeyError,
            TypeError,
        ) as error:
            raise InputError(
                f"{path}: not a typelink model, or a damaged one ({error}); "
                "make one with `typelink fit`"
            ) from None


@cache
def packaged(vocabulary: str) -> Model:
    """The model that ships for a class vocabulary and the CoNLL labels."""
    if vocabulary not in PACKAGED:
        raise InputError(
            "no packaged model knows this knowledge base's classes (there are models for DBpedia, "
            "YAGO 3 and Wikidata); make one with `typelink fit --candidates FILE --kb KB -o MODEL`,"
            " which needs no gold data, and pass it with --model. If these are DBpedia's "
            "classes, build the knowledge base again with --taxonomy"
        )
    with resources.as_file(
        resources.files("typelink") / f"model/packaged/{vocabulary}.json"
    ) as path:
        return Model.load(path)
