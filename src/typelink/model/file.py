"""The model file: readable JSON with a format version."""

import codecs
from functools import cache
from importlib import resources

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.io.files import StrPath, open_bytes, open_output
from typelink.model.counts import ClassCounts
from typelink.model.parameters import Parameters
from typelink.model.settings import JparkSettings, Psl4eaSettings

FORMAT = 1
PACKAGED = ("dbpedia", "yago", "wikidata")
MAX_BYTES = 256 << 20


class Source(Struct):
    """One file, or one run of records, that a model was fitted on."""

    name: str
    role: str
    documents: int
    mentions: int


class _Header(Struct):
    typelink_model: int


class Model(_Header):
    """What `fit` learns: counts of labels by class set, and each method's parameters."""

    vocabulary: str
    fitted_on: list[Source]
    psl4ea: Psl4eaSettings
    jpark: JparkSettings
    counts: ClassCounts
    """For the papers' methods."""
    contextual: Parameters
    held_out: dict[str, float] = {}
    """Each method's F1 gain on documents held out while fitting."""
    class_names: dict[str, str] = {}
    """The name of each kept class that is not known by its key."""

    def save(self, path: StrPath | None) -> None:
        """Write the model, whole or not at all."""
        with open_output(path) as stream:
            stream.write(_layout(msgspec.to_builtins(self), "").encode() + b"\n")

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
            return msgspec.json.decode(text, type=Model)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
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


def _layout(value: object, indent: str) -> str:
    """JSON with one line for each row of a table."""
    line = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    inner = indent + " "
    if len(line) > 100 and isinstance(value, dict) and len(indent) < 6 and "classes" not in value:
        items = [f"{inner}{_layout(k, inner)}: {_layout(v, inner)}" for k, v in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if len(line) > 200 and isinstance(value, list) and isinstance(value[0], dict | list | tuple):
        return "[\n" + ",\n".join(inner + _layout(v, inner) for v in value) + f"\n{indent}]"
    return line
