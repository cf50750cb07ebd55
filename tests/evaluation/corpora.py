"""Small corpora for the tests."""

UNANNOTATED = ...


def document(name, *rows, **fields):
    """A record with a mention every ten characters. A row is (type, link), a dict or None."""
    mentions = []
    for index, row in enumerate(rows):
        if isinstance(row, tuple):
            row = {k: v for k, v in zip(("type", "link"), row, strict=True) if v is not UNANNOTATED}
        if row is not None:
            mentions.append({"start": 10 * index, "end": 10 * index + 5, **row})
    return {"id": name, "mentions": mentions, **fields}


def counts(result):
    return result.tp, result.fp, result.fn
