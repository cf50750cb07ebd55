"""`typelink convert`, whole process on one core, against a peer that reads or writes the same."""

import json
import random
import resource
import subprocess
import sys

from benchmarks.common import ROOT, TYPELINK, WORK, markdown

FOLDER = WORK / "convert"
DOCUMENTS, NIF_DOCUMENTS, NAF_FILES, MENTIONS = 10_000, 200, 2_000, 20

JSON_LOOP = """
import json, sys
for line in open(sys.argv[1]): print(json.dumps(json.loads(line)))
"""
FIND_NAMES = """
import json, re, sys
for line in open(sys.argv[1]):
    record = json.loads(line)
    record["mentions"] = [
        {"start": at.start(), "end": at.end(), "text": at[0], "types": each["type"]}
        for each in record.pop("entities")
        for at in re.finditer(rf"\\b{re.escape(each['name'])}\\b", record["text"])
    ]
    print(json.dumps(record))
"""
NELEVAL = """
import collections, collections.abc, sys
collections.Sequence = collections.abc.Sequence
from neleval.annotation import Annotation
for line in open(sys.argv[1]): print(Annotation.from_string(line))
"""
PYNIF = """
import sys, pynif
pynif.NIFCollection.loads(open(sys.argv[1]).read(), format="turtle")
"""
ELEMENT_TREE = """
import glob, sys, xml.etree.ElementTree as tree
for path in glob.glob(sys.argv[1] + "/*"): print(tree.tostring(tree.parse(path).getroot()))
"""


def reply(rng: random.Random) -> str:
    """A Spotlight reply with five candidates for each mention."""
    names = [f"Name{rng.randrange(10_000):04}" for _ in range(MENTIONS)]
    spots = [
        {
            "@name": name,
            "@offset": str(number * 20),
            "resource": [
                {
                    "@label": f"{name} ({sense})",
                    "@uri": f"{name}_({sense})",
                    "@finalScore": str(rng.random() / 5),
                    "@contextualScore": str(rng.random()),
                    "@types": "DBpedia:Agent, Schema:Person, DBpedia:Person",
                }
                for sense in range(5)
            ],
        }
        for number, name in enumerate(names)
    ]
    text = "".join(f"{name} is in here." for name in names)
    return json.dumps({"annotation": {"@text": text, "surfaceForm": spots}}) + "\n"


def listed(spotted: str) -> str:
    """The same names as a language model would list them."""
    document = json.loads(spotted)["annotation"]
    entities = [{"name": spot["@name"], "type": "person"} for spot in document["surfaceForm"]]
    return json.dumps({"text": document["@text"], "entities": entities}) + "\n"


def convert(source: str, format: str, target: str = "records") -> list[str]:
    folder = ["-o", "tables/"] if target == "tables" else []
    return [*TYPELINK, "convert", source, "--from", format, "--to", target, "--workers=1", *folder]


def prepare() -> None:
    (FOLDER / "naf").mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    replies = [reply(rng) for _ in range(DOCUMENTS)]
    (FOLDER / "replies.jsonl").write_text("".join(replies))
    (FOLDER / "listed.jsonl").write_text("".join(map(listed, replies)))
    (FOLDER / "few.jsonl").write_text("".join(replies[:NIF_DOCUMENTS]))
    for number in range(NAF_FILES):
        (FOLDER / f"naf/{number}.naf").write_bytes((ROOT / "examples/lincoln.naf").read_bytes())
    for source, target, name in [
        ("few.jsonl", "nif", "few.ttl"),
        ("replies.jsonl", "neleval", "table.tsv"),
        ("replies.jsonl", "records", "records.jsonl"),
    ]:
        seconds([*convert(source, "spotlight", target), "-o", name])


def seconds(command: list[str]) -> float:
    """The processor time that a command takes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    quiet = subprocess.DEVNULL
    subprocess.run(command, cwd=FOLDER, stdout=quiet, stderr=quiet, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    if not all((FOLDER / name).exists() for name in ("records.jsonl", "listed.jsonl")):
        prepare()
    many = DOCUMENTS * MENTIONS
    cases = [
        ("replies.jsonl", "spotlight", "records", many, "`json` loop", JSON_LOOP),
        ("listed.jsonl", "llm", "records", many, "`json` and `re.finditer`", FIND_NAMES),
        ("naf", "naf", "records", 2 * NAF_FILES, "ElementTree, read and write", ELEMENT_TREE),
        ("few.ttl", "nif", "records", NIF_DOCUMENTS * MENTIONS, "pynif, read", PYNIF),
        ("table.tsv", "neleval", "records", many, "neleval, read and write", NELEVAL),
        *(
            ("records.jsonl", "records", target, many, "`json` loop", JSON_LOOP)
            for target in ("neleval", "nif", "rdf", "tables", "csv")
        ),
    ]
    rows = []
    for source, format, target, mentions, peer, script in cases:
        ours = seconds(convert(source, format, target))
        theirs = seconds([sys.executable, "-c", script, source])
        times = [f"{ours:.2f}", peer, f"{theirs:.2f}", f"{ours / theirs:.2f}"]
        rows.append([f"{format} to {target}", f"{mentions:,}", *times])
    print(markdown(["Conversion", "Mentions", "CPU s", "Peer", "Peer's CPU s", "Ratio"], rows))


if __name__ == "__main__":
    main()
