"""Callbacks that call `dialin.report` from inside other libraries' training loops."""

from typing import TYPE_CHECKING, Any

from dialin.integrations.lightgbm import LightGBMCallback

__all__ = ["LightGBMCallback", "XGBoostCallback"]

if TYPE_CHECKING:
    from dialin.integrations.xgboost import XGBoostCallback
else:

    def __getattr__(name: str) -> Any:
        if name != "XGBoostCallback":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from dialin.integrations.xgboost import XGBoostCallback  # it subclasses one of XGBoost's

        return XGBoostCallback
