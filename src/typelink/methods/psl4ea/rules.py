"""PSL4EA's rules and predicates, and the user's own rules over them."""

from dataclasses import replace

from typelink.errors import InputError
from typelink.files import StrPath, open_text
from typelink.kb.identifiers import class_key
from typelink.psl import Atom, Constant, Rule, Variable, parse
from typelink.settings import Psl4eaSettings
from typelink.tables import Tables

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


def read_rules(path: StrPath, tables: Tables) -> list[Rule]:
    """A user's rules, with types and classes spelled as the model spells them."""
    with open_text(path) as stream:
        text = stream.read(MAX_RULES_CHARACTERS + 1)
    if len(text) > MAX_RULES_CHARACTERS:
        raise InputError(
            f"{path}: the file is longer than the limit of {MAX_RULES_CHARACTERS:,} characters; "
            "put facts about entities in the knowledge base, and write rules about their classes"
        )
    types = {name.casefold(): name for name in tables.types}

    def spelled(atom: Atom, at: int) -> Constant | Variable:
        term = atom.terms[at]
        kind = kind_of(atom, at)
        if isinstance(term, Variable) or kind not in ("type", "class", "kept class"):
            return term
        if kind == "type":
            name = term.name if term.name in tables.types else types.get(term.name.casefold())
            if name is None:
                raise InputError(
                    f"{atom.place}: the model has no type {term.name!r}; "
                    f"use one of {', '.join(tables.types):.200}"
                )
            return Constant(name)
        name = class_key(term.name)
        if kind == "kept class" and name not in tables.columns:
            raise InputError(
                f"{atom.place}: the model does not keep the class {term.name!r}; "
                "Class(E, C) holds for every class of an entity"
            )
        return Constant(name)

    rules = [rule.rewrite(spelled) for rule in parse(text, _ARITIES, str(path))]
    for rule in rules:
        if not any(atom.predicate in OPEN for atom in rule.atoms()):
            raise InputError(
                f"{rule.place}: every predicate of this rule is observed, so it can change "
                "nothing; conclude something about Ann_PSL(M, T, E)"
            )
    return rules


def kind_of(atom: Atom, at: int) -> str | None:
    """What an argument of an atom names; None in a comparison."""
    return PREDICATES[atom.predicate][at] if atom.predicate in PREDICATES else None
