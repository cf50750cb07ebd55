"""Made-up documents, for what the corpora hold too little of.

Users also bring two or three candidates with little else to go by, and there the safe reading is
Bayes' rule: the tools' scores, times the fit of the classes. And they bring short texts in which
one name is a part of another, and is or is not the same entity.
"""

import random
import re
import string
from functools import partial

from training.link_variants import add_opinions, drop_links
from training.sample import Sample, draw
from training.stock import LABELS, Stock
from training.type_variants import BROAD_LABELS, drop_types, name_classes, use_fine_labels
from typelink.fitting.contextual.training import Answer
from typelink.records import NIL, Chain, Document, Mention, scored

SCENES = {
    "namesakes": 50, "short_form": 18, "unknown_short_form": 10, "other_entity": 24, "plain": 8,
    "two_namesakes": 3, "qualified": 4, "unknown_name": 10, "family": 7, "locked": 2,
    "described": 8, "invented": 4, "clash": 20, "unit": 7, "unlisted_short_form": 9,
}  # fmt: skip
"""The odds of each kind of passage."""
CHANGES = {
    None: 54,
    drop_types: 5,
    name_classes: 10,
    partial(use_fine_labels, most_errors=0.12): 24,
    drop_links: 14,
    partial(add_opinions, least_skill=0.8): 7,
}
"""The odds of each change to the whole document."""
SEARCHED, COREFERENT = 0.1, 0.12
"""The share of the documents with a nearest-name search, and of the passages with a chain."""
AT_HOME = 25
"""How much likelier an entity is for belonging where the rest of its text does."""
SKILL = {"bare": 0.88, "word": 0.94}
"""How often a tagger with no scores is right: a small model, and a language model."""
NAMESAKE = 0.008
"""How often a linker's only answer is a namesake of one given other type."""
WORDS = "the of and was in to said with that new a year report on after people week plan has it"
RELATIVES = "father mother son wife husband brother sister daughter uncle elder younger"
PARTS = "parent subsidiary unit division founder"
KINDS = "river engine lender album clinic protein server orchard violin tanker senate software"
PARTICLES = ["van", "van den", "de", "de la", "von", "von der", "bin", "al", "Van", "Di"]
VAGUE_LABELS = ["name", "term", "other"]
OFFICES = "President Senator Governor Mayor"
_LETTERS = "абцдефгхийклмнопщрстувшжыз"
CYRILLIC = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())
SYLLABLES = "ba ko ri len tas mor vi du nel sha por ix zan el gru"


class MadeUp:
    """One document, with one made-up tagger and linker."""

    def __init__(self, stock: Stock, rng: random.Random) -> None:
        self._stock, self._rng = stock, rng
        self._tagger = draw({"bare": 25, "word": 8, "sure": 17, "best": 10, "scores": 40}, rng)
        self._linker = draw({"bare": 30, "sure": 30, "rivals": 20, "priors": 20}, rng)
        self._document, self._answers, self._text = Document([], coreference=[]), [], ""
        self._searched, self._needs_text = rng.random() < SEARCHED, False
        self._nameless = rng.random() < (0.3 if self._searched else 0.1)
        self._lists_nil = rng.random() < 0.08
        self._terms = self._searched and rng.random() < 0.35
        """Whether the catalogue holds terms, which are in lower case and have no tagger."""
        self._hub = rng.choice(stock.titles)
        """An entity of a small catalogue, which is nearest to many names."""
        for _ in range(rng.choice([1] * (1 if self._searched else 10) + [2, 2, 2, 3, 4, 10])):
            getattr(self, f"_add_{'nearest_names' if self._searched else draw(SCENES, rng)}")()
            if self._answers[-1].link and rng.random() < COREFERENT:
                self._add_coreferent()
            self._write(ends=True)

    def sample(self) -> Sample:
        rng = self._rng
        self._document.text = self._text if rng.random() < 0.6 or self._needs_text else None
        for mention in self._document.mentions if self._nameless else ():
            mention.link_names = dict.fromkeys(scored(mention.links), "Q1000000")
        kb = rng.choice(["described", "described", "dbpedia", None])
        made = Sample(self._document, self._answers, kb and ("dbpedia" if self._nameless else kb))
        made.link_scores = rng.choice([None, "similarity"]) if self._searched else None
        if change := drop_types if self._terms else draw(CHANGES, rng):
            change(made, rng)
        return made

    def _add_nearest_names(self) -> None:
        """A small catalogue's nearest names, among which the entity is only if one is very near."""
        rng, stock = self._rng, self._stock
        link, *others = rng.sample(stock.titles, rng.choice([2, 3, 3, 4, 6]))
        if rng.random() < 0.6:  # they are of its kind
            others = rng.sample(stock.by_type[stock.types[link]], len(others))
        others[0] = rng.choice([others[0], self._hub])
        link = rng.choices([link, self._hub], [4, 1])[0]
        links = {other: rng.uniform(0.05, 0.45) for other in others}
        names, word = {}, rng.choice(_name(link).split())
        if " " in _name(link) and rng.random() < 0.5:  # one shares a word with it
            links[others[0]] = rng.uniform(0.3, 0.65)
            names[others[0]] = _name(link).replace(word, self._word().title())
        if listed := link == self._hub or rng.random() < 0.3:
            links[link] = rng.choice([1, rng.uniform(0.8, 1)])
        links = dict(sorted(links.items(), key=lambda item: -item[1]))
        text = _name(link).lower() if self._terms else _name(link)
        self._add(text, links, link if listed else NIL, stock.types[link], link)
        self._document.mentions[-1].link_names = names
        short = "".join(word[0] for word in _name(link).split())
        if len(short) > 1 and stock.types[link] != "PER" and rng.random() < 0.3:
            self._text, self._needs_text = f"{self._text}(", True
            chance = {each: rng.choice([1, rng.uniform(0.3, 0.8)]) for each in stock.some(rng)}
            for _ in range(rng.choice([1, 2, 3])):
                self._add(short, chance, link if listed else NIL, stock.types[link], link)
                self._write(ends=True)

    def _add_described(self) -> None:
        """Namesakes that only their descriptions tell apart. A text tends to keep to one place or
        owner, and sometimes says what kind of thing it means."""
        rng, home, self._needs_text = self._rng, self._word().title(), True
        spread, label = rng.choice([0, 1, 2, 2]), rng.choice(LABELS)
        for _ in range(rng.choice([1, 2, 3, 5])):
            name, count = self._word().title(), rng.choice([1, 2, 2, 3, 5, 8])
            links = [f"C{rng.randrange(10**6)}" for _ in range(count)]
            kinds, places = rng.sample(KINDS.split(), count), [self._word().title() for _ in links]
            if rng.random() < 0.7:
                places[rng.randrange(count)] = home
            scores = sorted((rng.lognormvariate(0, spread) for _ in links), reverse=True)
            odds = [
                p * (AT_HOME if at == home else 1) for p, at in zip(scores, places, strict=True)
            ]
            right = rng.choices(range(count), odds)[0]
            if rng.random() < 0.4:
                self._write(False, kinds[right] if rng.random() < 0.85 else rng.choice(kinds))
            given = {link: p / sum(scores) for link, p in zip(links, scores, strict=True)}
            self._add(name, given, links[right], label)
            mention = self._document.mentions[-1]
            mention.link_names = dict.fromkeys(links, name)
            mention.link_descriptions = {
                link: f"{kind} of {place}"
                for link, kind, place in zip(links, kinds, places, strict=True)
            }
            self._write(ends=True)
        self._write(True, home if rng.random() < 0.4 else "")

    def _add_family(self) -> None:
        """Two people of one surname. The surname alone may be either of them, or a third."""
        rng = self._rng
        link, surname = rng.choice(self._stock.short_forms["PER"])
        people = [(_name(link), link), (f"{self._word().title()} {surname}", NIL)]
        if rng.random() < 0.5:
            people[1] = people[1][0], people[1][0].replace(" ", "_")
        rng.shuffle(people)
        if rng.random() < 0.25:
            titles = rng.sample([rng.choice(["Mr", "Mr."]), rng.choice(["Mrs", "Ms."])], 2)
            people = people[:1] * rng.randrange(2) + [(f"{each} {surname}", NIL) for each in titles]
        for name, entity in people:
            known = None if entity == NIL else self._right(entity)
            self._add(
                name.split()[0] if known and rng.random() < 0.2 else name,
                known,
                entity,
                "PER",
                name,
            )
            self._write(ends=rng.random() < 0.6)
        name, entity = rng.choices([*people, ("", NIL)], [*[2] * len(people), 1])[0]
        named = self._stock.named[surname]
        others = [each for each in self._stock.typed([*named]) if each != link][:2]
        links = self._scores(others) if rng.random() < 0.5 else None
        self._add(surname, links or None, entity, "PER", name or self._word())

    def _add_locked(self) -> None:
        """A name that a user has set right once, and that the linker gets wrong again."""
        rng = self._rng
        text, titles = rng.choice(self._stock.namesakes)
        link, *wrong = rng.sample(titles, min(len(titles), rng.choice([2, 2, 3])))
        label, link = self._stock.types[link], NIL if rng.random() < 0.3 else link
        links = self._right(wrong[0]) if rng.random() < 0.5 else self._scores(wrong)
        for locked in rng.sample([True, False, False], 3):
            self._add(text, link if locked else links, link, label, text)
            self._document.mentions[-1].locked = ["link"] * locked
            self._write(ends=True)

    def _add_plain(self) -> None:
        link = self._rng.choice(self._stock.titles)
        self._add(_name(link), self._right(link), link)

    def _add_clash(self) -> None:
        """An only link that is a person where the tagger sees none, or the reverse, or a town where
        it sees a firm. The surer the tagger is, the likelier it is that the link is a namesake."""
        rng, stock = self._rng, self._stock
        own, said = rng.sample(["PER", rng.choice(["LOC", "ORG", "MISC"])], 2)
        link, scored_types = rng.choice(stock.by_type[own]), self._tagger not in SKILL
        if scored_types and rng.random() < 0.3:
            link, own, said = rng.choice(stock.qualified), "LOC", "ORG"
        doubt = 10 ** rng.uniform(-3.5, -0.35) if scored_types else 2 * (1 - SKILL[self._tagger])
        right, text = rng.random() < doubt / (doubt + NAMESAKE), _name(link)
        text = text.split()[-1] if rng.random() < (0.5 if own == "PER" else 0.25) else text
        self._add(text, self._right(link), link if right else NIL, own if right else said, text)
        types = {said: 1 - doubt} | ({} if self._tagger == "best" else {own: doubt})
        self._document.mentions[-1].types = types if scored_types else self._label(said)

    def _add_invented(self) -> None:
        """A linker's one answer that is another entity altogether, though often of its kind."""
        rng, stock = self._rng, self._stock
        link = rng.choice(stock.titles)
        other = rng.choice(stock.by_type[stock.types[link]] if rng.random() < 0.6 else stock.titles)
        self._add(_name(link), self._right(link if self._nameless else other), link)

    def _add_namesakes(self) -> None:
        """A few candidates, whose scores mean just what they say."""
        rng = self._rng
        text, titles = rng.choice(self._stock.namesakes)
        titles = rng.sample(titles, min(len(titles), rng.choice([1, 2, 2, 2, 3, 3, 4])))
        strangers = [rng.choice(self._stock.titles)] * (not self._nameless and rng.random() < 0.25)
        if strangers and rng.random() < 0.4:
            text, titles = _name(titles[0]), titles[:1]
        listed = [*titles[: 2 if strangers else None], *strangers, *[NIL] * self._lists_nil]
        tied = rng.random() < 0.1
        links = dict.fromkeys(listed, 1 / len(listed)) if tied else self._scores(listed)
        odds = [p * (0.05 if link in strangers else 1) for link, p in links.items()]
        right = rng.choices([*links, "Missing"], [*odds, 0.05])[0]
        self._add(text, dict.fromkeys(links, rng.choice([1, 100])) if tied else links, right)

    def _add_short_form(self, known: bool = True) -> None:
        """A full name, and later its last word or initials, which the linker does not connect."""
        rng, stock = self._rng, self._stock
        kind = rng.choice(["PER", "PER", "PER", "initials", "initials"])
        link, short = rng.choice(stock.short_forms[kind])
        if kind == "PER" and not known and rng.random() < 0.3:
            short = rng.choice(stock.towns)
        label, name, defined = stock.types[link], _name(link), kind != "PER" and rng.random() < 0.6
        if kind != "PER" and not defined and len(short) < 3:
            return self._add_plain()
        if not known:
            first = [letter + self._word() for letter in short] if kind != "PER" else []
            name, link = " ".join(first or [self._word().title(), short]), NIL
        missed = known and rng.random() < (0.6 if self._nameless else 0.15)
        self._add(name, self._right(link) if known and not missed else None, link, label, name)
        if defined and rng.random() < 0.3:  # the tagger overlooks the long form
            del self._document.mentions[-1], self._answers[-1]
            self._needs_text = True
        famous = stock.types[stock.typed(stock.named[short])[0]]
        misled = kind == "PER" != famous and self._tagger not in SKILL and rng.random() < 0.6
        for at in range(rng.choice([1, 1, 2, 3])):
            if defined and not at:
                self._text += "("
            else:
                self._write(ends=rng.random() < 0.9, word=rng.choice(["", "", "", "", "Mr."]))
            if not at:
                links = self._unconnected(short, known)
                links = self._favouring(link, [*links][:2]) if missed else links
            self._add(short, links, link, label, name)
            if misled:  # by a town or a firm of that name
                doubt = rng.uniform(0.04, 0.5)
                self._document.mentions[-1].types = {famous: 1 - doubt, label: doubt}
        return None

    def _add_unknown_short_form(self) -> None:
        self._add_short_form(known=self._nameless)  # only names show that a link is another's

    def _add_unlisted_short_form(self) -> None:
        """A full name, and later a surname, first word or initials that the linker has not met."""
        rng, kind = self._rng, self._rng.choice(["PER", "ORG", "initials"])
        link, short = rng.choice(self._stock.short_forms[kind])
        words = _name(link).split()
        if kind == "ORG":
            words[0] = short = self._word().title()
        elif kind == "PER" and rng.random() < 0.3:
            words[-1] = short = f"{rng.choice(PARTICLES)} {short}"
        elif len(short) < 3:
            return self._add_plain()
        label, name = self._stock.types[link], " ".join(words)
        link = link if name == _name(link) else "_".join(name.split())
        self._add(name, self._right(link), link, label)
        self._write(ends=True)
        return self._add(short, None, link, label)

    def _add_other_entity(self) -> None:
        """A name and a part of it that is another entity, with a linker that knows. People of one
        surname are told apart by the words around them, or by who is named first and most."""
        rng, stock = self._rng, self._stock
        kind = rng.choice(["PER", "PER", "PER", "ORG", "ORG", "LOC", "LOC", "MISC", "initials"])
        link, short = rng.choice(stock.short_forms[kind])
        others = [each for each in stock.typed([*stock.named[short]][:10]) if each != link]
        if not others:
            return self._add_plain()
        other = others[0] if self._linker == "priors" or rng.random() < 0.7 else rng.choice(others)
        alike = stock.types[other] == stock.types[link]
        people = alike and kind == "PER"
        short_first, words = rng.random() < 0.35, [""]
        if people and not short_first:
            words, self._needs_text = [*RELATIVES.split(), *OFFICES.split()], True
        elif stock.types[other] == "ORG":
            words = ["", "", *PARTS.split()]
        if kind == "initials" and len(short) > 2 and not short_first:
            return self._add_plain()
        mentions = [
            (_name(link), link),
            *[(short, other)] * rng.choice([1, 1, 1 + 3 * short_first]),
        ]
        for at, (name, entity) in enumerate(mentions[::-1] if short_first else mentions):
            if at:
                self._write(rng.random() < 0.3, rng.choice(words) if name == short else "")
            silent = rng.random() < (0 if people else 0.1 if alike else 0.35)
            self._add(name, None if silent else self._right(entity, name), entity)
        return None

    def _add_unit(self) -> None:
        """A firm, later a unit of it, and a linker that has only priors."""
        unit, name, firm = self._rng.choice(self._stock.units)
        priors, count = (
            dict([*self._stock.named[name].items()][:10]),
            self._rng.choice([1, 2, 3, 5]),
        )
        place = self._rng.randint(1, count)
        for at in range(count + 1):
            if at == place:
                self._add(_name(unit), self._right(unit), unit)
            else:
                self._add(name, priors, firm)
            self._write(ends=True)

    def _add_two_namesakes(self) -> None:
        """One name for two entities, with a linker that reads the context."""
        text, titles = self._rng.choice(self._stock.namesakes)
        for link in (pair := self._rng.sample(titles, 2)):
            links = dict(zip(pair, [0.99, 0.01] if link == pair[0] else [0.01, 0.99], strict=True))
            self._add(text, link if self._linker == "bare" else links, link)
            self._write(ends=self._rng.random() < 0.4)

    def _add_qualified(self) -> None:
        """A town with its region after a comma, and a linker that knows only priors."""
        link = self._rng.choice(self._stock.qualified)
        town, region = link.replace("_", " ").split(", ")
        links, self._needs_text = dict([*self._stock.kb.named([town])[0].items()][:10]), True
        self._add(town, links if link in links else links | {link: 0.02}, link)
        self._text = f"{self._text[:-1]}, "
        self._add(region, self._right(region.replace(" ", "_")), region.replace(" ", "_"), "LOC")

    def _add_unknown_name(self) -> None:
        """An entity that no knowledge base has, in several forms of its name."""
        rng, label = self._rng, self._rng.choice([*LABELS, "PER", "ORG"])
        first, last = self._word().title(), self._word().title()
        if label == "PER" and rng.random() < 0.15:
            last = f"{rng.choice(PARTICLES)} {last}"
        name = f"{first} {last}" if label == "PER" or rng.random() < 0.6 else first
        forms = [name, name.upper(), f"{name}'s"]
        if inflected := rng.random() < 0.25:
            name = name.translate(CYRILLIC)
            forms = [re.sub(r".?\b(?!\w)", rf"\g<0>{ending}", name) for ending in ("", "у", "ом")]
            forms += [each.split()[-1] for each in forms] if label == "PER" else []
        elif label == "PER":
            middle, title = self._word()[0].upper(), rng.choice(["Mr", "Ms.", "Dr."])
            forms += [
                first,
                last,
                f"{first[0]}. {last}",
                f"{first} {middle}. {last}",
                f"{title} {last}",
            ]
        elif label == "ORG" and rng.random() < 0.25:
            third = self._word().title()
            name = rng.choice([f"{first} {last} {third}", f"the {first} of {last} {third}"])
            letters = first[0] + last[0] + third[0]
            forms = [letters, letters, ".".join(letters) + "."]
        elif label == "ORG":
            forms += [
                *[first] * 4,
                *(f"{name} {each}" for each in ("Inc.", "Corp", "Corporation", "Ltd")),
            ]
        for form in rng.sample(
            [name, *rng.choices(forms, k=(count := rng.choice([1, 2, 3])))], count + 1
        ):
            self._add(form, None, NIL, label, name)
            if rng.random() < 0.12:
                self._document.mentions[-1].types = rng.choice([None, *VAGUE_LABELS])
            self._write(ends=rng.random() < 0.8)
        if not inflected and rng.random() < 0.5:  # and another, whose name is nearly the same
            near = [name.replace(first, first + rng.choice("aen"))]
            near += [] if label == "PER" else [f"{name} {rng.randrange(2, 900)}"]
            near += [] if label == "ORG" else [f"{self._word().title()} of {name}"]
            other = rng.choice(near)
            self._add(other, None, NIL, "ORG" if " of " in other else label, other)
        elif rng.random() < 0.4:  # or the very same, as a town's may be a person's
            kind = rng.choice([each for each in LABELS if each != label])
            self._add(form, None, NIL, kind, f"{kind} {form}")

    def _add_coreferent(self) -> None:
        """A pronoun or another name in a chain with the last mention, which may be wrong."""
        rng, answer = self._rng, self._answers[-1]
        confidence, pronoun = rng.choice([1, 1, 0.9, 0.8, 0.6, 0.3]), rng.random() < 0.5
        text = rng.choice(["he", "She", "it", "They"] if pronoun else self._stock.titles)
        self._write(ends=True)
        if rng.random() < (0.98 if pronoun else 0.9) * confidence:
            self._add(_name(text), None, answer.link, answer.type)
        else:
            self._add(_name(text), None, NIL, rng.choice(LABELS), text)
        if pronoun:
            self._document.mentions[-1].types = None
        count = len(self._answers)
        self._document.coreference.append(Chain([count - 2, count - 1], confidence))

    def _add(self, text: str, links, link: str, label: str | None = None, entity=None) -> None:
        label = label or self._stock.types.get(link) or self._rng.choice(LABELS)
        span = len(self._text), len(self._text) + len(text)
        self._document.mentions.append(Mention(*span, text, self._types(label), links))
        self._answers.append(Answer(label, None if link == NIL else link, entity))
        self._text += f"{text} "

    def _write(self, ends: bool, word: str = "") -> None:
        """Some words, perhaps the end of a sentence, and perhaps a given last word."""
        words = self._rng.choices(WORDS.split(), k=self._rng.randrange(1, 9))
        start = self._rng.choices(WORDS.split(), k=self._rng.choice([0, 0, 3])) if ends else []
        self._text += " ".join(filter(None, [" ".join(words) + "." * ends, *start, word])) + " "

    def _word(self) -> str:
        return "".join(self._rng.choices(SYLLABLES.split(), k=self._rng.choice([2, 3])))

    def _right(self, link: str, text: str = ""):
        """The answer of a linker that is right."""
        named = dict([*self._stock.named.get(text, {}).items()][:10])
        rivals = [each for each in named if each != link][: self._rng.choice([1, 2, 4])]
        if self._linker == "priors" and link in named:
            return named
        if self._linker == "rivals" and rivals:
            top = self._rng.uniform(0.8, 0.97)
            return {link: top} | dict.fromkeys(rivals, (1 - top) / len(rivals))
        return link if self._linker == "bare" else {link: self._rng.uniform(0.9, 1)}

    def _unconnected(self, short: str, known: bool):
        """A linker's answer for a short form, where it has not seen the long one."""
        rng, named = self._rng, dict([*self._stock.named[short].items()][:10])
        if short.isupper() and self._linker in ("bare", "sure") and rng.random() < 0.6:
            return {rng.choice([*named]): 1.0}
        if rng.random() < (0.5 if known else 0.7):
            return named
        return self._scores(rng.sample([*dict.fromkeys([*named, short, NIL])], rng.randrange(3)))

    def _scores(self, links: list[str]) -> dict[str, float]:
        odds = [self._rng.gammavariate(1.5, 1) + 0.01 for _ in links]
        total = self._rng.uniform(0.6, 1) if self._rng.random() < 0.4 else 1
        return {link: total * each / sum(odds) for link, each in zip(links, odds, strict=True)}

    def _favouring(self, link: str, rivals: list[str]) -> dict[str, float]:
        """Scores of which each is as likely to be the right link's as it says."""
        others = [each for each in rivals if each != link]
        scores = [*self._scores([link, *others]).values()]
        others.insert(self._rng.choices(range(len(scores)), scores)[0], link)
        return dict(zip(others, scores, strict=True))

    def _label(self, label: str) -> str:
        return label if self._tagger == "bare" else BROAD_LABELS[label][0]

    def _types(self, right: str) -> dict[str, float] | str:
        """One answer, or scores of which each is as likely to be the right label's as it says."""
        rng = self._rng
        labels = rng.sample([label for label in LABELS if label != right], 3)
        if self._tagger in SKILL:
            return self._label(right if rng.random() < SKILL[self._tagger] else labels[0])
        scores = [rng.gammavariate(0.5, 1) + 0.002 for _ in range(rng.choice([2, 2, 3, 4]))]
        if self._tagger == "sure":
            scores[0] = sum(scores) * 10 ** rng.uniform(1.3, 3.3)
        labels.insert(rng.choices(range(len(scores)), scores)[0], right)
        types = {label: score / sum(scores) for label, score in zip(labels, scores, strict=False)}
        alone = self._tagger == "best" or (self._tagger == "sure" and len(self._text) % 2)
        return dict([max(types.items(), key=lambda item: item[1])]) if alone else types


def _name(title: str) -> str:
    return title.partition("_(")[0].partition(",_")[0].replace("_", " ")
