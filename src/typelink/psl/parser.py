"""PSL's syntax for logical rules."""

import difflib
import math
import re
from collections.abc import Iterator, Mapping
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from typelink.errors import InputError
from typelink.psl.program import Atom, Constant, Literal, Rule, Term, Variable

MAX_LITERALS = 100

_GRAMMAR = r"""
start: rule*
rule: NUMBER ":" formula [POWER] | formula "."
formula: side [(IMPLIES | IMPLIED_BY) side]
?side: unit | both | either
both: unit (_AND unit)+
either: unit (_OR unit)+
?unit: atom | comparison | negation | "(" side ")"
negation: _NOT unit
atom: NAME "(" _term ("," _term)* ")"
comparison: _term COMPARE _term
_term: NAME | STRING

_AND: /&&?/
_OR: /\|\|?/
_NOT: /[!~](?!=)/
IMPLIES: "->" | ">>"
IMPLIED_BY: "<-" | "<<"
COMPARE: /==|[!~]=|-(?!>)|%|\^(?!\s*\d)/
POWER: /\^\s*[12](?!\d)/
NAME: /[A-Za-z$_][A-Za-z$_0-9]*/
NUMBER: /(\d+(\.\d+)?|\.\d+(?=\s*:))([eE][-+]?\d+)?/
STRING: /'(\\.|[^'\\\n])*'|"(\\.|[^"\\\n])*"/
%ignore /\s+/
%ignore /(#|\/\/)[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""

_EXPECTED = {
    "NUMBER": "a weight",
    "NAME": "a name",
    "STRING": "a quoted constant",
    "LPAR": "(",
    "RPAR": ")",
    "COMMA": "a comma",
    "COLON": "a colon",
    "_AND": "&",
    "_OR": "|",
    "IMPLIES": "->",
    "POWER": "^2",
    "DOT": "a full stop (for a rule with no weight)",
}
_SPELLINGS = {"~=": "!=", "-": "!=", "^": "%"}
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}
_QUOTED = re.compile(r"""'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|(#|//|/\*).*""")
_ARITHMETIC = re.compile(r"(?<![eE])\+|[*{@]|<=|>=|(?<![=!~])=(?![=>])")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def parse(text: str, predicates: Mapping[str, int], source: str = "rules") -> list[Rule]:
    """Read rules over `predicates`, given with their arities. Their letter case is free."""
    try:
        tree = _parser().parse(text)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        raise _syntax_error(text, source, error) from None
    reader = _RuleBuilder(predicates, source)
    return [reader.rule(each) for each in _subtrees(tree)]


def _syntax_error(
    text: str, source: str, error: UnexpectedCharacters | UnexpectedToken
) -> InputError:
    line, column = error.line, error.column
    if isinstance(error, UnexpectedCharacters):
        found = repr(error.char)
    elif error.token.type == "$END":
        found, line, column = "the end", error.token.end_line or 1, error.token.end_column or 1
    else:
        found = f"{error.token.value!r:.40}"
    written = text.split("\n")[line - 1]
    if _ARITHMETIC.search(_QUOTED.sub("", written)):
        cause = "arithmetic rules are not supported; state it with &, |, ! and ->"
    else:
        accepted = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
        wanted = [words for name, words in _EXPECTED.items() if name in accepted]
        cause = f"found {found} where the rule needs {' or '.join(wanted)}"
    start = max(0, column - 80)
    pointer = re.sub(r"[^\t]", " ", written[start : column - 1]) + "^"
    return InputError(
        f"{source}, line {line}, column {column}: {cause}\n"
        f"  {written[start : start + 160]}\n  {pointer}"
    )


def _subtrees(tree: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree)]


def _tokens(tree: Tree[Token]) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token)]


def _term(token: Token) -> Term:
    if token.type == "NAME":
        return Variable(str(token))
    return Constant(re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1]))


class _RuleBuilder:
    """Turns parse trees into checked rules."""

    def __init__(self, predicates: Mapping[str, int], source: str) -> None:
        self._arities, self._source = predicates, source
        self._names = {name.casefold(): name for name in predicates}

    def rule(self, tree: Tree[Token]) -> Rule:
        place = self._place(tree)
        (formula,) = _subtrees(tree)
        sides, marks = _subtrees(formula), {each.type: each for each in _tokens(tree)}
        if [each.type for each in _tokens(formula)] == ["IMPLIED_BY"]:
            sides.reverse()
        body = tuple(self._literals(sides[0], "both")) if len(sides) == 2 else ()
        head = tuple(self._literals(sides[-1], "either"))
        if len(body) + len(head) > MAX_LITERALS:
            raise InputError(f"{place}: the rule has over {MAX_LITERALS} literals; split it")
        weight = float(marks["NUMBER"]) if "NUMBER" in marks else None
        if weight == math.inf:
            raise InputError(f"{place}: the weight is too large; end a hard rule with a full stop")
        rule = Rule(body, head, weight, marks.get("POWER", "").endswith("2"), place=place)

        bound = {variable for atom in rule.query for variable in atom.variables}
        for atom in rule.atoms():
            if free := [each.name for each in atom.variables if each not in bound]:
                raise InputError(
                    f"{atom.place}: nothing says what {free[0]} ranges over; use it in an atom of "
                    f"the body that is not negated, or quote it as the constant '{free[0]}'"
                )
        return rule

    def _literals(self, side: Tree[Token], joint: str) -> Iterator[Literal]:
        waiting = [(side, False)]
        while waiting:
            tree, negated = waiting.pop()
            if tree.data in ("atom", "comparison"):
                yield Literal(self._atom(tree), negated)
            elif tree.data == "negation":
                waiting.append((_subtrees(tree)[0], not negated))
            elif (tree.data == joint) != negated:
                waiting += [(child, negated) for child in reversed(_subtrees(tree))]
            else:
                raise InputError(
                    f"{self._place(tree)}: a body joins atoms with &, and a head with |; "
                    "split this rule into several"
                )

    def _atom(self, tree: Tree[Token]) -> Atom:
        place, tokens = self._place(tree), _tokens(tree)
        if tree.data == "comparison":
            left, sign, right = tokens
            predicate = _SPELLINGS.get(sign, str(sign))
            return Atom(predicate, (_term(left), _term(right)), place)
        name, *terms = tokens
        if name.casefold() not in self._names:
            close = difflib.get_close_matches(name.casefold(), self._names, 1)
            remedy = (
                f"did you mean {self._names[close[0]]}?"
                if close
                else f"use one of {', '.join(self._arities)}"
            )
            raise InputError(f"{place}: there is no predicate {name:.60}; {remedy}")
        predicate = self._names[name.casefold()]
        if len(terms) != (arity := self._arities[predicate]):
            raise InputError(f"{place}: {predicate} takes {arity} arguments, not {len(terms)}")
        return Atom(predicate, tuple(map(_term, terms)), place)

    def _place(self, tree: Tree[Token]) -> str:
        return f"{self._source}, line {tree.meta.line}, column {tree.meta.column}"
