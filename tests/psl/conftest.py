from types import SimpleNamespace

import pytest

from typelink import fit
from typelink.cli import main

KINDS = {"PER": "Person", "ORG": "Company", "LOC": "City"}


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """People, companies and cities named like `PER_3`, and a model that knows who hires whom."""
    folder = tmp_path_factory.mktemp("world")
    rows = [f"{kind}_{n}\t{name}\n" for kind, name in KINDS.items() for n in range(40)]
    (folder / "types.tsv").write_text("".join(rows) + "ORG_0\tBank\nO'Hara_&_Sons\tCompany\n")
    (folder / "taxonomy.tsv").write_text("Company\tOrganisation\nCity\tPlace\nPerson\tHuman\n")
    (folder / "redirects.tsv").write_text("Old_name\tORG_1\n")
    kb, model = folder / "world.kb", folder / "model.json"
    sources = [f"--{role}={folder / role}.tsv" for role in ("types", "taxonomy", "redirects")]
    assert main(["kb", "build", *sources, f"-o{kb}"]) == 0
    roles = {"PER": "Employee", "ORG": "Employer", "LOC": "Site"}
    gold = [
        {
            "id": n,
            "mentions": [
                {"start": at, "end": at + 1, "type": kind, "link": f"{kind}_{n}", "roles": role}
                for at, (kind, role) in enumerate(roles.items())
            ],
            "relations": [
                {"subject": 0, "object": 1, "labels": "works_for"},
                {"subject": 0, "object": 2, "labels": "lives_in"},
            ],
        }
        for n in range(40)
    ]
    fit(kb, gold=[gold]).save(model)
    return SimpleNamespace(kb=kb, model=model, gold=gold)
