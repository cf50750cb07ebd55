"""docs/api.md says that other modules are internal, so the manual may use only those it lists."""

import inspect
import re

import typelink
from tests.conftest import ROOT

LISTED = set(re.findall(r"`([\w.]+)`", (ROOT / "docs/api.md").read_text("utf-8")))
PAGES = {ROOT / "README.md", *(ROOT / "docs").glob("*.md")} - {ROOT / "docs/architecture.md"}


def modules(text):
    """Those that a page imports from, or names."""
    names = re.findall(r"(?<![\w./])typelink(?:\.\w+)+", text)
    for imported in re.findall(r"from typelink import ([\w, ]+)", text):
        names += [f"typelink.{name.strip()}" for name in imported.split(",")]
    for name in names:
        path = ROOT.joinpath("src", *name.split("."))
        while not (path.is_dir() or path.with_suffix(".py").is_file()):
            path = path.parent
        yield ".".join(path.relative_to(ROOT / "src").parts)


def test_every_module_that_the_manual_uses_is_listed():
    used = {module for page in PAGES for module in modules(page.read_text("utf-8"))}
    assert {"typelink.tools", "typelink.formats"} <= used
    assert used - LISTED == set()


def test_every_exported_name_is_listed():
    assert set(typelink.__all__) - LISTED == set()


def test_every_option_of_the_reviser_is_listed():
    assert set(inspect.signature(typelink.Reviser).parameters) - LISTED == {"settings"}
