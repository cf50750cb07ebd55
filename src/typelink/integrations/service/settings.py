"""Who may use the service, and how much a request may ask of it."""

from dataclasses import dataclass, field
from typing import Literal

LARGE_BYTES = 128 << 10
"""Larger requests take turns on a thread of their own, so that the others need not wait."""


@dataclass(frozen=True)
class Settings:
    """The options of `typelink serve` that concern HTTP. Its `--help` explains each."""

    host: str = "127.0.0.1"
    port: int = 8000
    offsets: Literal["code-points", "utf-16"] = "code-points"
    token: str | None = field(default=None, repr=False)
    origins: tuple[str, ...] = ()
    max_request_bytes: int = 32 << 20
    max_waiting: int = 1024  # spaCy's Spotlight client sends 1,000 requests at once
    client_timeout: float = 60.0
