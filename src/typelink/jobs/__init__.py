"""Run a task over files, folders and globs, with workers, progress, resuming and rejects.

    sources = find(["corpus/"], suffixes=(".jsonl",))
    report = run(task, sources, [Output("revised/")], resume=True)

`Task` says what a command has to supply.
"""

from typelink.jobs.runner import Report, run
from typelink.jobs.sinks import keeps_parquet
from typelink.jobs.sources import Source, find, pair
from typelink.jobs.task import Output, Reject, Result, Task

__all__ = [
    "Output",
    "Reject",
    "Report",
    "Result",
    "Source",
    "Task",
    "find",
    "keeps_parquet",
    "pair",
    "run",
]
