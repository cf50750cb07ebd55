"""Comparing names: the one home for accents, titles, legal forms, possessives and initials."""

from typelink.names.forms import UNSPACED, Name, core, fold, key, parse, same_stem

__all__ = ["UNSPACED", "Name", "core", "fold", "key", "parse", "same_stem"]
