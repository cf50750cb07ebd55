import pytest


@pytest.mark.parametrize("command", ["revise", "annotate", "serve", "compare", "report"])
def test_the_papers_settings_are_on_the_further_page(cli, command):
    short, whole = (cli(command, flag).out for flag in ("--help", "--help-all"))
    for flag in (
        "--kb",
        "--corrections",
        "--ask",
        "--link-threshold",
        "--no-document-links",
        "--help-all",
    ):
        assert flag in short
    for words in "--w1", "--alpha", "psl4ea settings", "--offsets":
        assert words in whole
        assert words not in short


def test_the_link_threshold_is_a_number_from_0_to_1(cli, examples):
    command = "revise", examples / "news.jsonl", "--link-threshold"
    low, high = (cli(*command, each).out.count('"link":null') for each in ("0", ".99"))
    assert low < high
    assert "link_threshold" in cli(*command, "2", status=1).err
    assert "invalid float" in cli(*command, "high", status=2).err
