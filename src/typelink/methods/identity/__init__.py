"""Which of a document's mentions are one entity.

Mentions that agree form groups, groups with related names form pairs, and a small network gives
each pair the probability that it is one entity.
"""

from typelink.methods.identity.resolver import Identities, Identity, entities_of

__all__ = ["Identities", "Identity", "entities_of"]
