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
