"""PSL4EA's rules and predicates, and the user's own rules over them."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from typelink.errors import InputError
from typelink.io.files import StrPath, open_text
from typelink.kb.base import KnowledgeBase
from typelink.kb.identifiers import class_key
from typelink.model.counts import Tables
from typelink.model.settings import Psl4eaSettings
from typelink.psl import Atom, Constant, Rule, Variable, parse

MAX_RULES_CHARACTERS = 4 << 20

PREDICATES = {
    "Ann_N": ("mention", "type"),
    "Ann_E": ("mention", "entity"),
    "Ann_L": ("choice", "labeling"),
    "Score_N": ("mention", "type"),
    "Score_E": ("mention", "entity"),
    "Score_L": ("choice", "labeling"),
    "Score_C": ("mention", "mention"),
    "ImpCl_N": ("type", "kept class"),
    "ImpCl_E": ("entity", "kept class"),
    "ImpCl_R": ("role", "kept class"),
    "Argument": ("choice", "labeling", "mention", "role"),
    "Coref": ("mention", "mention"),
    "Admits": ("mention", "type", "entity"),
    "Unlinked": ("mention",),
    "Class": ("entity", "class"),
    "Text": ("mention", "text"),
    "Next": ("mention", "mention"),
    "Role": ("mention", "label"),
    "Relation": ("mention", "mention", "label"),
    "ClAnn_N": ("mention", "type", "kept class"),
    "ClAnn_E": ("mention", "entity", "kept class"),
    "ClAnn_R": ("mention", "role", "kept class"),
    "Label": ("choice", "labeling"),
    "Ann_PSL": ("mention", "type", "entity"),
}
"""What each predicate's arguments name."""
OPEN = ("ClAnn_N", "ClAnn_E", "ClAnn_R", "Label", "Ann_PSL")

_ARITIES = {name: len(kinds) for name, kinds in PREDICATES.items()}
_MENTION = re.compile("m[0-9]+").fullmatch

# Each rule with its weight: a number, a setting, a predicate whose value weights each grounding,
# or a product of these. "labels" are roles, frames and relations.
_RULES = {
    "paper": """
        Score_N(M, T): Ann_N(M, T) & ImpCl_N(T, C) -> ClAnn_N(M, T, C)
        Score_E(M, E): Ann_E(M, E) & ImpCl_E(E, C) -> ClAnn_E(M, E, C)
        w1: ClAnn_N(M, T, C) & ClAnn_E(M, E, C) -> Ann_PSL(M, T, E)
        w2: ClAnn_N(M, T, C) & !ClAnn_E(M, E, C) -> !Ann_PSL(M, T, E)
        w3: !ClAnn_N(M, T, C) & ClAnn_E(M, E, C) -> !Ann_PSL(M, T, E)
        prior: !ClAnn_N(M, T, C)
        prior: !ClAnn_E(M, E, C)
        prior: !Ann_PSL(M, T, E)
    """,
    "coreference": """
        10 * Score_C(M, N): Ann_PSL(M, T, E) & Coref(M, N) & Admits(N, T, E) -> Ann_PSL(N, T, E)
    """,
    "labels": """
        2 * Score_L(F, L): Ann_L(F, L) -> Label(F, L)
        10: Label(F, L) & Argument(F, L, M, R) & ImpCl_R(R, C) -> ClAnn_R(M, R, C)
        w2: ClAnn_R(M, R, C) & !ImpCl_E(E, C) & !Unlinked(M) -> !Ann_PSL(M, T, E)
        w2: ClAnn_R(M, R, C) & !ImpCl_N(T, C) -> !Ann_PSL(M, T, E)
        Score_L(F, L): Unlinked(M) & Argument(F, L, M, R) & ImpCl_R(R, C) & ClAnn_N(M, T, C) \
            -> Ann_PSL(M, T, 'NIL')
        2 * prior: !Label(F, L)
        0.01 * prior: !ClAnn_R(M, R, C)
    """,
}


def model_rules(settings: Psl4eaSettings) -> dict[str, list[Rule]]:
    """The paper's rules, and those that coreference and labels add."""
    return {
        group: [_weighted(line, settings) for line in text.strip().splitlines()]
        for group, text in _RULES.items()
    }


def _weighted(line: str, settings: Psl4eaSettings) -> Rule:
    factors, text = " ".join(line.split()).split(": ")
    weight, scale = 1.0, None
    for factor in map(str.strip, factors.split("*")):
        if factor.endswith(")"):
            (scale,) = parse(f"{factor} .", _ARITIES)[0].query
        else:
            weight *= getattr(settings, factor) if factor[0].isalpha() else float(factor)
    (rule,) = parse(f"{text} .", _ARITIES)
    squared = settings.loss == "squared"
    return replace(rule, weight=weight, squared=squared, scale=scale, place=f"the rule {text}")


def read_rules(path: StrPath, tables: Tables, kb: KnowledgeBase | None) -> list[Rule]:
    """A user's rules, with types and classes spelled as the model spells them."""
    with open_text(path) as stream:
        text = stream.read(MAX_RULES_CHARACTERS + 1)
    if len(text) > MAX_RULES_CHARACTERS:
        raise InputError(
            f"{path}: the file is longer than the limit of {MAX_RULES_CHARACTERS:,} characters; "
            "put facts about entities in the knowledge base, and write rules about their classes"
        )
    rules = parse(text, _ARITIES, str(path))
    if not rules:
        logging.getLogger(__name__).warning("%s holds no rule.", path)
    for rule in rules:
        if not any(atom.predicate in OPEN for atom in rule.atoms()):
            raise InputError(
                f"{rule.place}: every predicate of this rule is observed, so it can change "
                "nothing; conclude something about Ann_PSL(M, T, E)"
            )
        _check_mentions(rule)
    names = _Names(tables, kb)
    return [rule.rewrite(partial(names.spelled, rule)) for rule in rules]


def kind_of(rule: Rule, atom: Atom, at: int) -> str | None:
    """What an argument names. In an equality, that is what the other side names elsewhere."""
    if atom.predicate in PREDICATES:
        return PREDICATES[atom.predicate][at]
    if atom.predicate == "%":
        return None
    return next((kind for _, term, kind in _arguments(rule) if term == atom.terms[1 - at]), None)


def _arguments(rule: Rule) -> Iterator[tuple[Atom, Constant | Variable, str]]:
    for atom in rule.atoms():
        for term, kind in zip(atom.terms, PREDICATES.get(atom.predicate, ()), strict=False):
            yield atom, term, kind


def _check_mentions(rule: Rule) -> None:
    """Refuse arguments in the wrong order, with which a rule would match nothing."""
    mentions = {term for _, term, kind in _arguments(rule) if kind == "mention"}
    for atom, term, kind in _arguments(rule):
        if isinstance(term, Variable):
            fault = "is a mention elsewhere" if term in mentions and kind != "mention" else None
        else:
            fault = "is no mention" if kind == "mention" and not _MENTION(term.name) else None
        if fault:
            raise InputError(
                f"{atom.place}: {term.name} {fault}, so this rule matches nothing; the arguments "
                f"are {atom.predicate}({', '.join(PREDICATES[atom.predicate])}), and "
                "Text(M, 'words') finds a mention by its text"
            )


class _Names:
    """The types and classes that rules can name."""

    def __init__(self, tables: Tables, kb: KnowledgeBase | None) -> None:
        self._tables, self._kb = tables, kb
        self._types = {name.casefold(): name for name in tables.types}

    def spelled(self, rule: Rule, atom: Atom, at: int) -> Constant | Variable:
        term, kind = atom.terms[at], kind_of(rule, atom, at)
        if kind not in ("type", "class", "kept class"):
            return term
        if isinstance(term, Constant):
            if kind == "type":
                return Constant(self._type(term.name, atom.place))
            return Constant(self._class(term.name, kind, atom.place))
        if len(term.name) > 2 and (
            term.name in self._tables.types if kind == "type" else self._is_class(term.name)
        ):
            raise InputError(
                f"{atom.place}: without quotes, {term.name} is a variable and matches every "
                f"{kind}; write '{term.name}', or give the variable another name"
            )
        return term

    def _is_class(self, name: str) -> bool:
        return name in self._tables.columns or bool(self._kb and self._kb.has_classes([name])[0])

    def _type(self, written: str, place: str) -> str:
        name = written if written in self._tables.types else self._types.get(written.casefold())
        if name is None:
            raise InputError(
                f"{place}: the model has no type {written!r}; "
                f"use one of {', '.join(self._tables.types):.200}"
            )
        return name

    def _class(self, written: str, kind: str, place: str) -> str:
        name = class_key(written)
        if kind == "kept class" and name not in self._tables.columns:
            raise InputError(
                f"{place}: the model does not keep the class {written!r}; "
                "Class(E, C) holds for every class of an entity"
            )
        if self._kb and not self._is_class(name):
            raise InputError(
                f"{place}: the knowledge base has no class {written!r}; "
                "`typelink kb lookup` shows how an entity's classes are spelled"
            )
        return name
