import pytest

from typelink import build_kb

TAXONOMY = {
    "Agent": "Person Organisation",
    "Person": "Politician OfficeHolder Athlete Artist Scientist",
    "Politician": "Senator Mayor",
    "Athlete": "TennisPlayer SoccerPlayer Swimmer MartialArtist",
    "Artist": "MusicalArtist Painter Actor",
    "Organisation": "Company SportsTeam Band Broadcaster University",
    "Company": "Airline Bank RecordLabel",
    "SportsTeam": "SoccerClub HockeyTeam",
    "Broadcaster": "RadioStation",
    "Place": "PopulatedPlace NaturalPlace Infrastructure",
    "PopulatedPlace": "Settlement Country AdministrativeRegion",
    "Settlement": "City Village",
    "NaturalPlace": "River Lake Mountain",
    "Infrastructure": "Airport Station",
    "Work": "Film TelevisionShow MusicalWork Book VideoGame",
    "MusicalWork": "Album Song",
    "Species": "Plant Insect",
}


def table(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return path


def mention(types, links=None, text="Avon", start=0, **fields):
    span = {"start": start, "end": start + len(text), "text": text}
    return span | {"types": types, "links": links} | fields


@pytest.fixture(scope="session")
def kb(tmp_path_factory):
    """One entity of each class, named as the class in reverse so that its title gives no hint."""
    folder = tmp_path_factory.mktemp("labels")
    edges = [(child, parent) for parent, own in TAXONOMY.items() for child in own.split()]
    types = table(folder / "types.tsv", [(entity(child), child) for child, _ in edges])
    return build_kb(folder / "a.kb", types=types, taxonomy=table(folder / "taxonomy.tsv", edges))


def entity(name):
    return f"Avon_({name[::-1].lower()})"
