"""PSL's syntax."""

import random
from contextlib import suppress

import pytest

from typelink import psl
from typelink.errors import InputError

PREDICATES = {"Knows": 2, "Likes": 2, "Nice": 1}


def parse(text):
    return psl.parse(text, PREDICATES, "my.psl")


@pytest.mark.parametrize(
    "text",
    [
        "2.5: Knows(A, B) && ~Nice(B) && A ~= B >> Likes(A, 'x') || Nice(A) ^2",
        '25e-1 : Likes(A, "x") | Nice(A) <- (Knows(A, B) & !Nice(B)) & (A - B) ^ 2',
        "# note\r\n2.5: KNOWS(A, B) /* a\nb */ & !!!nice(B)\n & A != B\n"
        "-> Likes(A, 'x') | Nice(A)^2 // end",
    ],
)
def test_spellings_of_one_rule(text):
    assert parse(text) == parse("2.5: Knows(A,B) & !Nice(B) & A!=B -> Likes(A,'x') | Nice(A) ^2")


def test_weighted_hard_and_prior_rules():
    rules = parse("Nice(A) -> Likes(A, 'it\\'s') .\n0.1: !Nice(A)\n.5: Nice(A) ^2  3: Nice('x') ^1")
    assert [(rule.weight, rule.squared) for rule in rules] == [
        (None, False), (0.1, False), (0.5, True), (3, False),
    ]  # fmt: skip
    assert rules[0].head[0].atom.terms == (psl.Variable("A"), psl.Constant("it's"))
    assert parse("  # nothing\n") == []


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (
            "1: Nice(A) ->\n  Knos(A, A)",
            "line 2, column 3",
            "no predicate Knos; did you mean Knows",
        ),
        ("1: Zzz(A)", "line 1, column 4", "use one of Knows, Likes, Nice"),
        ("1: Nice(A, B)", "line 1, column 4", "takes 1 argument"),
        ("1: Nice(A) & & Nice(A)", "line 1, column 14", "found '&'"),
        ("\n\n1: Nice(A -> Nice(A)", "line 3, column 11", r"needs \) or a comma"),
        ("Nice(A) -> Knows(A, A)", "line 1, column 23", "full stop"),
        ("1: Nice(A) ^3", "line 1, column 12", "found '\\^'"),
        ("-1: Nice(A)", "line 1, column 1", "a weight"),
        ("1e999: Nice(A)", "line 1, column 1", "too large"),
        ("1: Nice(A) -> Likes(A, Bob)", "line 1, column 15", "quote it as the constant 'Bob'"),
        ("1: Nice(A) | Nice(B) -> Knows(A, B)", "line 1, column 4", "split this rule"),
        ("1: Nice(A) -> Nice(A) & Knows(A, A)", "line 1, column 15", "split this rule"),
        ("1: Nice(‘x’)", "line 1, column 9", "quoted constant"),
        ("Likes(A, +B) = 1 .", "line 1, column 10", "arithmetic rules are not supported"),
        ("1: Nice(A) <= Knows(A, A)", "line 1, column 12", "arithmetic rules are not supported"),
        ("2: 0.5 * Nice(A) >= 0.1 ^2", "line 1, column 4", "arithmetic rules are not supported"),
        ("1: " + " & ".join(["Nice(A)"] * 101) + " -> Nice(A)", "line 1, column 1", "over 100"),
    ],
)
def test_faults_are_placed(text, place, cause):
    with pytest.raises(InputError, match=f"my.psl, {place}: .*{cause}"):
        parse(text)


def test_deep_nesting_needs_no_recursion():
    (rule,) = parse("1: " + "!(" * 5000 + "Nice(A)" + ")" * 5000)
    assert not rule.head[0].negated


def test_damaged_rules_parse_or_are_refused():
    chance = random.Random(0)
    sound = "2: Knows(A, B) & !Nice('x') & (A != B) -> Likes(A, B) | Nice(A) ^2\nNice(A) ."
    parsed = 0
    for _ in range(1500):
        text = list(sound)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text[at : at + chance.randint(0, 4)] = chance.choice("()!&|'\"\\.:^%-<>=+#/*\n\0é A1")
        with suppress(InputError):
            rules = parse("".join(text))
            psl.infer(psl.Program(rules, {"Knows": {("x", "y"): 1}}, {"Nice": [("x",)]}))
            parsed += 1
    assert 0 < parsed < 1500
