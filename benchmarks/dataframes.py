"""`typelink.revise` on tables, against the same records as dicts.

`python -m benchmarks.dataframes [MENTIONS]`
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import typelink
from benchmarks.common import fastest, knowledge_base, markdown
from benchmarks.revise import documents
from typelink.io import arrow


def with_objects(record: dict) -> dict:
    """A record in a shape that a Hugging Face dataset holds well: it has no maps."""

    def listed(scores: dict, key: str) -> list[dict]:
        return [{key: name, "score": score} for name, score in scores.items()]

    mentions = [
        each | {"types": listed(each["types"], "label"), "links": listed(each["links"], "id")}
        for each in record["mentions"]
    ]
    return record | {"mentions": mentions}


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    datasets.disable_progress_bars()
    reviser = typelink.Reviser(knowledge_base("dbpedia"))
    revise = partial(typelink.revise, kb=knowledge_base("dbpedia"))
    records = list(documents(size))
    objects = list(map(with_objects, records))
    table = arrow.from_records(records)
    dataset = datasets.Dataset(pa.Table.from_pylist(objects))
    revised = revise(records)
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(table, path := Path(folder) / "records.parquet")
        stored = pd.read_parquet(path)
    groups = [
        {
            "dicts": partial(revise, records),
            "pandas, of those dicts": partial(revise, pd.DataFrame(records)),
            "pandas, from Parquet": partial(revise, stored),
            "Polars": partial(revise, pl.DataFrame(table)),
            "Arrow": partial(revise, table),
            "`mention_frame` of the revised dicts": partial(typelink.mention_frame, revised),
        },
        {
            "dicts, with candidates as objects": partial(revise, objects),
            "a dataset of those": partial(revise, dataset),
            "`dataset.map`, batched": partial(dataset.map, reviser.revise, batched=True),
            "`dataset.map`, by rows": partial(dataset.map, reviser.revise),
        },
    ]
    rows = []
    for group in groups:
        seconds = fastest(*group.values(), repeats=3)
        for name, each in zip(group, seconds, strict=True):
            rows.append([name, f"{each:.2f} s", f"{each / seconds[0]:.2f}"])
    print(markdown([f"{size:,} mentions", "Time", "Ratio to the dicts"], rows))


if __name__ == "__main__":
    main()
