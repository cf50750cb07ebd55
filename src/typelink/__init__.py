"""Make a named-entity tagger and an entity linker agree, using the entities' classes."""

__version__ = "0.1.0"
