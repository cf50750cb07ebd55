"""The documents in a request's body, and the reply in the same layout.

A large body is read, revised and encoded a batch at a time, as the commands do with a file.
"""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.message import Message
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from starlette.responses import Response, StreamingResponse

from typelink.errors import InputError
from typelink.integrations.service.guards import JSON
from typelink.integrations.service.settings import LARGE_BYTES
from typelink.io import jsonl
from typelink.records import Record
from typelink.tools.annotator import Placed

PLACE = "the request"

_JSON_LINES = "application/x-ndjson"
_BLOCK_BYTES, _HELD_BYTES = 1 << 20, 8 << 20
_is_json = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"[^"\n]*"\s*:').match
_is_array = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[").match


class Documents(NamedTuple):
    """The values in a body."""

    batches: Iterable[list[Placed]]
    is_array: bool = False

    def reply(self, records: list[Record]) -> Response:
        """The reply with a few records."""
        data = jsonl.encode(records)
        if self.is_array:
            data = b"[%s]\n" % b",".join(data.splitlines())
        return Response(data, media_type=self._media_type(len(records)))

    def long_reply(self, batches: Iterable[list[Record]]) -> Response:
        """The reply with any number. It waits in a file, as the last record can still fail it."""
        file, count = SpooledTemporaryFile(_HELD_BYTES), 0  # noqa: SIM115 (`_blocks` closes it)
        file.write(b"[" * self.is_array)
        for records in filter(None, batches):
            data = jsonl.encode(records)
            file.write(b"," * bool(count) + b",".join(data.splitlines()) if self.is_array else data)
            count += len(records)
        file.write(b"]\n" * self.is_array)
        length = {"content-length": str(file.tell())}
        return StreamingResponse(_blocks(file), headers=length, media_type=self._media_type(count))

    def _media_type(self, count: int) -> str:
        return JSON if self.is_array or count == 1 else _JSON_LINES


def documents(body: bytes) -> Documents:
    """One record, an array of them, or anything else that a file of records can hold."""
    if len(body) <= LARGE_BYTES and not _is_array(body):
        with suppress(InputError):
            return Documents([[(jsonl.decode(body, PLACE), PLACE)]])
    if not body or body.isspace():
        raise InputError("the body is empty; send a record as JSON", PLACE)
    chunks = jsonl.split(io.BytesIO(body), PLACE, LARGE_BYTES)
    batches = ([(jsonl.decode(line, at), at) for line, at in each.placed()] for each in chunks)
    return Documents(batches, bool(_is_array(body)))


def texts(body: bytes, content: Message) -> Documents:
    """Plain text, or records. JavaScript's `fetch` labels every string as plain, JSON too."""
    if _is_json(body) or content.get_content_type() == JSON:
        return documents(body)
    if content.get_content_type() != "text/plain":
        raise InputError("send a record as JSON, or text with 'Content-Type: text/plain'", PLACE)
    try:
        text = body.decode(content.get_content_charset("utf-8")).removeprefix("\ufeff")
    except (ValueError, LookupError) as error:
        raise InputError(f"the text cannot be decoded ({error}); send UTF-8", PLACE) from None
    return Documents([[({"text": text}, PLACE)]])


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")
