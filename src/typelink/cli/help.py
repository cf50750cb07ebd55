"""Two help pages: `--help` for what most users need, and `--help-all` for every flag."""

import argparse
from typing import Any

_ALL = "--help-all"


class _HelpAll(argparse.Action):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.hidden: dict[argparse.Action, str | None] = {}

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        for action, text in self.hidden.items():
            action.help = text
        parser.print_help()
        parser.exit()


def rare(parser: argparse.ArgumentParser, *flags: str) -> None:
    """Show some of a parser's flags only with `--help-all`. They work as before."""
    actions = parser._option_string_actions
    if _ALL not in actions:
        text = "also show the flags that are rarely needed"
        parser.add_argument(_ALL, action=_HelpAll, nargs=0, default=argparse.SUPPRESS, help=text)
    page = actions[_ALL]
    assert isinstance(page, _HelpAll)
    for action in map(actions.__getitem__, flags):
        page.hidden.setdefault(action, action.help)
        action.help = argparse.SUPPRESS
