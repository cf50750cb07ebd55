"""One id for each unlinked entity, across documents and across runs."""
