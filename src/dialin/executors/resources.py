"""Sharing a machine's cores and GPUs between worker processes, through their environments."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from dialin.errors import is_number

Device = int | str

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",  # also XGBoost, LightGBM and PyTorch
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)
_JOBLIB_VARIABLE = "LOKY_MAX_CPU_COUNT"  # what n_jobs=-1 means inside an objective


def usable_cores() -> int:
    """Within the affinity mask and a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def thread_limits(n_workers: int) -> dict[str, str]:
    if n_workers == 1:
        return {}
    share = str(max(1, usable_cores() // n_workers))
    # BLAS libraries fall back on OMP_NUM_THREADS, so a user who set it has set theirs too.
    threads = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or share
    limits = {**dict.fromkeys(_THREAD_VARIABLES, threads), _JOBLIB_VARIABLE: share}
    return {name: limit for name, limit in limits.items() if not os.environ.get(name)}


def checked_devices(devices: Any) -> list[Device]:
    if isinstance(devices, str) or not isinstance(devices, Iterable):
        raise TypeError(f"devices must be a list of GPUs, such as [0, 1], not {devices!r}.")
    listed = list(devices)
    for device in listed or [None]:
        is_index = is_number(device) and isinstance(device, Integral) and int(device) >= 0
        if not (is_index or (isinstance(device, str) and device and ":" not in device)):
            raise ValueError(
                f"devices must list GPU numbers or UUIDs, such as [0, 1], not {devices!r}."
            )
    return listed


def device_names(devices: Sequence[Device]) -> list[str]:
    """A number counts among the GPUs that the driver may use, as `cuda:1` would. Text is as is."""
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None:
        return [str(device) for device in devices]
    visible = [name.strip() for name in allowed.split(",") if name.strip() not in ("", "-1")]
    for device in devices:
        if not isinstance(device, str) and device >= len(visible):
            raise ValueError(
                f"devices has {device}, but CUDA_VISIBLE_DEVICES={allowed!r} leaves this process"
                f" {len(visible)} GPUs, which are numbered from 0. Use those numbers, or unset it."
            )
    return [device if isinstance(device, str) else visible[device] for device in devices]
