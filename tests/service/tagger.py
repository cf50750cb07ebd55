"""A tagger for a service under test, which loads it as a user's own."""

import logging
import re
import time
import warnings
from pathlib import Path

TYPES = {
    "Lincoln": {"ORG": 0.9, "PER": 0.1},
    "Michigan": {"LOC": 0.9, "ORG": 0.1},
    "San Jose": {"LOC": 0.9, "ORG": 0.1},
    "1990": {"DATE": 1.0},
    "Zork": {"ORG": 1.0},
}


class Tagger:
    """Finds a few names. A text that starts with a command makes it misbehave."""

    def tag(self, texts):
        for text in texts:
            command, _, rest = text.partition(" ")
            if command == "WAIT":  # says that it has started, and waits to be let go
                Path(rest, "started").touch()
                deadline = time.monotonic() + 60
                while not Path(rest, "go").exists() and time.monotonic() < deadline:
                    time.sleep(0.01)
            elif command == "FAIL":
                logging.getLogger("tagger").warning(text)
                warnings.warn(text, stacklevel=1)
                raise RuntimeError(text)
            yield [
                {"start": found.start(), "end": found.end(), "types": TYPES[found[0]]}
                for found in re.finditer("|".join(TYPES), text)
            ]
