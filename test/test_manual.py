"""Every ``weld`` command in the manual is well formed, even those that CI cannot run."""

import shlex

from manual import PAGES, commands

from weld_cell.cli.main import make_parser


def test_the_parser_accepts_each_example():
    lines = [shlex.split(command, comments=True) for page in PAGES for command in commands(page)]
    examples = [words[words.index("weld") + 1 :] for words in lines if "weld" in words]
    assert len([make_parser().parse_args(words) for words in examples]) > 40
