"""From the `samplers` argument to a named search for each method."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from sklearn.base import clone

from dialin.errors import check_count, check_keywords, check_seconds, did_you_mean
from dialin.samplers import BY_NAME, Sampler
from dialin.sklearn.evaluation.objective import configured
from dialin.sklearn.evaluation.scoring import Scoring
from dialin.sklearn.folds import Fold
from dialin.sklearn.plan import Plan
from dialin.sklearn.resuming.naming import objects_in, study_name
from dialin.sklearn.search import SearchCV
from dialin.sklearn.spaces.given import Alternatives, alternatives
from dialin.space.records import record_space
from dialin.space.space import Space
from dialin.study import Study

SHARED_OPTIONS = ("racing", "timeout", "trial_timeout", "error_score")
_OWN_OPTIONS = ("sampler", "space", "n_iter", "estimator", "random_state", *SHARED_OPTIONS)
_SPACES = ("space", "param_distributions", "param_grid")
_TYPO_SIMILARITY = 0.7  # by difflib's ratio: about one slip in a short name


def read_methods(samplers: Any, shared: Mapping[str, Any], folds: list[Fold]) -> dict[str, Any]:
    """Unfitted searches. All are checked now, so that a typo in the last does not cost hours."""
    if isinstance(shared["n_iter"], Mapping):
        raise TypeError(
            'n_iter is one number. Give a method its own as samplers={"random": {"n_iter": 100}}.'
        )
    searches = {}
    for name, given in _named(samplers):
        if name in searches:
            raise ValueError(
                f"Two methods are called {name!r}. Name them in a dict, as in"
                ' samplers={"short": {"sampler": "tpe", "n_iter": 20}, "long": "tpe"}.'
            )
        try:
            searches[name] = _search(name, given, shared)
            _check(searches[name], folds)
        except (TypeError, ValueError) as error:
            error.add_note(f"This concerns the method {name!r}.")
            raise
    if not searches:
        raise ValueError('samplers is empty. Name some, as in samplers=["random", "tpe", "gp"].')
    return searches


def _named(samplers: Any) -> list[tuple[str, Any]]:
    if isinstance(samplers, Mapping):
        return [(str(name), given) for name, given in samplers.items()]
    is_several = isinstance(samplers, Iterable) and not isinstance(samplers, str)
    return [(_name_of(given), given) for given in (samplers if is_several else [samplers])]


def _name_of(given: Any) -> str:
    if isinstance(given, Mapping):
        return _name_of(given.get("sampler", "auto"))
    if isinstance(given, Sampler):
        return type(given).__name__.lower()
    return given if isinstance(given, str) else type(given).__name__


def _search(name: str, given: Any, shared: Mapping[str, Any]) -> Any:
    if hasattr(given, "fit"):
        return _adopted(given, shared["scoring"])
    own = dict(given) if isinstance(given, Mapping) else {"sampler": given}
    check_keywords("compare", own, _OWN_OPTIONS)
    if "sampler" not in own:
        own["sampler"] = _sampler_called(name)
    return SearchCV(**{**shared, **own}, refit=False)


def _sampler_called(name: str) -> str:
    """A name one slip away from a sampler's would pass off the default as that sampler."""
    if name.lower() in BY_NAME:
        return name
    if get_close_matches(name.lower(), BY_NAME, cutoff=_TYPO_SIMILARITY):
        raise ValueError(
            f"There is no sampler {name!r}. {did_you_mean(name, BY_NAME)} If that is only the"
            ' method\'s name, give its "sampler" too.'
        )
    return "auto"


def _adopted(search: Any, scoring: Any) -> Any:
    """A ready-made search, such as a `GridSearchCV`, put on the same footing as the others."""
    known = search.get_params(deep=False)
    if not known.keys() >= {"estimator", "cv", "scoring", "refit"}:
        raise TypeError(
            f"{type(search).__name__} is not a search like GridSearchCV. To compare a model as it"
            ' is, give {"estimator": model, "space": {}}.'
        )
    if search.scoring not in (None, scoring):
        raise ValueError(
            f"All methods are judged by one metric, but this search has scoring={search.scoring!r}"
            f" and compare has scoring={scoring!r}. Give it to compare."
        )
    # A callable is the search's rule for choosing. Its own storage would skew the times.
    changes = {"cv": None, "scoring": scoring, "refit": callable(search.refit) and search.refit}
    return clone(search).set_params(**changes, **dict.fromkeys(known.keys() & {"storage"}))


def _check(search: Any, folds: list[Fold]) -> None:
    check_count("A method's random_state", getattr(search, "random_state", None), least=0)
    if isinstance(search, SearchCV):
        check_seconds("timeout", search.timeout)
        check_seconds("trial_timeout", search.trial_timeout)
        scoring = Scoring(search.estimator, search.scoring, search.refit, search.error_score)
        plan = Plan.of(clone(search), scoring, folds, {})
        Study(plan.space, sampler=plan.sampler)  # refuses a sampler that does not suit the space
        for specs in filter(None, plan.space):  # and the estimator refuses a misspelt name
            configured(search.estimator, Study(specs, sampler="random", seed=0).ask().params)


def space_of(search: Any) -> Space | None:
    """The space that the search was given, if Dialin can read it."""
    for name in _SPACES:
        if (given := getattr(search, name, None)) is not None:
            dicts = alternatives(given)
            return None if _is_foreign(dicts) else Space(dicts)
    return None


def _is_foreign(dicts: Alternatives) -> bool:
    specs = (spec for specs in dicts for spec in specs.values())
    return any(type(spec).__module__.startswith("optuna") for spec in specs)


def fingerprint(search: Any) -> str:
    """Changes with any setting that the search's results depend on."""
    options = search.get_params(deep=False)
    for name in ("n_jobs", "executor", "verbose"):
        options.pop(name, None)
    spaces = [options.pop(name) for name in _SPACES if options.get(name) is not None]
    return study_name(options.pop("estimator"), type(search), options, list(map(_stable, spaces)))


def _stable(space: Any) -> Any:
    """A SciPy distribution holds a random state, so a space is known by its record and choices."""
    dicts = alternatives(space)
    return dicts if _is_foreign(dicts) else (record_space(Space(dicts)), objects_in(dicts))
