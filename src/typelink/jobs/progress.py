"""A progress bar over the bytes of the inputs, on a terminal only."""

import sys
from collections.abc import Sequence

from typelink.jobs.sources import Source


class Progress:
    """Appears after a second. A compressed file among several counts when it is finished."""

    def __init__(self, sources: Sequence[Source], show: bool) -> None:
        self._files, self._finished, self._bytes = len(sources), 0, 0
        self._bar = None
        if show and sources and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread, since workers may be forked
            sized = len(sources) > 1 or not sources[0].compression
            total = sum(source.size for source in sources) if sized else None
            self._bar = tqdm(
                total=total or None, unit="B", unit_scale=True, delay=1, miniters=0, leave=False
            )

    def advance(self, source: Source, size: int) -> None:
        """Count a part of the current source."""
        if self._bar is not None:
            self._bar.update(0 if self._bar.total and source.compression else size)

    def finish(self, source: Source) -> None:
        """Count the rest of it."""
        self._finished += 1
        self._bytes += source.size
        if self._bar is not None and self._files > 1:
            self._bar.set_postfix_str(f"{self._finished:,}/{self._files:,} files", refresh=False)
            self._bar.update(self._bytes - self._bar.n)

    def close(self) -> None:
        """Clear the bar."""
        if self._bar is not None:
            self._bar.close()
