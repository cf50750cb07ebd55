"""The methods by name. Each is imported only when it is used, so that `--help` stays quick."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.model.settings import ContextualSettings, JparkSettings, NoSettings, Psl4eaSettings
from typelink.records import plain_value

if TYPE_CHECKING:
    from typelink.kb.base import KnowledgeBase
    from typelink.methods.base import Method
    from typelink.model.counts import ClassCounts, Tables
    from typelink.model.file import Model


class Setup(NamedTuple):
    """What a method is made from."""

    model: "Model"
    tables: "Tables"
    kb: "KnowledgeBase | None"
    settings: dict[str, Any]
    """The user's changes to its settings, once `check_settings` has passed them."""


class MethodInfo(NamedTuple):
    settings: type[Struct]
    load: Callable[[Setup], "Method"]
    counts: Callable[["Model"], "ClassCounts"] = lambda model: model.counts
    """Which of a model's counts it reads."""
    revises: bool = True
    """False for the baseline, which reads no classes and changes nothing."""
    needs_model: bool = False
    """Whether it needs a model that knows the classes, rather than make do with labels' names."""
    reads_built_in_labels: bool = False
    """Whether a built-in label such as GPE says more to it than the label's type does."""


def _tools(setup: Setup) -> "Method":
    from typelink.methods.base import Tools

    return Tools()


def _psl4ea(setup: Setup) -> "Method":
    from typelink.methods.psl4ea import Psl4ea

    settings = msgspec.structs.replace(setup.model.psl4ea, **setup.settings)
    return Psl4ea(setup.tables, settings, setup.kb)


def _jpark(setup: Setup) -> "Method":
    from typelink.methods.jpark import Jpark

    return Jpark(setup.tables, msgspec.structs.replace(setup.model.jpark, **setup.settings))


def _contextual(setup: Setup) -> "Method":
    from typelink.methods.contextual.method import Contextual

    return Contextual(setup.tables, setup.model.contextual, ContextualSettings(**setup.settings))


METHODS = {
    "tools": MethodInfo(NoSettings, _tools, revises=False),
    "psl4ea": MethodInfo(Psl4eaSettings, _psl4ea, needs_model=True),
    "jpark": MethodInfo(JparkSettings, _jpark),
    "contextual": MethodInfo(
        ContextualSettings,
        _contextual,
        counts=lambda model: model.contextual.counts,
        reads_built_in_labels=True,
    ),
}
DEFAULT_METHOD = "contextual"


def method_info(name: str) -> MethodInfo:
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; use one of {', '.join(METHODS)}")
    return METHODS[name]


def setting_names(method: str) -> tuple[str, ...]:
    return method_info(method).settings.__struct_fields__


def check_settings(method: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A user's settings for a method, as values of the right types."""
    checked = {}
    for name, value in settings.items():
        if name not in setting_names(method):
            owners = [each for each in METHODS if name in setting_names(each)]
            remedy = f"it belongs to {owners[0]}" if owners else "see docs/methods.md"
            raise InputError(f"the method {method} has no setting {name!r}; {remedy}")
        plain = plain_value(os.fspath(value) if isinstance(value, os.PathLike) else value)
        try:
            checked[name] = getattr(msgspec.convert({name: plain}, METHODS[method].settings), name)
        except msgspec.ValidationError as error:
            expected = str(error).partition(" - at ")[0].lower()
            raise InputError(f"the setting {name} cannot be {value!r}: {expected}") from None
    return checked
