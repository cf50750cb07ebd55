"""The names that `typelink kb get` knows, their official files, and where the results are kept."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.io.files import StrPath
from typelink.io.web import is_url

HOME = "TYPELINK_HOME"


class File(Struct, frozen=True, forbid_unknown_fields=True):
    role: str
    """Its argument of `build_kb`."""
    urls: list[str]
    sha256: str | None = None
    without: str | None = None
    """For an optional file, what is lost if it is missing."""
    on_request: bool = False
    """Whether it is fetched only for those who ask for QIDs or other languages."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(map(file_name, self.urls)))


class Release(Struct, frozen=True, forbid_unknown_fields=True):
    description: str
    needs: str
    """What a build takes."""
    registries: list[str]
    """The hosts that redirect to another, which holds the file."""
    files: dict[str, File]


def file_name(url: str) -> str:
    return url.rpartition("/")[2]


def releases() -> dict[str, Release]:
    """What can be downloaded, by name."""
    data = Path(__file__).with_name("catalogue.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, Release])


def data_folder() -> Path:
    """`$TYPELINK_HOME`, or else the user's data folder."""
    from platformdirs import user_data_path

    return Path(os.environ.get(HOME) or user_data_path("typelink")).expanduser().absolute()


def stored_path(name: str) -> Path:
    """Where the knowledge base of this name is, or would be."""
    return data_folder() / f"{name.lower()}.kb"


def locate_kb(source: StrPath) -> StrPath:
    """The file that a name such as `dbpedia` stands for. Any other source comes back as it is.

    A file of that name in the current folder comes first.
    """
    if not isinstance(source, str) or is_url(source) or os.path.isfile(source):  # noqa: PTH113
        return source
    if not source or Path(source).name != source:
        return source
    if os.path.isfile(path := stored_path(source)):  # noqa: PTH113
        return os.fspath(path)
    if source.lower() in releases():
        raise InputError(
            f"the knowledge base {source} has not been downloaded to {path.parent}; "
            f"run `typelink kb get {source.lower()}` once"
        )
    return source
