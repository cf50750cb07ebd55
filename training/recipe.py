"""The recipe of the packaged networks: what they read, how it is altered, and how they learn."""

from typelink.fitting.contextual.training import Schedule
from typelink.model.parameters import DecisionRule

TYPES = ["LOC", "MISC", "ORG", "PER"]
HIDDEN, LINK_HIDDEN, PAIR_HIDDEN = 40, 32, 24
SCHEDULE = Schedule(
    epochs=36, rate=0.012, decay=0.006, noise=0.06, swapped=0.13, link_noise=0.2, from_nothing=True
)
SEED = 1
RULE = DecisionRule(threshold=0.22, margin=0.15)
"""Chosen on the corpora left out, as the highest threshold that keeps recall on Wikipedia."""

FOLDS = [
    ("aida", "mitre"),
    ("dwie", "bc5cdr"),
    ("aquaint", "rss500", "conel", "reddit", "derczynski", "geonames"),
    ("oke", "reuters128", "wikifair", "rare-senses"),
]
"""The corpora that are left out together."""
LINKER_FOLDS = [
    ("blink", "rel", "tagme", "in-links", "embedding"),
    ("relprior", "genre", "spotlight", "grasp", "dual encoder", "population"),
    ("chatel", "refined", "spel", "spacyprior", "anchors", "strong", "trigram"),
]

LINKED_CORPORA = "aidadev aquaint conel derczynski oke oke2015 reuters128 rss500 wikifair"
CATALOGUE_CORPORA = "aida aquaint dwie reuters128 rss500"
COPIES = {
    "aida-classic/train": 8,
    "aida-classic/dev": 4,
    "aida-neural/dev": 8,
    "dwie/train": 3,
    "reddit/dev": 8,
    "rare-senses/dev": 8,
    "nel/train": 2,
    "bc5cdr/dev": 2,
    "mitre/train": 5,
    "geonames/lgl": 3,
    "open-labels/*": 6,
    "general/aida/*": 2,
    "general/dwie/*": 2,
    "general/*": 6,
    "*/blink": 8,
    "*/relprior": 8,
    "aidadev/*": 0.8,
    "*/*": 2,
}
"""How often an epoch sees a track's documents, by the first pattern that fits its name. Ranked
lists are few, and seven linkers share AIDA's documents."""
OFFLINE = {
    "aida-classic/train": 0.5,
    "dwie/train": 0.4,
    "general/aida/trigram": 1,
    "general/dwie/trigram": 1,
    "geonames/lgl": 0.5,
    "wikifair/refined": 2,
    "oke/refined": 2,
    "aquaint/blink": 2,
    "reuters128/blink": 2,
    "rss500/blink": 2,
}
"""Copies of some tracks with the offline linker's candidates in place of their own."""
STRONG = {"dwie/train": 1, "aida-classic/train": 0.3}
"""And with the only answer of a linker that is more often right."""
TYPED = ["aida-classic/train", "aida-classic/dev", "dwie/train", "oke/refined", "oke2015/blink"]
"""The tracks whose gold types are counted by class."""
SURE_TYPE = 0.98
"""A tagger's score from which its word is taken, where the gold has no type."""

KNOWLEDGE = {"described": 55, "dbpedia": 35, None: 10}
"""The odds of each knowledge base for a document that links to Wikipedia."""
WITHOUT_CATALOGUE = 0.2
UNVARIED = 0.35
MADE_UP = 0.1
"""Made-up documents for each real mention."""

VARIANTS = {
    "short": 0.2,
    "hidden_entities": 0.1,
    "tagger_is_right": 0.4,
    "better_linker": 0.2,
    "better_linker_if_short": 0.5,
    "missed_short_names": 0.12,
    "forgotten_names": 0.15,
    "nil_scores": 0.05,
    "invented_links": 0.05,
    "few_unknown": 0.2,
    "distinct_names": 0.35,
    "other_convention": 0.25,
    "worse_tagger": 0.15,
    "worse_tagger_if_bare": 0.6,
    "weak_tagger": 0.25,
    "fine_labels": 0.12,
    "named_classes": 0.04,
    "no_types": 0.04,
    "no_links": 0.07,
    "chains": 0.12,
    "locks": 0.08,
    "judge": 0.06,
    "foreign": 0.14,
    # No foreign corpus may be trained on, so the networks learn to trust the tools there.
    "translated": 1,
    "hidden_entities_if_foreign": 0,
    "tagger_is_right_if_foreign": 1,
    "better_linker_if_foreign": 0.6,
    "aliases": 0.15,
    "opaque_links": 0.08,
    "no_text": 0.15,
    "no_names": 0.04,
}
"""The share of the varied documents that get each change of `variants.py`."""
LINK_SCALES = {
    "as given": 47, "bare": 5, "best": 6, "few": 6, "sharper or flatter": 6, "ranking": 4,
    "reciprocal ranks": 9, "rank fusion": 3, "points": 3, "cosines": 4, "softmax of cosines": 3,
    "logits": 2, "shifted logits": 2,
}  # fmt: skip
TYPE_SCALES = {
    "as given": 60, "bare": 14, "best": 8, "few": 4, "sharper or flatter": 4, "ranking": 1,
    "reciprocal ranks": 1, "rank fusion": 1, "points": 1, "cosines": 3, "softmax of cosines": 2,
    "logits": 1, "shifted logits": 1,
}  # fmt: skip
SEARCH_SCALES = {
    "as given": 20, "bent": 20, "edit distance": 14, "per cent": 6, "unbounded": 12,
    "distances": 8, "best": 6, "bare": 6, "ranking": 8,
}  # fmt: skip
"""The odds of each way to score a linker's, a tagger's and a nearest-name search's lists."""
DECLARED = 0.4
"""How often the user says that a search's scores are similarities."""
