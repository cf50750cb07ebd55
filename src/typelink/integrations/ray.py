"""Revise records on a Ray cluster, as a step of a Ray Data pipeline.

A row holds one document as JSON text, in the column `record`. Arrow's own types would lose
what records need: the order of candidates, absent against null, and fields that vary.
"""

import gc
import io
import lzma
import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike, fspath
from typing import Any

import msgspec

from typelink.batch.score_order import ScoreOrder
from typelink.errors import InputError, import_extra
from typelink.io import arrow, jsonl
from typelink.io.files import StrPath
from typelink.jobs import Reject
from typelink.jobs.revision import SUFFIXES, revise_lines
from typelink.reviser import RecordReviser

data = import_extra("ray.data", "ray")
pa = import_extra("pyarrow", "ray")
parquet = import_extra("pyarrow.parquet", "ray")

_ROWS = 32  # revised at a time: about as many as stay in the processor's cache
_TASK_ROWS = 1024  # Ray joins smaller blocks, each of which would cost a task and a file
_TEXT = pa.large_string()
_CHOICE = pa.struct(
    [("start", pa.int64()), ("end", pa.int64())]
    + [(name, pa.string()) for name in ("text", "type", "link", "link_status")]
    + [("confidence", pa.float64()), ("entity_id", pa.string())]
)


def read_jsonl(paths: StrPath | Sequence[StrPath], **options: Any) -> Any:
    """A dataset of the records in some files or folders, at any address that Ray can read.

    The options are those of `ray.data.read_datasource`.
    """
    names = [fspath(paths)] if isinstance(paths, str | PathLike) else [fspath(p) for p in paths]
    kinds = [
        suffix[1:] + packed for suffix in SUFFIXES for packed in ("", ".gz", ".bz2", ".zst", ".xz")
    ]
    return data.read_datasource(_Lines(names, file_extensions=kinds), **options)


def revise(
    dataset: Any, *, workers: int | None = None, rejects: bool = False, **options: Any
) -> Any:
    """A dataset of the revised documents, in order.

    Args:
        dataset: Rows with JSON text in `record`, or else with a document's fields as columns.
        workers: How many Ray actors; by default as many as the cluster has room for.
        rejects: Keep a bad record as it was, with a `reason`, rather than end the job.
        **options: For `Reviser`, which each worker builds once. Files are opened on its node.
    """
    revised = dataset.map_batches(
        _Worker,
        fn_constructor_args=(options, rejects),
        batch_format="pyarrow",
        batch_size=_TASK_ROWS,
        compute=data.ActorPoolStrategy(size=workers),
    )
    revised.context.execution_options.preserve_order = True
    return revised


def write_jsonl(dataset: Any, folder: StrPath) -> None:
    """Write revised documents to a new folder, and then the empty file `_SUCCESS`."""
    dataset.write_datasink(_Folder(fspath(folder), file_format="jsonl"))


def write_parquet(dataset: Any, folder: StrPath) -> None:
    """As `write_jsonl`, with the columns `id`, `choices` (for queries) and `record` (whole)."""
    dataset.write_datasink(_Folder(fspath(folder), file_format="parquet"))


class _Lines(data.datasource.FileBasedDatasource):  # type: ignore[name-defined,misc]
    def _read_stream(self, f: Any, path: str) -> Iterator[Any]:
        # Arrow has already unpacked the other kinds.
        stream = lzma.LZMAFile(f) if path.endswith(".xz") else f  # noqa: SIM115 (Ray closes f)
        for chunk in jsonl.split(io.BufferedReader(stream, 1 << 20), path):
            if placed := list(chunk.placed()):
                lines, places = zip(*placed, strict=True)
                yield pa.table({"record": pa.array(lines, pa.large_binary()), "place": places})


class _Worker:
    def __init__(self, options: dict[str, Any], rejects: bool) -> None:
        self._options, self._rejects = options, rejects
        gc.set_threshold(200_000)  # the process is ours, and records hold no cycles

    @cached_property
    def _reviser(self) -> RecordReviser:  # built in a task, whose errors Ray passes on as they are
        return RecordReviser(**self._options)

    def __call__(self, block: Any) -> Any:
        records: list[bytes] = []
        reasons: list[str | None] = []
        order = ScoreOrder()
        for rows in block.to_batches(_TASK_ROWS if self._reviser.asker else _ROWS):
            for outcome in revise_lines(self._reviser, _placed(rows), order):
                if not isinstance(outcome, Reject):
                    records.append(msgspec.json.encode(outcome))
                    reasons.append(None)
                elif self._rejects:
                    records.append(outcome.text.encode())
                    reasons.append(outcome.reason)
                else:
                    raise InputError(outcome.reason)
        return pa.table({"record": pa.array(records, _TEXT), "reason": pa.array(reasons, _TEXT)})


def _placed(rows: Any) -> list[tuple[bytes, str]]:
    """Each row as a line of JSON, with its place."""
    names = rows.schema.names
    lines = arrow.to_lines(rows)
    if "place" in names and "mentions" not in names:
        places = rows["place"].to_pylist()
    else:
        ids = rows["id"].to_pylist() if "id" in names else [None] * len(lines)
        places = ["a row" if name is None else f"document {name!r}" for name in ids]
    return list(zip(lines, places, strict=True))


class _Folder(data.datasource.BlockBasedFileDatasink):  # type: ignore[name-defined,misc]
    """Ray names each file after its task, so a task that is retried replaces its own files."""

    def __init__(self, folder: str, file_format: str) -> None:
        super().__init__(folder, file_format=file_format)
        if self.filesystem.get_file_info(pa.fs.FileSelector(self.path, allow_not_found=True)):
            raise InputError(f"{folder} is not empty; name a new folder")

    def write_block(self, block: Any, block_index: int, ctx: Any) -> None:
        table, stem = block.to_arrow(), f"{ctx.task_idx:08}"
        if "reason" in table.column_names and (bad := table.drop_null()).num_rows:
            rejects = [Reject(row["reason"], row["record"].encode()) for row in bad.to_pylist()]
            with self._create(f"_rejects-{stem}.jsonl") as file:
                file.write(b"".join(reject.line for reject in rejects))
            table = table.filter(table["reason"].is_null())
        lines = [line.rstrip() for line in table["record"].cast(pa.large_binary()).to_pylist()]
        with self._create(f"part-{stem}.{self.file_format}") as file:
            if self.file_format == "parquet":
                parquet.write_table(_columns(lines), file, compression="zstd")
            else:
                file.write(b"\n".join([*lines, b""]))

    def on_write_complete(self, write_result: Any) -> None:
        self.on_write_start()
        self._create("_SUCCESS").close()

    def _create(self, name: str) -> Any:
        return self.open_output_stream(posixpath.join(self.path, name))


class _Choice(msgspec.Struct, gc=False):
    start: int
    end: int
    text: str | None = None
    type: str | None = None
    link: str | None = None
    link_status: str | None = None
    confidence: float | None = None
    entity_id: str | int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.entity_id, int):
            self.entity_id = str(self.entity_id)


class _Choices(msgspec.Struct, gc=False):
    mentions: list[_Choice] | None
    id: str | int | None = None


def _columns(lines: list[bytes]) -> Any:
    documents = list(map(msgspec.json.Decoder(_Choices, strict=False).decode, lines))
    choices = [list(map(msgspec.structs.astuple, each.mentions or ())) for each in documents]
    return pa.table(
        {
            "id": pa.array(
                [None if each.id is None else str(each.id) for each in documents], _TEXT
            ),
            "choices": pa.array(choices, pa.list_(_CHOICE)),
            "record": pa.array(lines, _TEXT),
        }
    )
