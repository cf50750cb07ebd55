"""Downloading one large file, over a connection that may break."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from tqdm import tqdm
from xxhash import xxh3_64_hexdigest

from typelink.io.web import Client, NetworkError, StatusError, join_url

if TYPE_CHECKING:
    import httpx


class _Version(Struct, frozen=True):
    """What tells whether the bytes on disk and the server's are of one file."""

    address: str
    """A hash, as the address can hold a password."""
    size: int | None
    validator: str | None


class Transfer:
    """A download into `target`, which continues from what an earlier try or run left there."""

    def __init__(self, client: Client, path: str, target: Path, progress: bool) -> None:
        self._client, self._path, self.target, self._progress = client, path, target, progress
        self._note = target.with_name(f"{target.name}.json")
        self._furthest = 0
        self.resumed = False
        """Whether the file holds bytes from more than the last reply."""

    def run(self) -> None:
        """Fetch what is missing. Retries are spent only on tries that get no further."""
        self._furthest = 0
        while not self._client.retry(self._attempt):
            pass

    @property
    def whole(self) -> bool:
        """Whether the file came in one reply, which announced its size."""
        saved = self._saved()
        return not self.resumed and saved is not None and saved.size == self._held()

    def discard(self) -> None:
        """Forget what has been fetched."""
        self._note.unlink(missing_ok=True)
        self.target.unlink(missing_ok=True)

    def _attempt(self) -> bool:
        """Whether the file is whole."""
        held, saved = self._held(), self._saved()
        headers = {"Accept-Encoding": "identity"}
        if ranged := bool(saved and 0 < held < (saved.size or 0)):
            headers["Range"] = f"bytes={held}-"
        try:
            with self._client.stream("GET", self._path, headers=headers) as reply:
                version = self._version(reply)
                if ranged and reply.status_code == 206:
                    starts = reply.headers.get("content-range", "").startswith(f"bytes {held}-")
                    if version != saved or not starts:
                        self.discard()
                        return self._attempt()
                    self.resumed = True
                elif version == saved and version.validator and held == version.size:
                    self.resumed = True
                    return True
                else:
                    self.discard()
                    self._note.write_bytes(msgspec.json.encode(version))
                    self.resumed = False
                self._append(reply, version.size)
            if self._held() < (version.size or 0):
                raise NetworkError(f"only a part of {self.target.name} was sent")
        except StatusError as error:
            if not (ranged and error.status == 416):  # the file has shrunk
                raise
            self.discard()
            return self._attempt()
        except NetworkError:
            if self._held() <= max(self._furthest, held):
                raise
            self._furthest = self._held()
            return False
        return True

    def _append(self, reply: "httpx.Response", size: int | None) -> None:
        with (
            self.target.open("ab") as file,
            tqdm(
                desc=self.target.name,
                initial=self._held(),
                total=size,
                unit="B",
                unit_scale=True,
                leave=False,
                disable=None if self._progress else True,
            ) as bar,
        ):
            for data in reply.iter_raw():
                file.write(data)
                bar.update(len(data))

    def _held(self) -> int:
        return self.target.stat().st_size if self.target.exists() else 0

    def _saved(self) -> _Version | None:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(self._note.read_bytes(), type=_Version)
        return None

    def _version(self, reply: "httpx.Response") -> _Version:
        header = "content-range" if reply.status_code == 206 else "content-length"
        size = reply.headers.get(header, "").rpartition("/")[2]
        return _Version(
            xxh3_64_hexdigest(join_url(self._client.url, self._path).encode()),
            int(size) if size.isdecimal() else None,
            reply.headers.get("etag") or reply.headers.get("last-modified"),
        )
