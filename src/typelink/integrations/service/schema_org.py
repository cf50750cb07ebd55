"""The schema.org classes that Spotlight lists beside DBpedia's, and that its clients filter by."""

_SAME = """
    Airport BodyOfWater Book Canal City Continent Country Event Hospital Hotel Language Library
    Mountain Museum Painting Park Person Place RadioStation Restaurant School Sculpture SportsEvent
    SportsTeam TelevisionStation
"""
_RENAMED = {
    "AdministrativeRegion": "AdministrativeArea",
    "Album": "MusicAlbum",
    "Band": "MusicGroup",
    "EducationalInstitution": "EducationalOrganization",
    "Film": "Movie",
    "GovernmentAgency": "GovernmentOrganization",
    "Lake": "LakeBodyOfWater",
    "MeanOfTransportation": "Product",
    "MusicalArtist": "MusicGroup",
    "Organisation": "Organization",
    "River": "RiverBodyOfWater",
    "Song": "MusicRecording",
    "Stadium": "StadiumOrArena",
    "TelevisionEpisode": "TVEpisode",
    "University": "CollegeOrUniversity",
    "Website": "WebPage",
    "Work": "CreativeWork",
}
_NAMES = {name: name for name in _SAME.split()} | _RENAMED


def with_schema_org(classes: frozenset[str]) -> frozenset[str]:
    """Some classes' keys, and those of their counterparts."""
    return classes | {f"schema:{_NAMES[name]}" for name in classes if name in _NAMES}
