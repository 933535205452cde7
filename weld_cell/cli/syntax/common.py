"""How a command is declared, and the options that several share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

AddOption = Callable[..., Any]
DEFAULT = "default: %(default)s"
PLANNERS = ("moveit", "embedded")

_FAMILIES = {
    "calibrate": "measure the tool",
    "dataset": "make training data",
    "evaluate": "measure accuracy",
    "train": "train a network",
}


class Commands:
    """The commands of a parser. One with a name of two words belongs to a family."""

    def __init__(self, parser: ArgumentParser) -> None:
        self._groups = {"": parser.add_subparsers(required=True, metavar="COMMAND")}

    def add(self, name: str, handler: str, about: str) -> AddOption:
        """Add a command that ``module.function`` serves, and return its ``add_argument``."""
        family, _, word = name.rpartition(" ")
        if family not in self._groups:
            text = _FAMILIES[family]
            parent = self._groups[""].add_parser(family, help=text, description=text)
            self._groups[family] = parent.add_subparsers(required=True, metavar="WHAT")
        parser = self._groups[family].add_parser(word, help=about, description=about)
        parser.set_defaults(handler=handler)
        parser.add_argument("--json", action="store_true", help="print JSON Lines and nothing else")
        return parser.add_argument


def at_least(least: int) -> Callable[[str], int]:
    """The type of an option that is a whole number."""

    def whole_number(text: str) -> int:
        if int(text) < least:
            raise ArgumentTypeError(f"{text} is less than {least}")
        return int(text)

    return whole_number


def scale(text: str) -> float:
    """The type of an option that is a factor."""
    if not math.isfinite(float(text)) or float(text) == 0:
        raise ArgumentTypeError(f"a scale cannot be {text}")
    return float(text)


def positive(text: str) -> float:
    """The type of an option that is a size."""
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text} is not a size above zero")
    return float(text)


def model_option(add: AddOption) -> None:
    """Add ``--model``."""
    add("--model", type=Path, metavar="FILE", help="a seam model (default: the shipped one)")
