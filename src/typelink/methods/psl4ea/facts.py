"""Some mentions of one document as the atoms of PSL4EA's predicates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count, pairwise, product, takewhile
from typing import NamedTuple

from typelink.arrays import NONE, Floats
from typelink.batch import layers
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT
from typelink.batch.entities import UNKNOWN
from typelink.errors import InputError
from typelink.kb.identifiers import entity_key
from typelink.methods.psl4ea.chains import STRONG, TiedMentions, neighbours
from typelink.methods.psl4ea.rules import OPEN, kind_of
from typelink.psl import MAX_GROUND_RULES, Atom, Constant, Program, Rule, Variable
from typelink.psl.program import Arguments
from typelink.records import NIL

Known = Iterator[tuple[Arguments, float]]


class Group(NamedTuple):
    """Mentions and factors of one document, as indices into the batch, and their chains."""

    mentions: list[int]
    factors: list[int]
    chains: list[TiedMentions]


class ProgramData:
    """Names a part's mentions and candidates, and lists the atoms that rules ask for."""

    def __init__(self, batch: Batch, document: int, part: Group, implied: Floats) -> None:
        self._batch, self._document, self._part, self._implied = batch, document, part, implied
        self._tables = batch.entities.tables
        c, first = batch.candidates, batch.document_start[document]
        self._names = {m: f"m{m - first}" for m in part.mentions}
        self._entities: dict[str, tuple[int, int, int]] = {}
        """For each entity's constant: a mention that offers it, its row and its class set."""
        self.types = {
            m: {self._tables.types[t]: t for t in (c.type_p[m] != ABSENT).nonzero()[0].tolist()}
            for m in part.mentions
        }
        self.links = {m: dict(self._name_links(m)) for m in part.mentions}
        """Each mention's candidates by their constants; NONE for NIL."""

    def program(self, rules: Sequence[Rule], part: Group) -> Program:
        """The program that infers a part of this part. All of this part is observed."""
        if any(atom.predicate.startswith("ClAnn") for rule in rules for atom in rule.atoms()):
            self._check_size(part)
        rules = [each for rule in rules for each in self._spelled(rule)]
        wanted = dict.fromkeys(atom.predicate for rule in rules for atom in rule.atoms())
        observed = {name: dict(self._observed[name]()) for name in wanted if name in self._observed}
        targets = {
            name: [atom for _, atom in self.targets(name, part)] for name in OPEN if name in wanted
        }
        return Program(rules, observed, targets)

    def targets(self, predicate: str, part: Group) -> Iterable[tuple[int, Arguments]]:
        """An open predicate's atoms, each with a mention that it belongs to."""
        names, classes = self._names, self._tables.classes
        match predicate:
            case "ClAnn_N" | "ClAnn_E":
                side = self.types if predicate == "ClAnn_N" else self.links
                return (
                    (m, (names[m], name, each))
                    for m in part.mentions
                    for name in side[m]
                    for each in classes
                )
            case "Ann_PSL":
                return (
                    (m, (names[m], kind, link))
                    for m in part.mentions
                    for kind in self.types[m]
                    for link in self.links[m]
                )
            case "Label":
                return ((members[0], atom) for atom, _, members in self._labelings(part))
        return dict.fromkeys(
            (m, (names[m], self._role(row), classes[each]))
            for _, m, row in self._arguments(part)
            for each in self._implied[row].nonzero()[0].tolist()
        )

    def _check_size(self, part: Group) -> None:
        """Refuse what rules (7) would take past the engine's limit, before listing its atoms."""
        pairs = sum(len(self.types[m]) * len(self.links[m]) for m in part.mentions)
        if (size := 3 * pairs * len(self._tables.classes)) > MAX_GROUND_RULES:
            raise InputError(
                f"deciding {len(part.mentions):,} mentions together takes {size:,} ground rules, "
                f"and the limit is {MAX_GROUND_RULES:,}; split the document, or use another method"
            )

    def _name_links(self, m: int) -> Iterator[tuple[str, int]]:
        c, entities = self._batch.candidates, self._batch.entities
        taken = {NIL}
        for k in range(c.link_start[m], c.link_start[m + 1]):
            if c.link_own[k]:
                row, classes = int(c.link_row[k]), int(c.link_set[k])
                # Two spellings of one entity, or one with other inline classes, stay apart.
                for copy in count():
                    name = _numbered(entities.keys[row], copy)
                    known = self._entities.setdefault(name, (m, row, classes))
                    if name not in taken and known[2] == classes:
                        break
                taken.add(name)
                yield name, k
        if c.nil_p[m] != ABSENT or (len(taken) == 1 and self.types[m]):
            yield NIL, NONE

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """The constant for each link as the records spell it, which may be a redirect."""
        c, entities = self._batch.candidates, self._batch.entities
        rows = [c.link_row[k] for links in self.links.values() for k in links.values() if k != NONE]
        return {entity_key(entities.links[row]): entities.keys[row] for row in rows}

    def _spelled(self, rule: Rule) -> Iterator[Rule]:
        """The rule with the entities that it names as their constants, once for each copy."""
        names: dict[Constant | Variable, list[str]] = {}
        for atom in rule.atoms():
            for at, term in enumerate(atom.terms):
                if (
                    isinstance(term, Constant)
                    and kind_of(rule, atom, at) == "entity"
                    and term.name != NIL
                ):
                    key = entity_key(term.name)
                    key = self._spellings.get(key, key)
                    copies = (_numbered(key, copy) for copy in count(1))
                    names[term] = [key]
                    if atom.predicate != "!=":  # where each copy would let the other one through
                        names[term] += takewhile(self._entities.__contains__, copies)
        for chosen in product(*names.values()):
            yield _with_entities(rule, dict(zip(names, chosen, strict=True))) if names else rule

    @cached_property
    def _observed(self) -> dict[str, Callable[[], Known]]:
        names, part, classes = self._names, self._part, self._tables.classes
        member, types = self._batch.entities.member, self._tables.types
        labeling_p, ties = self._batch.factors.labeling_p, neighbours(part.chains)
        return {
            "Ann_N": lambda: _true(atom for atom, _ in self._type_scores()),
            "Ann_E": lambda: _true(atom for atom, _ in self._link_scores()),
            "Ann_L": lambda: _true(atom for atom, _, _ in self._labelings(part)),
            "Score_N": self._type_scores,
            "Score_E": self._link_scores,
            "Score_L": lambda: ((atom, labeling_p[n]) for atom, n, _ in self._labelings(part)),
            "Score_C": lambda: (((names[a], names[b]), w) for (a, b), w in ties.items()),
            "ImpCl_N": lambda: self._implications(dict(enumerate(types))),
            "ImpCl_E": lambda: _true(
                (name, classes[each])
                for name, (_, _, row) in self._entities.items()
                for each in member[row].nonzero()[0].tolist()
            ),
            "ImpCl_R": lambda: self._implications(
                {row: self._role(row) for _, _, row in self._arguments(part)}
            ),
            "Argument": lambda: _true(
                (*atom, names[m], self._role(row)) for atom, m, row in self._arguments(part)
            ),
            "Coref": lambda: _true((names[a], names[b]) for a, b in ties),
            "Admits": self._admitted,
            "Unlinked": lambda: _true((names[m],) for m in names if [*self.links[m]] == [NIL]),
            "Class": self._classes,
            "Text": self._texts,
            "Next": self._order,
            "Role": lambda: self._given("role"),
            "Relation": lambda: self._given("subject"),
        }

    def _type_scores(self) -> Known:
        type_p = self._batch.candidates.type_p
        for m, types in self.types.items():
            for name, t in types.items():
                yield (self._names[m], name), min(type_p[m, t], 1.0)

    def _link_scores(self) -> Known:
        for m, links in self.links.items():
            for name, k in links.items():
                yield (self._names[m], name), self.link_score(m, k)

    def _admitted(self) -> Known:
        """The pairs that no strong score of the mention's own speaks against."""
        type_p = self._batch.candidates.type_p
        for m in dict.fromkeys(m for members, _ in self._part.chains for m in members):
            mention = self._batch.mentions[m]
            types = [name for name, t in self.types[m].items() if type_p[m, t] >= STRONG]
            links = [name for name, k in self.links[m].items() if self.link_score(m, k) >= STRONG]
            for kind in types if types and mention.types else self.types[m]:
                for link in links if links and mention.links else self.links[m]:
                    yield (self._names[m], kind, link), 1.0

    def link_score(self, m: int, k: int) -> float:
        """A candidate's score. Where the linker gave nothing, NIL's is 1."""
        c = self._batch.candidates
        return min(float(abs(c.nil_p[m]) if k == NONE else c.link_p[k]), 1.0)

    def _implications(self, rows: dict[int, str]) -> Known:
        for row, name in rows.items():
            for each, value in zip(self._tables.classes, self._implied[row].tolist(), strict=True):
                if value > 0:
                    yield (name, each), min(value, 1.0)

    def _role(self, row: int) -> str:
        return ":".join(self._tables.labels[row])

    def _labelings(self, part: Group) -> Iterator[tuple[Arguments, int, list[int]]]:
        """Each labeling's constants, its index in the batch, and its factor's mentions."""
        factors = self._batch.factors
        for f in part.factors:
            source = self._batch.factor_sources[f][1]
            members = factors.argument[slice(*factors.argument_start[f : f + 2])].tolist()
            for at, n in enumerate(range(*factors.labeling_start[f : f + 2])):
                yield (f"{source.field}[{source.position}]", str(at)), n, members

    def _arguments(self, part: Group) -> Iterator[tuple[Arguments, int, int]]:
        """Each known label of each labeling: the labeling, the mention, and the label's row."""
        factors = self._batch.factors
        for atom, n, members in self._labelings(part):
            rows = factors.label[slice(*factors.label_start[n : n + 2])].tolist()
            yield from ((atom, m, row) for m, row in zip(members, rows, strict=True) if row >= 0)

    def _classes(self) -> Known:
        entities = self._batch.entities
        for name, (m, row, classes) in self._entities.items():
            if classes != UNKNOWN:
                link = entities.links[row]
                given = entities.classes_of(link, self._batch.inline.get(m, {}).get(link))
                kept = {
                    self._tables.classes[each] for each in entities.member[classes].nonzero()[0]
                }
                yield from _true((name, each) for each in sorted(given | kept))

    def _texts(self) -> Known:
        text = self._batch.entries[self._document].document.text or ""
        for m, name in self._names.items():
            mention = self._batch.mentions[m]
            if words := mention.text or text[mention.start : mention.end]:
                yield (name, words), 1.0

    def _order(self) -> Known:
        mentions = self._batch.mentions
        order = sorted(self._names, key=lambda m: (mentions[m].start, mentions[m].end))
        return _true(pairwise(self._names[m] for m in order))

    def _given(self, layer: str) -> Known:
        """The record's roles or relations with their best scores, known to the model or not."""
        found: list[tuple[float, Arguments]] = []
        for factor in layers.factors_of(self._batch.entries[self._document]):
            names = [f"m{at}" for at in factor.arguments]
            for labeling, score in zip(factor.labelings, factor.scores, strict=True):
                for name, label in zip(names, labeling, strict=True):
                    if label and label[0] == layer:
                        found.append((score, (*([name] if layer == "role" else names), label[1])))
        return ((atom, score) for score, atom in sorted(found))


def _true(atoms: Iterable[Arguments]) -> Known:
    return ((atom, 1.0) for atom in atoms)


def _numbered(key: str, copy: int) -> str:
    return f"{key} ({copy + 1})" if copy else key


def _with_entities(rule: Rule, names: dict[Constant | Variable, str]) -> Rule:
    def term(atom: Atom, at: int) -> Constant | Variable:
        own = atom.terms[at]
        return Constant(names[own]) if own in names and kind_of(rule, atom, at) == "entity" else own

    return rule.rewrite(term)
