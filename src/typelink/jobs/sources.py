"""From the files, folders and globs that a user names to a list of input files."""
# Paths are strings here: on a million small files, pathlib costs as much as the work.
# ruff: noqa: PTH100, PTH112, PTH122, PTH202, PTH207

import glob
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from typelink.errors import InputError
from typelink.io.files import StrPath, plain_name


class Source(NamedTuple):
    """One input file, or `-` for standard input."""

    path: str
    name: str
    """Its path below the folder that holds all the inputs."""
    size: int
    """Bytes on disk; 0 for a stream."""
    partner: str | None = None
    """The file that `pair` matched with it."""

    @property
    def compression(self) -> str:
        """The name's compression suffix, or nothing."""
        return _split(self.name)[2]

    @property
    def stem(self) -> str:
        """The name without its compression suffix and its extension."""
        return _split(self.name)[0]


def find(
    names: Sequence[StrPath], suffixes: Sequence[str] = (), skip: Sequence[StrPath | None] = ()
) -> list[Source]:
    """List the inputs in the order given, each once; a folder or glob gives its files sorted.

    A folder is searched at every depth for files that end in one of `suffixes` (any, if there
    are none), compressed or not. Hidden files are left out, as are the subfolders in `skip`,
    which are the job's output folders.
    """
    skipped = {Path(path).resolve() for path in skip if path is not None}
    found: dict[str, str] = {}
    bases = []
    for name in names:
        base, paths = _expand(os.fspath(name), tuple(suffixes), skipped)
        bases.append(os.path.abspath(base))
        for path in paths:
            found.setdefault(path if path == "-" else os.path.abspath(path), path)
    root = os.path.commonpath(bases).rstrip(os.sep) + os.sep
    return [
        Source(path, whole.removeprefix(root), 0 if path == "-" else os.path.getsize(path))
        for whole, path in found.items()
    ]


def pair(sources: Sequence[Source], others: Sequence[Source]) -> list[Source]:
    """Give each source its partner: the other tool's file of the same name, extensions aside."""
    if len(sources) == len(others) == 1:
        return [sources[0]._replace(partner=others[0].path)]
    left, right = _by_stem(sources), _by_stem(others)
    if alone := [(left.get(stem) or right[stem]).path for stem in sorted(left.keys() ^ right)]:
        raise InputError(
            f"{alone[0]} has no file of the same name among the other tool's "
            f"(files without a partner: {len(alone):,}); add the missing files, or move these away"
        )
    return [source._replace(partner=right[stem].path) for stem, source in left.items()]


def _by_stem(sources: Sequence[Source]) -> dict[str, Source]:
    stems: dict[str, Source] = {}
    for source in sources:
        first = stems.setdefault(source.stem.removesuffix(".txt"), source)  # CoreNLP: a.txt.json
        if first is not source:
            raise InputError(
                f"{first.path} and {source.path} differ only in their extensions, so they cannot "
                "be paired by name; select one kind with a glob"
            )
    return stems


def _split(name: str) -> tuple[str, str, str]:
    """A name's stem, extension and compression suffix."""
    stem, last = os.path.splitext(name)
    return (*os.path.splitext(stem), last) if _is_compression(last) else (stem, last, "")


@lru_cache
def _is_compression(suffix: str) -> bool:
    return plain_name(f"file{suffix}").suffix != suffix


def _expand(name: str, suffixes: tuple[str, ...], skipped: set[Path]) -> tuple[Path, list[str]]:
    """The files that one argument stands for, and the folder that they are named from."""
    path = Path(name)
    if not name:
        raise InputError("an input's name is empty; name a file, a folder or a glob")
    if name == "-" or (path.exists() and not path.is_dir()):
        return path.parent, [name]
    if path.is_dir():
        base, matches = path, [name]
    elif glob.has_magic(name):
        base = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
        inner = {folder for folder in skipped if base.resolve() in folder.parents}
        matches = [
            match
            for match in glob.glob(name, recursive=True)
            if not inner or inner.isdisjoint(_absolute_parents(match))
        ]
    else:
        raise InputError(f"cannot read {name}: there is no such file or folder")
    files: set[str] = set()
    for match in matches:
        files.update(_walk(match, suffixes, skipped) if os.path.isdir(match) else [match])
    if not files:
        kinds = f" that end in {' or '.join(suffixes)}" if suffixes and matches else ""
        raise InputError(f"{name}: found no files{kinds}; name the files, or a glob that fits them")
    return base, sorted(files)


def _absolute_parents(path: str) -> list[Path]:
    resolved = Path(path).resolve()
    return [resolved, *resolved.parents]


def _walk(folder: str, suffixes: tuple[str, ...], skipped: set[Path]) -> Iterator[str]:
    skipped = skipped | {Path(folder).resolve()}  # a link back up would never end
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                if Path(entry.path).resolve() not in skipped:
                    yield from _walk(entry.path, suffixes, skipped)
            elif not suffixes or "".join(_split(entry.name)[:2]).lower().endswith(suffixes):
                yield entry.path
