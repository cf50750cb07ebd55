import pytest

from typelink.integrations.own_links import favour


@pytest.mark.parametrize(
    ("links", "kind", "expected"),
    [
        ({"A": 0.3, "Own link": 0.6}, None, pytest.approx({"Own_link": 2.6 / 3, "A": 0.1})),
        ({"A": 61, "B": 100}, None, ["Own_link", "B", "A"]),
        ({"A": -2.0, "B": -0.1}, None, ["Own_link", "B", "A"]),
        ({"A": 0.4, "B": 0.1, "C": 0.2}, "distance", ["Own_link", "B", "C", "A"]),
        ({"A": 0.4, "B": 0.1, "C": 0.2}, "rank", ["Own_link", "A", "B", "C"]),
        (["A", "B"], "distance", ["Own_link", "A", "B"]),
        ({"Own link": 100}, None, "Own_link"),
    ],
)
def test_the_pipelines_link_leads_whatever_the_scores_are(links, kind, expected):
    mention = {"links": links}
    favour([(mention, "Own_link")], None, kind)
    assert mention["links"] == expected


def test_what_is_known_of_the_own_link_follows_its_spelling():
    mention = {"links": {"Own link": 0.6, "A": 0.3}, "link_descriptions": {"Own link": "A firm."}}
    favour([(mention, "Own_link")], None, None)
    assert mention["link_descriptions"]["Own_link"] == "A firm."
