"""What the machine offers: its cores, and a folder for what can be made again."""

import os
from pathlib import Path


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cache_path() -> Path:
    """`$TYPELINK_CACHE`, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TYPELINK_CACHE") or user_cache_path("typelink"))
