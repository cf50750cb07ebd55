"""Where results go: one file for all the inputs, or a folder with a file for each."""
# Paths are strings here: on a million small files, pathlib costs as much as the work.
# ruff: noqa: PTH103, PTH110, PTH118, PTH123

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from typelink.errors import InputError
from typelink.io.files import (
    EmptyResultError,
    StrPath,
    clear_partials,
    is_compressed,
    is_parquet,
    is_stream,
    open_output,
)
from typelink.io.guard import protect_inputs
from typelink.jobs.journal import Journal
from typelink.jobs.sources import Source
from typelink.jobs.task import Output, Result, Task

_BLOCK = 1 << 16


class Sink:
    """Writes results in order. No file appears under its own name before it is whole."""

    def __init__(self, outputs: Sequence[Output], rejects: StrPath | None) -> None:
        self.outputs, self.rejects = outputs, rejects
        self._writers: list[Callable[[bytes], None]] = []

    def targets(self, sources: Sequence[Source]) -> Iterator[tuple[StrPath | None, str]]:
        """Every file that the job would write, and what for."""
        for number, output in enumerate(self.outputs):
            yield output.path, "the second output" if number else "the output"

    @contextmanager
    def job(self, sources: Sequence[Source]) -> Iterator[Sequence[Source]]:
        """Enclose the whole job; yields the sources that are still to do."""
        with ExitStack() as stack:
            self._open(stack, [output.path for output in self.outputs])
            if self.rejects is not None:
                self._rejects = stack.enter_context(open_output(self.rejects))
            yield sources

    @contextmanager
    def source(self, source: Source) -> Iterator[None]:
        """Enclose the writing of one source's results."""
        yield

    def write(self, result: Result) -> None:
        """Append one part's result."""
        if result.rejects and self.rejects is None:
            raise InputError(result.rejects[0].reason)
        for write, data in zip(self._writers, result.data, strict=False):
            write(data)
        if result.rejects:
            self._rejects_stream().writelines(reject.line for reject in result.rejects)
            if is_stream(self.rejects):
                self._rejects_stream().flush()

    def _rejects_stream(self) -> BinaryIO:
        return self._rejects

    def _open(self, stack: ExitStack, paths: Iterable[StrPath | None]) -> None:
        self._writers = [
            stack.enter_context(_framed(path, output))
            for path, output in zip(paths, self.outputs, strict=True)
        ]


class FolderSink(Sink):
    """Mirrors the inputs' names in a folder, and keeps a journal of the finished ones."""

    def __init__(
        self, outputs: Sequence[Output], rejects: StrPath | None, task: Task[Any], resume: bool
    ) -> None:
        super().__init__(outputs, rejects)
        self._folders = [os.path.join(output.path or "", "") for output in outputs]
        frames = [output._replace(path=None) for output in outputs]
        self._journal = Journal(Path(self._folders[0]), [task.settings, frames], task.needs)
        if resume:
            self._journal.load()
        self._keys: dict[str, str] = {}
        self._refusal: EmptyResultError | None = None

    def targets(self, sources: Sequence[Source]) -> Iterator[tuple[StrPath | None, str]]:
        for source in sources:
            if source.path == "-":
                raise InputError("standard input has no name to use in a folder; write to a file")
            for path in self._paths(source):
                yield path, f"the result of {source.path}"

    @contextmanager
    def job(self, sources: Sequence[Source]) -> Iterator[Sequence[Source]]:
        todo = []
        for source in sources:
            key, held = self._journal.key(source), self._journal.rejects(source)
            finished = self._journal.has(key, [*self._paths(source), held])
            if not finished or (self.rejects is None and os.path.exists(held)):
                self._keys[source.path] = key
                todo.append(source)
        self._prepare(todo)
        if self.rejects is None:
            yield todo
        else:
            with open_output(self.rejects) as gathered:
                yield todo
                self._gather_rejects(sources, gathered)
        if self._refusal:
            raise self._refusal

    def _gather_rejects(self, sources: Sequence[Source], gathered: BinaryIO) -> None:
        for source in sources:
            with suppress(FileNotFoundError), open(self._journal.rejects(source), "rb") as own:
                shutil.copyfileobj(own, gathered)

    @contextmanager
    def source(self, source: Source) -> Iterator[None]:
        paths = self._paths(source)
        self._held = self._journal.rejects(source)
        self._held_stream: BinaryIO | None = None
        whole = True
        try:
            with ExitStack() as self._stack:
                self._open(self._stack, paths)
                yield
        except EmptyResultError as error:  # the other inputs are still done
            self._refusal, whole = self._refusal or error, False
        if self._held_stream is None and os.path.exists(self._held):
            Path(self._held).unlink(missing_ok=True)
        if whole:
            self._journal.add(self._keys.pop(source.path), [*paths, self._held])

    def _rejects_stream(self) -> BinaryIO:
        if self._held_stream is None:
            self._held_stream = self._stack.enter_context(open_output(self._held))
        return self._held_stream

    def _paths(self, source: Source) -> list[str]:
        return [
            f"{folder}{source.name}"
            if output.keep_parquet and is_parquet(source.name)
            else f"{folder}{source.stem}{output.suffix}{source.compression}"
            for folder, output in zip(self._folders, self.outputs, strict=True)
        ]

    def _prepare(self, todo: Sequence[Source]) -> None:
        """Make the folders, and clear away what a killed run left of these sources' files."""
        names: dict[str, set[str]] = {folder: set() for folder in self._folders}
        for folder, name in map(os.path.split, chain.from_iterable(map(self._paths, todo))):
            names.setdefault(folder, set()).add(name)
        for folder, own in names.items():
            try:
                os.makedirs(folder, exist_ok=True)
            except OSError as error:
                raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
            clear_partials(folder, own)
        self._journal.create()


def choose(
    task: Task[Any],
    sources: Sequence[Source],
    outputs: Sequence[Output],
    rejects: StrPath | None,
    resume: bool,
) -> Sink:
    """The sink that the outputs' names ask for, once it is known to destroy no input."""
    folders = [_is_folder(output.path, len(sources) > 1) for output in outputs]
    if all(folders):
        sink: Sink = FolderSink(outputs, rejects, task, resume)
    elif any(folders):
        raise InputError(
            f"{outputs[folders.index(True)].path} is a folder, but the other output is not; "
            "name two folders or two files"
        )
    elif resume:
        raise InputError("--resume keeps the finished files of a folder; write to one: -o FOLDER/")
    else:
        sink = Sink(outputs, rejects)
    inputs = chain(task.needs, *((source.path, source.partner) for source in sources))
    extra = [] if rejects is None or among_results(outputs, rejects) else [(rejects, "the rejects")]
    targets = [*sink.targets(sources), *extra]
    protect_inputs(inputs, (path for path, _ in targets))
    _refuse_shared(targets)
    return sink


def among_results(outputs: Sequence[Output], rejects: StrPath | None) -> bool:
    """Whether each reject takes its record's place on standard output."""
    return rejects == "-" and outputs[0].path in (None, "-") and outputs[0].suffix == ".jsonl"


def keeps_parquet(output: Output, sources: Sequence[Source]) -> bool:
    """Whether the results of Parquet inputs go to Parquet."""
    if _is_folder(output.path, len(sources) > 1):
        return output.keep_parquet
    return is_parquet(output.path)


def _is_folder(path: StrPath | None, several: bool) -> bool:
    if path is None or path == "-":
        return False
    if os.fspath(path).endswith(("/", os.sep)) or Path(path).is_dir():
        return True
    return several and not Path(path).suffix and not Path(path).exists()


def _refuse_shared(targets: Iterable[tuple[StrPath | None, str]]) -> None:
    purposes: dict[str, str] = {}
    for path, purpose in targets:
        name = "standard output" if path is None or path == "-" else os.fspath(path)
        place = os.path.realpath(name)
        if place in purposes and not Path(name).is_char_device():
            raise InputError(
                f"{name} would hold both {purposes[place]} and {purpose}; rename one of them"
            )
        purposes[place] = purpose


@contextmanager
def _framed(path: StrPath | None, output: Output) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that appends to a file, after its header."""
    empty = True

    def write(data: bytes) -> None:
        nonlocal empty
        empty = empty and not data
        append(data)

    with (
        open_output(path, lambda: empty) as stream,
        _appender(stream, path or "-", output) as append,
    ):
        append(output.header)
        yield write


@contextmanager
def _appender(
    stream: BinaryIO, path: StrPath, output: Output
) -> Iterator[Callable[[bytes], object]]:
    if is_parquet(path):
        if output.suffix != ".jsonl":
            raise InputError(f"only records can be written as Parquet; name a {output.suffix} file")
        from typelink.io import parquet

        with parquet.writer(stream, path) as write:
            yield write
    elif is_stream(path):  # whoever reads it may be waiting
        yield lambda data: (stream.write(data), stream.flush())
    elif is_compressed(path):  # in equal blocks, as gzip's bytes depend on how its input was cut
        pending = bytearray()

        def in_blocks(data: bytes) -> None:
            for start in range(0, len(data), _BLOCK):
                pending.extend(data[start : start + _BLOCK])
                if len(pending) >= _BLOCK:
                    stream.write(pending[:_BLOCK])
                    del pending[:_BLOCK]

        yield in_blocks
        stream.write(pending)
    else:
        yield stream.write
