"""Real tuning problems that answer in microseconds, from a table or a surrogate model.

The surrogates are from YAHPO Gym, the tables from HPOBench, HPOlib and NAS-Bench-201, and the
laboratory screens from EDBO and Olympus. They live outside the repository, in a folder of:

- `tasks.json`. Its "tasks" gives each `family/instance` an `optimum` and a `random_regret`. Its
  "families" gives each family a "space", a list of the fields of `Param`. A surrogate's family also
  names the model's "categorical" inputs (the first is the instance), "numeric" inputs and
  "outputs", the full "fidelity", and the output that is the "accuracy", with its "accuracy_scale".
- For a table, `data/<family>/<instance>.npy`: the losses, with an axis for each parameter.
- For a surrogate, YAHPO Gym's `model.onnx` and `encoding.json` in `data/<family>/`.
"""

import json
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.task import Param, Params, Task, active


@cache
def manifest(data: Path | None) -> dict[str, Any]:
    if data is None or not (data / "tasks.json").is_file():
        raise SystemExit("This suite needs --data PATH, a folder with tasks.json and data/.")
    return json.loads((data / "tasks.json").read_text())


def load(name: str, data: Path | None) -> Task:
    """The task named `family/instance`."""
    family, instance = name.split("/")
    spec = manifest(data)["families"][family]
    assert data is not None
    folder = data / "data" / family
    space = [Param(**p) for p in spec["space"]]
    if "outputs" in spec:
        losses = surrogate(name, data).losses
    else:
        losses = partial(_look_up, np.load(folder / f"{instance}.npy"), space)
    return Task(space, lambda params: float(losses([params])[0]), batch_loss=losses)


def surrogate(name: str, data: Path) -> "Surrogate":
    family, instance = name.split("/")
    spec = manifest(data)["families"][family]
    return Surrogate(data / "data" / family, instance, spec, [Param(**p) for p in spec["space"]])


def instances(family: str, data: Path | None) -> list[str]:
    """The name of every task that a family's surrogate can answer."""
    column = manifest(data)["families"][family]["categorical"][0]
    assert data is not None
    codes = _codes(data / "data" / family)[column]
    return sorted(f"{family}/{instance}" for instance in codes if instance.isdigit())


@dataclass(frozen=True)
class Surrogate:
    folder: Path
    instance: str
    spec: dict[str, Any]
    space: list[Param]

    def losses(self, batch: list[Params]) -> np.ndarray:
        return self._as_losses(self.outputs(batch))

    def curve(self, params: Params, n_epochs: int) -> np.ndarray:
        """The loss after each epoch."""
        outputs = self.outputs([params] * n_epochs, epoch=np.arange(1, n_epochs + 1))
        return self._as_losses(outputs)

    def _as_losses(self, outputs: dict[str, np.ndarray]) -> np.ndarray:
        return 1 - outputs[self.spec["accuracy"]] / self.spec["accuracy_scale"]

    def outputs(self, batch: list[Params], **fidelity: Any) -> dict[str, np.ndarray]:
        """All metrics, at full fidelity unless given, e.g. `epoch=3` or an epoch for each row."""
        spec, codes = self.spec, _codes(self.folder)
        fixed = {**spec["fidelity"], spec["categorical"][0]: self.instance}
        rows = [active(self.space, params) | fixed for params in batch]
        x_cat = [[codes[n][row[n]] for n in spec["categorical"]] for row in rows]
        x_cont = np.array([[row.get(n, 0) for n in spec["numeric"]] for row in rows], np.float32)
        for name, level in fidelity.items():
            x_cont[:, spec["numeric"].index(name)] = level
        inputs = {"x_cat": np.array(x_cat, np.int32), "x_cont": x_cont}
        values = _model(self.folder).run(None, inputs)[0].astype(float)
        return dict(zip(spec["outputs"], values.T, strict=True))


def _look_up(table: np.ndarray, space: list[Param], batch: list[Params]) -> np.ndarray:
    index = [
        [p.choices.index(row[p.name]) if p.choices else int(row[p.name]) for row in batch]
        for p in space
    ]
    return table[tuple(index)].astype(float)


@cache
def _codes(folder: Path) -> dict[str, dict[str, int]]:
    return json.loads((folder / "encoding.json").read_text())


@cache
def _model(folder: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "model.onnx", options)
