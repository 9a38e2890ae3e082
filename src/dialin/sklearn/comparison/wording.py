"""A comparison in words, and as a table to read."""

import math
import re
import textwrap
from collections.abc import Iterable

from dialin.analysis.text import shown_time
from dialin.sklearn.comparison.tables import Tables

_WIDTH = 100


def page(tables: Tables) -> str:
    padded: list[list[str]] = []
    for title, cells in columns(tables).items():
        width, pad = max(map(len, [title, *cells])), str.rjust if padded else str.ljust
        padded.append([pad(cell, width) for cell in [title, *cells]])
    table = "\n".join("  ".join(line) for line in zip(*padded, strict=True))
    above, below = (textwrap.fill(t, _WIDTH) for t in (heading(tables), verdict(tables)))
    return f"{above}\n\n{table}\n\n{below}"


def heading(tables: Tables) -> str:
    return (
        f"Mean {tables.metric} on {len(tables.folds)} outer folds, with"
        f" {100 * tables.confidence:g}% intervals. Costs are for one search."
    )


def columns(tables: Tables) -> dict[str, list[str]]:
    table = tables.table

    def estimates(middle: str, high: str) -> list[str]:
        pairs = zip(table[middle], table[high] - table[middle], strict=True)
        return ["failed" if math.isnan(m) else f"{m:{form}} ± {e:{form}}" for m, e in pairs]

    form = _number_format(tables)
    gaps = ["" if gap == "failed" else gap for gap in estimates("behind", "behind_high")]
    return {
        "method": list(table.index),
        "score": estimates("score", "high"),
        "behind the first": ["", *gaps[1:]],
        "p": [
            "" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in table.p_value
        ],
        "time": ["" if math.isnan(seconds) else _time(seconds) for seconds in table.seconds],
        "CPU": ["" if math.isnan(seconds) else _time(seconds) for seconds in table.cpu_seconds],
        **{n: ["" if math.isnan(v) else f"{v:,.0f}" for v in table[n]] for n in ("trials", "fits")},
    }


def verdict(tables: Tables) -> str:
    return " ".join([*_findings(tables), *failures(tables)])


def _findings(tables: Tables) -> list[str]:
    table, pairs = tables.table.dropna(subset="score"), tables.differences
    if len(table) < 2:
        return ["There is nothing to compare: it takes two methods with a score on every fold."]
    leader, clear, contenders = table.index[0], pairs[pairs.is_clear], tables.contenders
    sentences = [
        f"{name} is better than {_listed(beaten.second)}."
        for name, beaten in clear.groupby("first", sort=False)
    ]
    if len(contenders) > 1:
        who = "The methods" if clear.empty else _listed(contenders)
        sentences.append(f"{who} cannot be told apart on this data.")
        if most := table.behind_high[contenders].max():
            sentences.append(
                f"{leader} has the highest mean, but its lead is within the folds' noise, which"
                f" could hide a gap of up to {most:{_number_format(tables)}}."
            )
            scores = tables.scores
            if trailing := [name for name in contenders if (scores[name] < scores[leader]).all()]:
                sentences.append(
                    f"It did lead {_listed(trailing)} on every fold: more outer folds may show"
                    " whether that is chance."
                )
        else:
            sentences.append("They scored the same on every fold.")
    if len(pairs) > 1:
        sentences.append(f"Gaps and p-values allow for comparing {len(pairs)} pairs.")
    return sentences


def failures(tables: Tables) -> list[str]:
    failed = tables.searches[tables.searches.score.isna()]
    return [
        f"{name} has no score on {len(rows)} of {len(tables.folds)} folds, so it is left out"
        f" ({cause(rows.error.iloc[0])})."
        for name, rows in failed.groupby("method", sort=False)
    ]


def cause(error: str) -> str:
    """A search's error quotes those of its fits, and the last of them says the most."""
    named = re.findall(r"^(?:\w+\.)*(\w+(?:Error|Exception): .*)", error, re.MULTILINE)
    return textwrap.shorten(named[-1] if named else error.partition("\n")[0], 300).rstrip(".")


def _number_format(tables: Tables) -> str:
    """Enough decimals for two digits of the narrowest margin."""
    table = tables.table
    margins = [*(table.high - table.score), *(table.behind_high - table.behind)]
    size = table.score.abs().max()
    least = min((margin for margin in margins if margin > 1e-7 * size), default=0.01)
    decimals = max(1 - math.floor(math.log10(least)), 0)
    return f"z,.{decimals}f" if decimals <= 8 and not size > 1e12 else ".3e"


def _time(seconds: float) -> str:
    return f"{seconds:.2g} s" if seconds < 1 else shown_time(seconds)


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
