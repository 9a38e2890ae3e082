"""Printed text as one number and its unit, where it can mean nothing else."""

import re
from typing import NamedTuple

_DIGITS = r"(?:\d+(?:\.\d+|\.(?![\w.#]))?|\.\d+)"
NUMBER = rf"(?i:[-+]?(?:{_DIGITS}(?:\.?[ed][-+]?\d+)?|(?:nan|inf(?:inity)?)\b))"

_SECONDS = {
    1e-9: "ns nsec nanosecond nanoseconds",
    1e-6: "us \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s usec microsecond microseconds",
    1e-3: "ms msec msecs millisecond milliseconds",
    1: "s sec secs second seconds",
    60: "min mins minute minutes",
    3600: "h hr hrs hour hours",
    86400: "day days",
}
_BYTES = {
    1: "B byte bytes",
    10**3: "kB KB",
    10**6: "MB",
    10**9: "GB",
    10**12: "TB",
    2**10: "KiB",
    2**20: "MiB",
    2**30: "GiB",
    2**40: "TiB",
}
_SIZES = {
    unit: (base, size)
    for base, table in (("s", _SECONDS), ("B", _BYTES))
    for size, units in table.items()
    for unit in units.split()
}
# After a space, a word may be a unit or just the next word, so only these count.
_SPACED_UNIT = (
    rf"(?i:{'|'.join(_SIZES)}|[kmgt]|thousand|million|billion|percent|weeks?"
    r"|(?:nano|micro|milli|kilo|mega|giga|tera)[a-z]+"
    r"|[kmgtpnu\N{MICRO SIGN}]?(?:b|bits?|bps|hz|w|wh|j|m|g|v|flops?|ops|bytes))"
)
_UNIT = (
    r"[^\W\d_]+(?:/[^\W\d_]+)?"
    r"| ?%"
    rf"| (?:[^\W\d_]+/[^\W\d_]+|{_SPACED_UNIT})(?![\w/'-]| *[=:] *[-+]?[\d.]++(?!%))"
    rf"| ?[(\[]{_SPACED_UNIT}[)\]]"
)
_QUANTITY = re.compile(rf"(?P<number>(?>{NUMBER}))(?P<unit>{_UNIT})?")
_FRACTION = re.compile(r"([-+]?\d+) ?/ ?(0*[1-9]\d*)")
_CLOCK = re.compile(r"(?:(\d+):(?=\d\d:)|(?=\d+:\d\d\.\d))(\d+):(\d\d(?:\.\d+)?)")
_PART = re.compile(
    rf"({_DIGITS}) ?(days?|d|hours?|hr?|min(?:ute)?s?|ms|m|sec(?:ond)?s?|s)(?![a-z])"
)
_DURATION = re.compile(rf"{_PART.pattern}(?:,? ?{_PART.pattern})+")
_WRAPPING = re.compile(r"""(?:[A-Za-z][\w.]{0,40}\()?[\['"$]{0,2} ?""")  # as in tensor([0.3])
_GOES_ON = re.compile(
    r"\w|[-,./:'^]\d|\.[#a-z]"  # 0,5 and 1:30 and 1.2.3 and 0.3.ckpt
    r"| ?(?:-+>|=>|\N{RIGHTWARDS ARROW}|[x*/^\N{MULTIPLICATION SIGN}]+|to ) ?[-+]?\.?\d"
    r"| ?\*\*? ?[\w.]*\(|\*+[a-z]"  # 0.5 * np.mean(errors) and 0.5*error
)
# After " = ", as code has it. Neither "0.3 - acc = 0.9" nor a spread, "0.3 + 0.01", is arithmetic.
_ARITHMETIC = re.compile(
    r" ?(?:[-+*/]|\*\*|//) ?"
    r"(?:\(|[^\W\d][\w.@/]*+(?! ?[=:]| \w)|[\d.]++ ?(?:[*=]|[-+/] ?[\d(]))"
)
_MORE_NUMBERS = re.compile(rf"[,;]?[ \t]+(?>{NUMBER})[ \t]*(?:$|[,;\])]|(?<=[ \t]){NUMBER})")
_THOUSANDS = re.compile(r"[-+]?\d{1,3}\s\d{3}\b(?![/%:])")  # 1 234


class Quantity(NamedTuple):
    number: float
    unit: str = ""

    def in_unit(self, unit: str) -> float | None:
        """The number in another unit, or `None` if the two do not convert."""
        if unit == self.unit:
            return self.number
        (base, size), (other_base, other_size) = _measure(self.unit), _measure(unit)
        if base != other_base:
            return None
        return float(f"{self.number * size / other_size:.15g}")  # 1.1 s is 1100 ms, exactly

    @property
    def in_base_unit(self) -> float:
        return self.number * _measure(self.unit)[1]


def _measure(unit: str) -> tuple[tuple[str, str], float]:
    """What a unit such as MB/s measures, and its size."""
    above, _, below = unit.partition("/")
    top, top_size = _SIZES.get(above, (above, 1))
    bottom, bottom_size = _SIZES.get(below, (below, 1))
    return (top, bottom), top_size / bottom_size


def read_value(text: str, sign: str = "") -> Quantity | None:
    """The value that `text` begins with, or `None` if it is not just one number.

    `sign` stands between the name and `text`. After a bare "=", a space ends the value.
    """
    wrapping = _WRAPPING.match(text)
    assert wrapping is not None
    value, rest = leading_quantity(text[wrapping.end() :])
    if _GOES_ON.match(rest) or _THOUSANDS.match(text):
        return None
    if " = " in sign and _ARITHMETIC.match(rest):
        return None
    if _MORE_NUMBERS.match(rest) and not (sign == "=" and rest[0].isspace()):
        return None
    if "[" in wrapping[0] and not rest.lstrip("'\" ").startswith("]"):
        return None
    return value


def leading_quantity(text: str) -> tuple[Quantity | None, str]:
    """The longest quantity at the start of `text`, and what follows it."""
    if match := _DURATION.match(text):
        in_full = {"d": "day", "m": "min"}  # beside another time, these can mean nothing else
        parts = _PART.findall(match[0])
        sizes = [_SIZES[in_full.get(unit, unit)][1] for _, unit in parts]
        if sizes != sorted(set(sizes), reverse=True):
            return None, text
        seconds = sum(float(n) * size for (n, _), size in zip(parts, sizes, strict=True))
        value = Quantity(seconds, "s")
    elif match := _CLOCK.match(text):
        value = Quantity(float(match[1] or 0) * 3600 + float(match[2]) * 60 + float(match[3]), "s")
    elif match := _FRACTION.match(text):
        value = Quantity(float(match[1]) / float(match[2]))
    elif match := _QUANTITY.match(text):
        number = float(match["number"].lower().replace("d", "e"))
        value = Quantity(number, (match["unit"] or "").strip(" ()[]"))
    else:
        return None, text
    return value, text[match.end() :]
