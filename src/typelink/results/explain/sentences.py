"""A sentence for each source's evidence, which favours the pair `won` over the pair `lost`."""

from collections.abc import Callable

from typelink.arrays import NONE
from typelink.methods.effects import Aspect, Source
from typelink.names.vectors import nearer_words
from typelink.records import Ranking, is_nil, scored
from typelink.results.explain.citations import Citations, Sentence
from typelink.results.explain.class_fit import Agreement, a_member_of
from typelink.results.explain.neighbours import words
from typelink.results.explain.outcome import Outcome, Pick

_Option = tuple[str, float | None]
"""An answer, and its score if the tool offered it."""


class Sentences:
    def __init__(self, outcome: Outcome, fit: Callable[[Pick], Agreement]) -> None:
        self._outcome, self._fit, self._name = outcome, fit, outcome.name
        self._citations = Citations(outcome)

    def write(self, source: Source, aspect: Aspect, won: Pick, lost: Pick) -> Sentence:
        """The text, and the other mention that it cites, if any."""
        match source:
            case "tagger":
                return self._tagger(won, lost), None
            case "linker":
                return self._linker(won, lost), None
            case "classes":
                return self._classes(aspect, won, lost), None
            case "name":
                return self._names(aspect, won, lost), None
            case "text":
                return self._text(won, lost), None
            case "judge":
                return self.opinion(won.mention), None
            case "document":
                return self._citations.document(aspect, won, lost)
            case "layers":
                return self._citations.layers(won, lost)

    def opinion(self, m: int) -> str:
        o, start = self._outcome, self._outcome.batch.candidates.link_start
        sides = (o.chosen[m]._replace(link=k) for k in range(start[m], start[m + 1]))
        named = (o.name(side) for side in sides if o.link(side) == o.batch.opinions[m])
        return f"Asked for a second opinion, the judge chose {next(named, 'none of the links')}."

    def _tagger(self, won: Pick, lost: Pick) -> str:
        given = scored(self._outcome.batch.mentions[won.mention].types)
        if not given:
            return "The tagger gave no type."
        scores, known = given, self._outcome.batch.evidence.labels
        if not known.plain:
            scores = type(given)({known.spelling(k): p for k, p in reversed(given.items())})
        labels = [side.label for side in (won, lost) if side.label]
        options = [(label, scores.get(label)) for label in dict.fromkeys(labels)]
        if len(options) == 1:
            return f"The tagger {_gave(scores, *options[0])}."
        return _compared("tagger", scores, *options)

    def _linker(self, won: Pick, lost: Pick) -> str:
        scores = scored(self._outcome.batch.mentions[won.mention].links)
        if not scores:
            return "The linker gave no candidates."

        good, bad = self._option(scores, won, lost), self._option(scores, lost, won)
        if won.link == NONE and good[1] is None:
            return f"The linker {_gave(scores, *bad)}, which leaves doubt."
        if lost.link == NONE and bad[1] is None:
            return f"The linker {_gave(scores, *good)}."
        return _compared("linker", scores, good, bad)

    def _option(self, scores: dict[str, float], side: Pick, rival: Pick) -> _Option:
        link = self._outcome.link(side) or next(filter(is_nil, scores), "NIL")
        return self._apart(side, rival), scores.get(link)

    def _apart(self, side: Pick, rival: Pick) -> str:
        """A side's name, with its link if the rival is a namesake."""
        name, link = self._name(side), self._outcome.link(side)
        return f"{name} ({link})" if side.link != rival.link and name == self._name(rival) else name

    def _classes(self, aspect: Aspect, won: Pick, lost: Pick) -> str:
        good, bad, o = self._fit(won), self._fit(lost), self._outcome
        if won.link == NONE and won.label and (aspect == "nil" or not bad.known):
            return f"Names of the type {won.label} often have no entity."
        if lost.link == NONE and lost.label and aspect == "nil":
            return f"Names of the type {lost.label} usually have an entity."
        if won.link == lost.link:
            return self._one_entity(won, lost)
        if good.verdict > bad.verdict:
            sides = [(lost, bad), (won, good)] if bad.verdict < 0 else [(won, good), (lost, bad)]
            told = [
                (side, fit) for side, fit in sides if fit.verdict or (side is lost and side.label)
            ]
            clauses = [f.clause(o.name(side), side.label) for side, f in told if side.link != NONE]
            return "; ".join(clauses) + "."
        if good.named and bad.named and good.named != bad.named and won.label and lost.label:
            own = "does" if won.label == lost.label else f"suits {lost.label}"
            return (
                f"{o.name(won)}, {a_member_of(good.named)}, suits {won.label} better than "
                f"{o.name(lost)}, {a_member_of(bad.named)}, {own}."
            )
        if bad.named and lost.label:
            what = f"{o.name(lost)} is {a_member_of(bad.named)}"
            return f"{what}, and its classes count against it as {lost.label}."
        side, fit = (won, good) if good.named or not bad.named else (lost, bad)
        return f"{fit.clause(o.name(side), side.label)}."

    def _text(self, won: Pick, lost: Pick) -> str:
        o, grounds = self._outcome, self._outcome.decision.grounds
        assert grounds is not None
        own, others = (
            [] if side.link == NONE else grounds.words(side.link) for side in (won, lost)
        )
        quoted = [word for word in own if word not in others]
        if not quoted and (description := o.description(won)):
            quoted = nearer_words(o.passage(won.mention), description, o.description(lost))
        if found := [f"“{word}”" for word in quoted or own]:
            listed = " and ".join(filter(None, [", ".join(found[:-1]), found[-1]]))
            verb = "goes" if len(found) == 1 else "go"
            return f"The text has {listed}, which {verb} with {self._apart(won, lost)}."
        name = self._name(won) if lost.link == NONE else self._apart(lost, won)
        fit = "no worse" if lost.link == NONE else "less well"
        return f"The words around it fit {name} {fit} than other candidates."

    def _one_entity(self, won: Pick, lost: Pick) -> str:
        good, bad, name = self._fit(won), self._fit(lost), self._name(won)
        if good.verdict > 0 > bad.verdict and good.named in bad.clashed:
            what = f"{name} is {a_member_of(good.named)}"
            return f"{what}, which clashes with {lost.label} and agrees with {won.label}."
        if good.verdict > max(bad.verdict, 0):
            return f"{good.clause(name, won.label)}."
        if bad.verdict < min(good.verdict, 0):
            return f"{bad.clause(name, lost.label)}."
        what = f"{name} is {a_member_of(good.named)}, which" if good.named else name
        return f"{what} favours {self._outcome.contrast(won, lost)}."

    def _names(self, aspect: Aspect, won: Pick, lost: Pick) -> str:
        own = " ".join(self._outcome.texts[won.mention].split())
        text, good, bad = f"“{own}”" if own else "the mention", self._name(won), self._name(lost)
        if aspect == "type" or won.link == lost.link:
            if won.label != lost.label:
                named = [side for side in (won, lost) if side.link != NONE]
                cited = [self._name(side) for side in named if not self._fit(side).known][:1]
                others = [f"of the name {name}" for name in cited if words(name) != words(own)]
                where = " and ".join([text, *others])
                rather = f" rather than {lost.label}" if lost.label and won.label else ""
                verb = "suggests" if won.label else "speaks against"
                return f"The wording of {where} {verb} {won.label or lost.label}{rather}."
            label = won.label or "this type"
            if won.link == NONE:
                return f"The name {bad} does not sound like {label}."
            than = "" if lost.link == NONE else f" than {bad} does"
            return f"The name {good} sounds {'more ' * bool(than)}like {label}{than}."
        if won.link == NONE:
            partly = words(own) & words(bad)
            verb = "is no sure match for" if partly else "does not match"
            return f"The name {bad} {verb} {text}."
        entities = self._outcome.batch.entities
        listed = entities.named([self._outcome.texts[won.mention]])[0]
        if entities.keys[self._outcome.rows[won.link]] in listed and not words(own) <= words(good):
            return f"The knowledge base has {text} as a name of {good}."
        if lost.link == NONE:
            return f"The name {good} is a good match for {text}."
        return f"The name {good} is a better match for {text} than {bad} is."


def _compared(tool: str, scores: dict[str, float], one: _Option, other: _Option) -> str:
    """A tool's scores for two answers, as the record gives them."""
    if one[1] is None or other[1] is None:
        missing = " or ".join(name for name, score in (one, other) if score is None)
        said = "".join(f"{_gave(scores, *e)} and " for e in (one, other) if e[1] is not None)
        return f"The {tool} {said}did not offer {missing}."
    first, second = (other[0], one[0]) if other[1] > one[1] else (one[0], other[0])
    high, low = max(one[1], other[1]), min(one[1], other[1])
    if type(scores) is Ranking:
        return f"The {tool} ranked {first} above {second}."
    return f"The {tool} gave {_number(high)} to {first} and {_number(low)} to {second}."


def _gave(scores: dict[str, float], name: str, score: float | None) -> str:
    """A place in a ranking, or a lone answer's 1, is no score to show."""
    if score is None or type(scores) is Ranking or (len(scores) == 1 and score == 1):
        return f"offered {name}"
    return f"gave {_number(score)} to {name}"


def _number(score: float) -> str:
    return f"{score:.0f}" if 1000 <= abs(score) < 1e9 else f"{score:.3g}"
