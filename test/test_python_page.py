"""The manual's Python examples run, and do what they say."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "python.md"


def test_the_examples_find_plan_and_fit(capsys):
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)), {})
    seam, plan, joint = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"a butt of [12]\d\d mm", seam)
    assert re.fullmatch(r"\d+ points in \d\d\.\d s", plan)
    assert joint == "a v_groove at x = 0.0010 m"
