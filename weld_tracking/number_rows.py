"""A line of a table as numbers. At 4,192 a line, Python's own conversion is ten times too slow."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from weld_core.geometry import Array

_POWERS = 10.0 ** np.arange(309)
_ZERO, _QUOTE, _SPACE, _POINT, _COMMA, _PLUS, _MINUS, _E = b'0" .,+-e'
_LOWER_CASE = 0x20
_MISSING = np.array([int.from_bytes(word) for word in (b"nan", b"na", b"n/a", b"null", b"inf")])


class Row(NamedTuple):
    """A value for each cell, NaN if it is empty, and the index of the first that is no number."""

    values: Array
    wrong: int | None


@njit(cache=True)
def _parse(text: Array, delimiter: int, values: Array) -> tuple[int, int]:
    """Fill ``values`` from a line that ends in a newline. Give their count and the first fault."""
    at, count, wrong, end = 0, 0, -1, len(text) - 1
    while at <= end:
        quoted = False
        while text[at] == _QUOTE or (text[at] == _SPACE and at < end):
            quoted, at = quoted != (text[at] == _QUOTE), at + 1
        sign, start = -1.0 if text[at] == _MINUS else 1.0, at
        at += text[at] == _MINUS or text[at] == _PLUS
        # A comma that does not end the cell is a decimal comma.
        comma = _COMMA if quoted or delimiter != _COMMA else _POINT
        digits, whole, power, point = 0, 0, 0, 0
        while True:
            digit = int(text[at]) - _ZERO
            if 0 <= digit <= 9:
                room = whole < 10**17
                whole, digits = 10 * whole + digit if room else whole, digits + 1
                power += 1 - room - point
            elif point == 0 and (text[at] == _POINT or text[at] == comma):
                point = 1
            else:
                break
            at += 1
        sound = digits > 0 or at == start
        if digits and text[at] | _LOWER_CASE == _E:
            way, exponent = -1 if text[at + 1] == _MINUS else 1, 0
            first = at = at + 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS)
            while _ZERO <= text[at] <= _ZERO + 9:
                exponent, at = min(10 * exponent + text[at] - _ZERO, 9999), at + 1
            power, sound = power + way * exponent, at > first
        word = 0
        while at < end and (quoted or text[at] != delimiter):
            if text[at] == _QUOTE:
                quoted = not quoted
            elif text[at] > _SPACE:
                word = 256 * min(word, 2**40) + (text[at] | _LOWER_CASE)
            at += 1
        if word:
            sound = False
            for missing in _MISSING:
                sound |= word == missing and digits == 0
        scale = _POWERS[min(abs(power), 308)]
        value = sign * (whole / scale if power < 0 else whole * scale)
        values[count] = value if sound and digits else math.nan
        wrong = count if wrong < 0 and not sound else wrong
        count, at = count + 1, at + 1
    return count, wrong


def read_row(line: str, delimiter: str) -> Row:
    """Cells may be quoted or padded. A run of spaces counts as one delimiter."""
    text = (line.strip() if delimiter == " " else line.rstrip("\n")).replace(
        "\N{MINUS SIGN}", "-"
    ).encode() + b"\n"
    values = np.empty(len(text))
    count, wrong = _parse(np.frombuffer(text, np.uint8), ord(delimiter), values)
    return Row(values[:count], None if wrong < 0 else wrong)
