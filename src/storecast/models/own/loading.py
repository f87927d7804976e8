"""From what a user gives as a model's `type` to a model."""

import inspect
from pkgutil import resolve_name
from typing import Any

from storecast.models.base import Learner
from storecast.models.own.estimator import Estimator

_WANTED = "a scikit-learn regressor or a storecast.Learner"


def names_code(kind: object) -> bool:
    return not isinstance(kind, str) or ":" in kind


def own_learner(kind: object, options: dict[str, Any]) -> tuple[type[Learner], dict[str, Any]]:
    """The class and its fields, from a class, an instance, or "package.module:Name" of either. Raises ValueError."""
    found = _imported(kind) if isinstance(kind, str) else kind
    if isinstance(found, Learner):
        return type(found), {name: getattr(found, name) for name in found.model_fields_set} | options
    if isinstance(found, type) and issubclass(found, Learner):
        if inspect.isabstract(found):
            raise ValueError(f"{found.__name__} needs a method {min(found.__abstractmethods__)}")
        return found, options
    # Checked before it is called: a config can build nothing but a model.
    if not all(hasattr(found, method) for method in ("fit", "predict", "get_params", "set_params")):
        raise ValueError(f"{kind!r} is not {_WANTED}")
    ours = {
        name: options.pop(name) for name in Estimator.model_fields.keys() - {"regressor"} & options.keys()
    }
    return Estimator, ours | {"regressor": _regressor(found, options)}


def _imported(name: str) -> object:
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise ValueError(
            f'cannot load {name!r}: {error}. Write "package.module:Class", and install that package or put it '
            "beside the config"
        ) from None


def _regressor(found: Any, options: dict[str, Any]) -> object:
    from sklearn.base import BaseEstimator, clone, is_classifier, is_clusterer

    try:
        regressor = found(**options) if isinstance(found, type) else clone(found).set_params(**options)
    except TypeError as error:
        raise ValueError(str(error)) from None
    if isinstance(regressor, BaseEstimator) and (is_classifier(regressor) or is_clusterer(regressor)):
        raise ValueError(f"{type(regressor).__name__} predicts classes; give {_WANTED}")
    return regressor
