"""The ids by which mentions of one entity are known."""

import xxhash

from typelink.records import LOCAL_ID, NIL, REGISTRY_ID, Entry, Record, own_nil_id


def entity_ids(entry: Entry, mentions: list[tuple[Record, Record, int]], overwrite: bool) -> None:
    """Set the `entity_id` of a document's mentions that have no link, or came with an id.

    Each is given as it came, as revised, and with the number of its entity. An id that the user
    gave is kept.
    """
    unlinked = []
    for source, mention, number in mentions:
        given = source.get("entity_id")
        if given is not None and not (overwrite and _was_added(source, mention)):
            mention["entity_id"] = given
            unlinked += [] if mention["link"] else [(mention, number, given)]
        elif not mention["link"]:
            unlinked.append((mention, number, own_nil_id(source)))
    if unlinked:
        ids = {number: given for _, number, given in reversed(unlinked) if given is not None}
        prefix = f"{LOCAL_ID}{_digest(entry)}-"
        for mention, number, given in unlinked:
            if given is None and (given := ids.get(number)) is None:
                given = ids[number] = f"{prefix}{len(ids) + 1}"
            mention["entity_id"] = given


def _was_added(source: Record, mention: Record) -> bool:
    """Whether an earlier run's id no longer holds. A registry's does, until there is a link."""
    given = source["entity_id"]
    was_link = given == source.get("link") or (
        source.get("link_status") == "linked" and not str(given).startswith((REGISTRY_ID, NIL))
    )  # the user may have unlinked it since
    return was_link or str(given).startswith(LOCAL_ID) or bool(mention["link"])


def _digest(entry: Entry) -> str:
    """Differs between documents, even if they have one id or none."""
    document, first = entry.document, entry.mentions[0]
    text = document.text or "\0".join([mention.text or "" for mention in entry.mentions])
    content = f"{document.id}\0{first.start}\0{text}"
    return xxhash.xxh3_64_hexdigest(content.encode(errors="surrogatepass"))
