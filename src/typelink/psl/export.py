"""A program as the JSON configuration that Java PSL's runtime reads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from typelink.psl.grounding import Grounder
from typelink.psl.program import (
    COMPARISONS,
    Arguments,
    Atom,
    Constant,
    Literal,
    Program,
    Rule,
    Variable,
)

# With its own defaults, Java PSL stops well short of the optimum on programs like ours.
CONVERGED = {"admmreasoner.maxiterations": 20_000, "reasoner.runfulliterations": True}

_ALWAYS = Atom("Always_", (Variable("X"),))
_UNREADABLE = re.compile(r"""['"\\%\x00-\x1f]|(?<=/)\*""")


def java_config(program: Program) -> dict[str, Any]:
    """The rules, data and options, for `python -m pslpython.runtime FILE`.

    Quotes, backslashes and control characters, which Java PSL garbles, are percent-encoded in
    constants, and so is the percent sign.
    """
    rules = [rule for rule in program.rules if rule.weight != 0]
    written = [_with_variable(each) for rule in rules for each in _expand(rule, program)]
    observed = {name: dict(atoms) for name, atoms in program.observed.items()}
    observed[_ALWAYS.predicate] = {("true",): 1.0}
    # Java PSL refuses an unlisted atom of an open predicate, so those that rules reach are listed.
    grounder, targets = Grounder(program), {k: set(v) for k, v in program.targets.items()}
    for rule in rules:
        for predicate, arguments in grounder.reached(rule):
            if predicate in targets and arguments not in targets[predicate]:
                observed.setdefault(predicate, {}).setdefault(arguments, 0.0)

    arities = {atom.predicate: len(atom.terms) for rule in written for atom in rule.atoms()}
    predicates = {}
    for name, arity in arities.items():
        if name not in COMPARISONS:
            known = observed.get(name, {})
            data = {
                "observations": [[*_names(atom), value] for atom, value in known.items()],
                "targets": [_names(atom) for atom in program.targets.get(name, ())],
            }
            predicates[f"{name}/{arity}"] = {part: rows for part, rows in data.items() if rows}
    options = {"runtime.log.level": "WARN", "runtime.inference.output.results": False, **CONVERGED}
    return {"options": options, "rules": list(map(_rule, written)), "predicates": predicates}


def _expand(rule: Rule, program: Program) -> Iterator[Rule]:
    """Partly grounded copies of a rule that PSL's syntax cannot state at once."""
    if rule.scale and rule.weight is not None:
        for arguments, value in program.observed.get(rule.scale.predicate, {}).items():
            if value > 0 and (bound := _bind(rule, rule.scale, arguments)):
                yield replace(bound, weight=rule.weight * value, scale=None)
    elif len(rule.clause) == 1 and not rule.clause[0].negated and rule.query:
        for arguments in program.targets.get(rule.query[0].predicate, ()):
            if bound := _bind(rule, rule.query[0], arguments):
                yield bound
    else:
        yield rule


def _bind(rule: Rule, pattern: Atom, arguments: Arguments) -> Rule | None:
    """The rule with the variables of one atom set to constants, if the atom can take them."""
    wanted = tuple(map(Constant, arguments))
    values = dict(zip(pattern.terms, wanted, strict=True))
    values = {variable: values[variable] for variable in pattern.variables}
    if tuple(values.get(term, term) for term in pattern.terms) != wanted:
        return None
    return rule.rewrite(lambda atom, at: values.get(atom.terms[at], atom.terms[at]))


def _with_variable(rule: Rule) -> Rule:
    """Java PSL refuses a rule with no variable, so such a rule gets a condition that holds."""
    if any(atom.variables for atom in rule.query):
        return rule
    return replace(rule, body=(Literal(_ALWAYS), *rule.body))


def _rule(rule: Rule) -> str:
    text = " | ".join(map(_literal, rule.head))
    if rule.body:
        text = f"{' & '.join(map(_literal, rule.body))} -> {text}"
    if rule.weight is None:
        return f"{text} ."
    return f"{rule.weight:.9g}: ".replace("+", "") + text + (" ^2" if rule.squared else "")


def _literal(literal: Literal) -> str:
    atom = literal.atom
    terms = [f"'{_name(t.name)}'" if isinstance(t, Constant) else t.name for t in atom.terms]
    if atom.predicate in COMPARISONS:
        text = f"({terms[0]} {atom.predicate} {terms[1]})"
    else:
        text = f"{atom.predicate}({', '.join(terms)})"
    return "!" * literal.negated + text


def _names(arguments: Arguments) -> list[str]:
    return list(map(_name, arguments))


def _name(constant: str) -> str:
    return _UNREADABLE.sub(lambda found: quote(found[0]), constant)
