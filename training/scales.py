"""Other ways in which a tool could have scored the same list."""

import math
import random
from collections.abc import Callable

from rapidfuzz import fuzz

from typelink.records import Candidates, Distances, Mention, best

Rescaling = Callable[[dict[str, float]], Candidates]


def rescalings(rng: random.Random) -> dict[str, Rescaling]:
    """Other ways to score a list that is sorted best first. All of them keep its order."""
    power, constant = math.exp(rng.uniform(-1, 1)), rng.choice([10, 60, 60, 100])
    level, slope = rng.uniform(0.25, 0.95), math.exp(rng.uniform(-5.5, -3))
    kept, shift = rng.choice([1, 2, 3, 5, 10, 10]), rng.uniform(5, 80)

    def logits(p: dict[str, float]) -> dict[str, float]:
        return {name: math.log(score + 1e-9) for name, score in p.items()}

    def cosines(p: dict[str, float]) -> dict[str, float]:
        top, z = level + rng.uniform(-0.05, 0.05), list(logits(p).items())[:kept]
        return {
            name: top * math.exp(slope * (value - z[0][1] - rng.random() * 0.9 - at))
            for at, (name, value) in enumerate(z)
        }

    def normalised(weights: dict[str, float]) -> dict[str, float]:
        total = sum(weights.values()) or 1
        return {name: weight / total for name, weight in weights.items()}

    return {
        "as given": lambda p: p,
        "bare": best,
        "best": lambda p: dict(list(p.items())[:1]),
        "few": lambda p: {
            k: v for at, (k, v) in enumerate(p.items()) if at < 3 and (v >= 0.01 or not at)
        },
        "sharper or flatter": lambda p: normalised({k: max(v, 0) ** power for k, v in p.items()}),
        "ranking": lambda p: [*p],
        "reciprocal ranks": lambda p: {name: 1 / rank for rank, name in enumerate(p, 1)},
        "rank fusion": lambda p: {name: 1 / (constant + rank) for rank, name in enumerate(p, 1)},
        "points": lambda p: {name: float(len(p) - at) for at, name in enumerate(p)},
        "cosines": cosines,
        "softmax of cosines": lambda p: normalised({k: math.exp(v) for k, v in cosines(p).items()}),
        "logits": lambda p: {k: power * v + 5 for k, v in logits(p).items()},
        "shifted logits": lambda p: {k: v + 21 + shift for k, v in logits(p).items()},
    }


def search_rescalings(rng: random.Random) -> dict[str, Callable[[Mention], Candidates]]:
    """The same for a search's cosines, which also keep something of their size."""
    power, floor = math.exp(rng.uniform(-0.7, 0.7)), rng.choice([0, 0, 0.3, 0.6])
    ceiling, kept = rng.choice([1, 1, 1, 0.92]), rng.choice([1, 2, 3, 5, 10, 10])
    ratio = rng.choice([fuzz.ratio, fuzz.WRatio, fuzz.token_set_ratio, fuzz.token_sort_ratio])

    def each(score: Callable[[Mention, str, float], float]) -> Callable[[Mention], dict]:
        def rescale(m: Mention) -> dict[str, float]:
            scores = [(link, score(m, link, max(cosine, 0))) for link, cosine in m.links.items()]
            return dict(sorted(scores, key=lambda item: -item[1])[:kept])

        return rescale

    def spelled(m: Mention, link: str, _: float) -> float:
        return ratio(m.text.lower(), m.link_names.get(link, link).lower())

    return {
        "as given": each(lambda m, link, cosine: cosine),
        "bent": each(lambda m, link, cosine: floor + (ceiling - floor) * cosine**power),
        "edit distance": each(lambda *given: spelled(*given) / 100),
        "per cent": each(spelled),
        "unbounded": each(lambda m, link, cosine: cosine**power * (4 + len(m.text) / 2)),
        "distances": lambda m: Distances(
            {link: max(2 - 2 * cosine, 0) ** min(power, 1) / 2 for link, cosine in m.links.items()}
        ),
        "best": lambda m: {best(m.links): max(m.links.values())},
        "bare": lambda m: best(m.links),
        "ranking": lambda m: sorted(m.links, key=lambda link: -m.links[link]),
    }
