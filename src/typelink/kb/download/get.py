"""From a release's official files, or a mirror of them, to a stored knowledge base."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from typelink.errors import InputError, ServiceError, TypelinkError
from typelink.io.files import StrPath
from typelink.io.web import is_url
from typelink.kb.build import build_kb
from typelink.kb.download.catalogue import HOME, File, Release, releases, stored_path
from typelink.kb.download.sources import Folder, MissingError, Servers
from typelink.kb.store import StoredKB

log = logging.getLogger(__name__)

_REMEDY = "Run the command again to continue the download, or name another source with --mirror"


def get_kb(
    name: str,
    *,
    mirror: StrPath | None = None,
    qids: bool = False,
    languages: Sequence[str] = (),
    skip: Sequence[str] = (),
    progress: bool = False,
    **server: Any,
) -> StoredKB:
    """Download a knowledge base's files, build it, and store it under its name.

    An optional file that cannot be had is left out, unless the stored knowledge base has it. The
    downloads are kept for the next try after any failure. `server` holds a `Client`'s settings.
    """
    if (release := releases().get(name.lower())) is None:
        raise InputError(
            f"there is no knowledge base {name!r} to download; use {', '.join(releases())}, "
            "or make your own with `typelink kb build`"
        )
    files = _chosen(release, qids or bool(languages), skip)
    output = stored_path(name)
    downloads = output.with_suffix(".downloads")
    source = (
        Servers(release, mirror, downloads, progress, server)
        if mirror is None or is_url(mirror)
        else Folder(mirror)
    )
    log.info("%s will be built from these files, and stored as %s.", release.description, output)
    log.info("%s", "\n  ".join(source.describe(list(files.values()))))

    with _working_in(downloads):
        free = shutil.disk_usage(downloads).free / 1e9
        log.info("In full, it needs about %s. The disk has %.1f GB free.", release.needs, free)
        options: Any = {"languages": languages, "repair_ontology": True, "progress": progress}
        while True:
            sources, lacking = _fetch_all(source, files, output)
            log.info("Building the knowledge base.")
            try:
                kb = build_kb(output, **options, **sources)
                break
            except InputError as fault:
                if isinstance(source, Folder) or source.suspicious:
                    raise
                log.warning("%s; checking the downloads.", fault)
                source.suspicious = True
        if all(isinstance(error, MissingError) for error in lacking.values()):
            shutil.rmtree(downloads)
    for key, error in lacking.items():
        again = "" if isinstance(error, MissingError) else f" {_REMEDY}."
        log.warning("Without %s, %s.%s", files[key].names[0], files[key].without, again)
    return kb


def _chosen(release: Release, requested: bool, skip: Sequence[str]) -> dict[str, File]:
    optional = [key for key, file in release.files.items() if file.without]
    if unknown := [key for key in skip if key not in optional]:
        raise InputError(f"{unknown[0]!r} is no optional file; --skip takes {', '.join(optional)}")
    return {
        key: file
        for key, file in release.files.items()
        if key not in skip and (requested or not file.on_request)
    }


def _fetch_all(
    source: Servers | Folder, files: dict[str, File], output: Path
) -> tuple[dict[str, Any], dict[str, TypelinkError]]:
    """Each role's files, and the reason for each optional one that could not be had."""
    sources: dict[str, list[Path]] = defaultdict(list)
    lacking: dict[str, TypelinkError] = {}
    for number, (key, file) in enumerate(files.items(), 1):
        log.info("File %d of %d: %s", number, len(files), key)
        if any(path.name in file.names for path in sources[file.role]):
            continue
        try:
            path = source.fetch(file)
        except (MissingError, ServiceError) as error:
            if file.without is None and isinstance(error, MissingError):
                raise InputError(f"{error}; the knowledge base needs this file") from None
            if file.without is None:
                raise ServiceError(f"{error}\n{_REMEDY}.") from error
            if _would_lose(output, file, error):
                raise ServiceError(
                    f"{error}\nThe stored knowledge base is kept, as a new one would lack "
                    f"{file.names[0]}. {_REMEDY}, or build without it with --skip {key}."
                ) from error
            log.warning("%s; going on without it.", error)
            lacking[key] = error
            continue
        if not path.stat().st_size:
            raise InputError("the file is empty; try again, or use another mirror", str(path))
        sources[file.role].append(path)
    return sources, lacking


def _would_lose(output: Path, file: File, error: TypelinkError) -> bool:
    """Whether the stored knowledge base was built from this file, as far as one can tell."""
    try:
        return not set(file.names).isdisjoint(StoredKB(output).summary.sources.get(file.role, ()))
    except InputError:  # there is none, or it is of a newer format
        return output.exists() and not isinstance(error, MissingError)


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """Hold the folder for this run alone."""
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
    finally:
        lock.release()
