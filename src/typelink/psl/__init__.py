"""Probabilistic soft logic: rules are parsed, grounded to hinges, and minimised exactly."""

from typelink.psl.export import java_config
from typelink.psl.grounding import MAX_GROUND_RULES, Hinges, ground
from typelink.psl.inference import Solution, Status, infer, minimise
from typelink.psl.parser import parse
from typelink.psl.program import Atom, Constant, Literal, Program, Rule, Variable

__all__ = [
    "MAX_GROUND_RULES",
    "Atom",
    "Constant",
    "Hinges",
    "Literal",
    "Program",
    "Rule",
    "Solution",
    "Status",
    "Variable",
    "ground",
    "infer",
    "java_config",
    "minimise",
    "parse",
]
