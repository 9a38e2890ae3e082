"""A space as plain data in the log, from which one over labels can be built again."""

from typing import Any

import numpy as np

from dialin.space.dimensions import Categorical, Dimension, Interval, Quantized
from dialin.space.distributions import Empirical, Quantiles
from dialin.space.parameters import Parameter
from dialin.space.parse import parse_bounds
from dialin.space.space import Space
from dialin.space.specs import Choice, Float, Int, When, WithDefault

Record = dict[str, Any]
SpaceRecord = list[dict[str, Record]]

_N_QUANTILES = 65  # that stand for a distribution, which a file cannot hold


def record_space(space: Space) -> SpaceRecord:
    return [
        {p.name: _record(p, space) for p in sorted(group, key=lambda p: space.order[p.name])}
        for group in space.alternatives
    ]


def _record(parameter: Parameter, space: Space) -> Record:
    record = {"text": parameter.dimension.text, **_shape(parameter.dimension)}
    if space.vocabularies[parameter.name].has_objects:
        record["labelled"] = True
    if parameter.has_default:
        record["default"] = parameter.default
    if parameter.when:
        record["when"] = [
            {
                "parent": parent,
                **({"choices": values} if isinstance(values, list) else _shape(values)),
            }
            for parent, values in parameter.when
        ]
    return record


def _shape(dimension: Dimension) -> Record:
    if isinstance(dimension, Interval | Quantized):
        low, high = dimension.bounds
        shape: Record = {"low": low, "high": high}
        if isinstance(dimension, Quantized):
            shape["step"] = dimension.step
        if dimension.log:
            shape["log"] = True
        return shape
    if isinstance(dimension, Categorical) and (
        dimension.has_even_cells or not dimension.is_ordered
    ):
        drawn = {"drawn": True} if isinstance(dimension, Empirical) else {}
        return {"choices": list(dimension.labels), "ordered": dimension.is_ordered, **drawn}
    if not isinstance(dimension, Categorical | Quantiles):  # a vector
        return {"choices": [None], "ordered": False, "drawn": True}
    quantiles = dimension.quantiles(np.linspace(0, 1, _N_QUANTILES)[:, None])
    return {"choices": sorted(set(quantiles)), "ordered": True, "drawn": True}


def without_defaults(records: SpaceRecord) -> SpaceRecord:
    """Defaults say where to start, and have no part in which points the space holds."""
    return [
        {
            name: {k: v for k, v in record.items() if k != "default"}
            for name, record in group.items()
        }
        for group in records
    ]


def is_record_of(records: SpaceRecord, space: Space) -> bool:
    """Defaults are left aside, as are wording and drawn samples, which may differ between runs."""

    def comparable(groups: SpaceRecord) -> str:
        return repr(
            [
                (index, name, "drawn" if "drawn" in record else record | {"text": ""})
                for index, group in enumerate(without_defaults(groups))
                for name, record in group.items()
            ]
        )

    return comparable(records) == comparable(record_space(space))


def is_exact(records: SpaceRecord) -> bool:
    """Whether the rebuilt space gives the same values as the one that was recorded."""
    return not any("labelled" in r or "drawn" in r for group in records for r in group.values())


def rebuild_space(records: SpaceRecord) -> Space:
    return Space(rebuild_specs(records))


def rebuild_specs(records: SpaceRecord) -> list[dict[str, Any]]:
    """The space as `Study` takes one."""
    return [{name: _spec(record) for name, record in group.items()} for group in records]


def _spec(record: Record) -> Any:
    dimension: Dimension
    if "choices" in record:
        kind = Empirical if "drawn" in record else Categorical
        dimension = kind(record["choices"], record["ordered"])
    else:
        dimension = parse_bounds(_range(record))
    dimension.text = record["text"]
    spec: Any = dimension
    if "default" in record:
        spec = WithDefault(spec, record["default"])
    for condition in reversed(record.get("when", [])):
        # A bare list could be read as one choice of the parent.
        values = Choice(condition["choices"]) if "choices" in condition else _range(condition)
        spec = When({condition["parent"]: values}, spec)
    return spec


def _range(record: Record) -> Float | Int:
    kind = Int if type(record["low"]) is int else Float
    return kind(record["low"], record["high"], log="log" in record, step=record.get("step"))
