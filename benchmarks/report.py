"""What reasons cost: `revise --explain` and `report` as whole processes, against the json loop.

Give a number of mentions to run at another size: `python -m benchmarks.report 20000`.
"""

import sys

from benchmarks.common import TYPELINK, WORK, knowledge_base, print_tables
from benchmarks.revise import OUTPUT, against_first, corpus, json_loop, once, revise


def reasons() -> str:
    mentions = int(sys.argv[1]) if sys.argv[1:] else 200_000
    path, explained = corpus(mentions), WORK / "explained.jsonl"
    once(revise(path, "--explain"))  # this also compiles
    OUTPUT.replace(explained)
    report = [*TYPELINK, "report", "-o", OUTPUT]
    commands = {
        "`json` loop": json_loop(path),
        "`revise`": revise(path),
        "`revise --explain`": revise(path, "--explain"),
        "`report`": [*report, path, "--kb", knowledge_base("dbpedia")],
        "`report` of a file that is already explained": [*report, explained],
    }
    table = against_first(f"{mentions:,} mentions of AIDA's entities", commands)
    explained.unlink()
    OUTPUT.unlink()
    return table


if __name__ == "__main__":
    print_tables({"reasons": reasons})
