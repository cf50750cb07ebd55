"""What reasons cost: `revise --explain` and `report` as whole processes, against the json loop.

Give a number of mentions to run at another size: `python -m benchmarks.report 20000`.
"""

import sys

from benchmarks.common import TYPELINK, WORK, knowledge_base, markdown
from benchmarks.revise import OUTPUT, corpus, json_loop, median, once, revise


def main() -> None:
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
    rows, peer = [], None
    for name, command in commands.items():
        cost = median(command)
        peer = peer or cost
        ratios = [f"{ours / theirs:.1f}" for ours, theirs in zip(cost, peer, strict=True)]
        rows.append(
            [name, f"{cost.seconds:.2f} s", *ratios, f"{OUTPUT.stat().st_size / 1e6:.0f} MB"]
        )
    explained.unlink()
    OUTPUT.unlink()
    print(markdown([f"{mentions:,} mentions", "Time", "Ratio", "CPU ratio", "Output"], rows))


if __name__ == "__main__":
    main()
