"""The methods' hyperparameters. A model stores its own; callers can override them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from typelink.errors import InputError


def _weight(description: str) -> Meta:
    return Meta(ge=0, le=1e6, description=description)


def _share(description: str) -> Meta:
    return Meta(ge=0, le=1, description=description)


class Psl4eaSettings(Struct, frozen=True):
    w1: Annotated[float, _weight("weight of the rule for classes that both imply")] = 10.0
    w2: Annotated[float, _weight("weight of the rule for classes that only the type implies")] = (
        10.0
    )
    w3: Annotated[float, _weight("weight of the rule for classes that only the link implies")] = (
        10.0
    )
    prior: Annotated[float, Meta(gt=0, le=1e6, description="λ, the negative priors' weight")] = 0.1
    threshold: Annotated[float, _share("θ, below which the tools' choices stand")] = 0.2
    loss: Annotated[Literal["squared", "linear"], Meta(description="the rules' loss")] = "squared"
    rules: Annotated[str | None, Meta(description="a file of further PSL rules")] = None


class JparkSettings(Struct, frozen=True):
    alpha: Annotated[float, _share("α, the share of the knowledge base's prior")] = 0.02
    nil: Annotated[bool, Meta(description="weigh NIL even where the linker lists none")] = False
    nil_score: Annotated[float, _share("p(NIL) where the linker lists none")] = 0.1


class ContextualSettings(Struct, frozen=True):
    link_threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="the least probability of a link that is kept; raise it for fewer errors"),
    ] = None
    document_links: Annotated[
        bool, Meta(description="let a mention take the link of another mention of its entity")
    ] = True


ScoreKind = Literal["probability", "count", "logit", "similarity", "distance", "rank"]


class Scale(Struct, frozen=True):
    """How a tool's scores become probabilities: p is proportional to
    exp(-sharpness * gap) / rank ** rank_decay, where the kind says what the gap to the best is."""

    kind: ScoreKind | None = None
    sharpness: Annotated[float, Meta(ge=0, le=1e6)] = 1.0
    rank_decay: Annotated[float, Meta(ge=0, le=100)] = 0.0


SCALES: dict[str, Scale] = {
    "probability": Scale("probability"),
    "count": Scale("count"),
    "logit": Scale("logit"),
    "similarity": Scale("similarity", 6.0, 1.0),
    "distance": Scale("distance", 6.0, 1.0),
    "rank": Scale("rank", 0.0, 2.0),
}


def scale_for(kind: str | None, fitted: Scale, option: str) -> Scale:
    """The scale for a declared kind: the model's, unless it was fitted to another kind."""
    if kind is None or kind == fitted.kind:
        return fitted
    if kind not in SCALES:
        raise InputError(f"{option} cannot be {kind!r}; use one of {', '.join(SCALES)}")
    return SCALES[kind]


class NoSettings(Struct, frozen=True):
    pass
