"""From a release's official files, or a mirror of them, to a stored knowledge base."""

import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from filelock import FileLock, Timeout

from typelink.errors import InputError, ServiceError, TypelinkError
from typelink.io.files import StrPath
from typelink.io.web import Client, StatusError, display_url, is_url
from typelink.kb.build import build_kb
from typelink.kb.download.catalogue import HOME, File, releases, stored_path
from typelink.kb.download.transfer import Transfer
from typelink.kb.readers.streams import streams
from typelink.kb.store import StoredKB

log = logging.getLogger(__name__)

_MISSING = (403, 404, 410)  # an object store that cannot be listed says 403


def get_kb(
    name: str,
    *,
    mirror: StrPath | None = None,
    qids: bool = False,
    progress: bool = False,
    **server: Any,
) -> StoredKB:
    """Download a knowledge base's files, build it, and store it under its name.

    After a failure, an earlier knowledge base is still there, and so are the downloads for the
    next try. `server` holds a `Client`'s settings.
    """
    if (release := releases().get(name.lower())) is None:
        raise InputError(
            f"there is no knowledge base {name!r} to download; use {', '.join(releases())}, "
            "or make your own with `typelink kb build`"
        )
    files = [file for file in release.files if qids or not file.qids]
    output = stored_path(name)
    downloads = output.with_suffix(".downloads")
    source = (
        _Servers(mirror, downloads, progress, server)
        if mirror is None or is_url(mirror)
        else _Folder(mirror)
    )
    log.info("%s will be built from these files, and stored as %s.", release.description, output)
    log.info("%s", source.describe(files))

    with _working_in(downloads):
        sources: dict[str, Any] = defaultdict(list)
        lacking = []
        for number, file in enumerate(files, 1):
            log.info("File %d of %d: %s", number, len(files), file.name)
            try:
                path = source.fetch(file)
            except _MissingError as error:
                if file.without is None:
                    raise InputError(f"{error}; the knowledge base needs this file") from None
                log.warning("%s; going on without it.", error)
                lacking.append(file)
                continue
            if not path.stat().st_size:
                raise InputError("the file is empty; try again, or use another mirror", str(path))
            sources[file.role].append(path)
        log.info("Building the knowledge base.")
        kb = build_kb(output, progress=progress, **sources)
    for file in lacking:
        log.warning("Without %s, %s.", file.name, file.without)
    return kb


class _MissingError(TypelinkError):
    """The source has no such file."""


class _Folder:
    """A mirror on disk, whose files are read where they are."""

    def __init__(self, mirror: StrPath) -> None:
        name = os.fspath(mirror)
        local = url2pathname(urlsplit(name).path) if name.startswith("file://") else name
        self._folder = Path(local).expanduser()
        if not name or not self._folder.is_dir():
            raise InputError(f"the mirror {name!r} is neither a folder nor an http(s):// address")

    def describe(self, files: list[File]) -> str:
        return _listing(f"From the folder {self._folder}:", [file.name for file in files])

    def fetch(self, file: File) -> Path:
        for tail in _tails(file):
            if (path := self._folder / tail).is_file():
                return path
        raise _MissingError(f"the folder {self._folder} has no {file.name}")


class _Servers:
    """The official hosts, or else the one at `mirror`."""

    def __init__(
        self, mirror: StrPath | None, folder: Path, progress: bool, settings: dict[str, Any]
    ) -> None:
        self._folder, self._progress, self._settings = folder, progress, settings
        self._mirror = Client(str(mirror), **settings) if mirror else None

    def describe(self, files: list[File]) -> str:
        if self._mirror:
            return _listing(f"From {display_url(self._mirror.url)}:", [f.name for f in files])
        hosts = dict.fromkeys(urlsplit(file.url).netloc for file in files)
        note = " (which redirects to the host that holds it)"
        return _listing(f"From {' and '.join(hosts)}:", [f.url + note * f.forwarded for f in files])

    def fetch(self, file: File) -> Path:
        client = self._mirror or Client(file.url, any_host=file.forwarded, **self._settings)
        with closing(client):
            for path in [f"/{tail}" for tail in _tails(file)] if self._mirror else [""]:
                try:
                    return self._download(client, path, self._folder / file.name)
                except ServiceError as error:
                    if not isinstance(error, StatusError) or error.status not in _MISSING:
                        raise ServiceError(
                            f"{error}\nRun the command again to continue the download, or name "
                            "another source with --mirror."
                        ) from error
                    refusal = error
        raise _MissingError(f"{file.name} is missing: {refusal}")

    def _download(self, client: Client, path: str, target: Path) -> Path:
        """A file that was pieced together and turns out damaged is fetched once more, whole."""
        transfer = Transfer(client, path, target, self._progress)
        for last in (False, True):
            transfer.run()
            try:
                self._verify(target)
                break
            except InputError as error:
                transfer.discard()
                if last or not transfer.resumed:
                    raise ServiceError(f"the download of {target.name} failed: {error}") from error
        return target

    def _verify(self, path: Path) -> None:
        """No checksums are published, but a compressed file carries its own."""
        for stream in streams(path, self._folder, self._progress):
            while stream.data.read(1 << 20):
                pass


def _tails(file: File) -> list[str]:
    """Where a mirror may keep a file: under its host and path, or any end of that."""
    parts = file.url.partition("://")[2].split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _listing(heading: str, lines: list[str]) -> str:
    return "\n  ".join([heading, *lines])


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """Hold the folder for this run alone, and remove it if the run succeeds."""
    lock = FileLock(folder.with_suffix(".lock"), blocking=False)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise TypelinkError(f"another `typelink kb get` is working in {folder}") from None
    except OSError as error:
        raise InputError(
            f"cannot write to {folder.parent}: {error.strerror}; set {HOME} to another folder"
        ) from error
    try:
        folder.mkdir(exist_ok=True)
        yield
        shutil.rmtree(folder)
    finally:
        lock.release()
