"""Where a release's files come from: their official hosts, or a mirror."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from typelink.errors import InputError, ServiceError, TypelinkError
from typelink.io.files import StrPath
from typelink.io.web import Client, StatusError, display_url
from typelink.kb.download.catalogue import File, Release, file_name
from typelink.kb.download.transfer import Transfer
from typelink.kb.readers.streams import streams

_MISSING = (403, 404, 410)  # an object store that cannot be listed says 403


class MissingError(TypelinkError):
    """The source has no such file."""


class Folder:
    """A mirror on disk, whose files are read where they are."""

    def __init__(self, mirror: StrPath) -> None:
        name = os.fspath(mirror)
        local = url2pathname(urlsplit(name).path) if name.startswith("file://") else name
        self._folder = Path(local).expanduser()
        if not name or not self._folder.is_dir():
            raise InputError(f"the mirror {name!r} is neither a folder nor an http(s):// address")

    def describe(self, files: list[File]) -> list[str]:
        return [f"From the folder {self._folder}:", *(" or ".join(f.names) for f in files)]

    def fetch(self, file: File) -> Path:
        for url in file.urls:
            for tail in _tails(url):
                if (path := self._folder / tail).is_file():
                    _has_checksum(path, file)
                    return path
        raise MissingError(f"the folder {self._folder} has no {' or '.join(file.names)}")


class Servers:
    """The official hosts, or else the one at `mirror`."""

    def __init__(
        self,
        release: Release,
        mirror: StrPath | None,
        folder: Path,
        progress: bool,
        settings: dict[str, Any],
    ) -> None:
        self._folder, self._progress, self._settings = folder, progress, settings
        self._registries = release.registries
        self.suspicious = False
        """Whether to unpack each download, as is otherwise done only where it may not be whole."""
        self._mirror = Client(str(mirror), **settings) if mirror else None

    def describe(self, files: list[File]) -> list[str]:
        if self._mirror:
            heading = f"From {display_url(self._mirror.url)}:"
            return [heading, *(" or ".join(file.names) for file in files)]
        hosts = dict.fromkeys(urlsplit(url).netloc for file in files for url in file.urls)
        note = " (which redirects to the host that holds a file)"
        heading = " and ".join(host + note * (host in self._registries) for host in hosts)
        return [f"From {heading}:", *("\n    or else ".join(file.urls) for file in files)]

    def fetch(self, file: File) -> Path:
        """Try each address in turn. A file that was begun and is then refused has failed."""
        failure, refusals = None, {}
        for url, client, paths in self._addresses(file):
            target = self._folder / file_name(url)
            with closing(client):
                for path in paths:
                    try:
                        return self._download(Transfer(client, path, target, self._progress), file)
                    except ServiceError as error:
                        if not isinstance(error, StatusError) or error.status not in _MISSING:
                            failure = failure or error
                            break
                        refusals[target] = error
        begun = (error for target, error in refusals.items() if target.exists())
        if failure := failure or next(begun, None):
            raise failure
        raise MissingError("; ".join(f"{t.name} is missing: {e}" for t, e in refusals.items()))

    def _addresses(self, file: File) -> Iterator[tuple[str, Client, list[str]]]:
        for url in file.urls:
            if self._mirror:
                yield url, self._mirror, [f"/{tail}" for tail in _tails(url)]
            else:
                forwards = urlsplit(url).netloc in self._registries
                yield url, Client(url, any_host=forwards, **self._settings), [""]

    def _download(self, transfer: Transfer, file: File) -> Path:
        """A file that was pieced together and turns out damaged is fetched once more, whole."""
        target = transfer.target
        for last in (False, True):
            transfer.run()
            try:
                if not _has_checksum(target, file) and (self.suspicious or not transfer.whole):
                    self._unpack(target)
                break
            except InputError as error:
                transfer.discard()
                if last or not transfer.resumed:
                    raise ServiceError(f"the download of {target.name} failed: {error}") from error
        return target

    def _unpack(self, path: Path) -> None:
        """A compressed file carries checksums of its own. With bzip2, this takes minutes."""
        for stream in streams(path, self._folder, self._progress):
            while stream.data.read(1 << 20):
                pass


def _has_checksum(path: Path, file: File) -> bool:
    """Whether a file has its known checksum. Those are other users' records, so a difference
    earns only a warning."""
    if file.sha256 is None:
        return False
    with path.open("rb") as data:
        found = hashlib.file_digest(data, "sha256").hexdigest()
    if found != file.sha256:
        logging.getLogger(__name__).warning(
            "%s has the SHA-256 checksum %s, where %s is on record. It may be another release.",
            *(path.name, found, file.sha256),
        )
    return found == file.sha256


def _tails(url: str) -> list[str]:
    """Where a mirror may keep a file: under its host and path, or any end of that."""
    parts = url.partition("://")[2].split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
