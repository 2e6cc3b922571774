"""The names and titles of the built-in metrics. Importing this does not import scikit-learn."""

_CLASSIFICATION_TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
}
_REGRESSION_TITLES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}


def list_metrics(task: str) -> list[tuple[str, str]]:
    """Return the (name, title) of each built-in metric for `task`. `compare` takes the names.

    >>> list_metrics("regression")
    [('rmse', 'RMSE'), ('mae', 'MAE'), ('r2', 'R²')]
    """
    return list((_REGRESSION_TITLES if task == "regression" else _CLASSIFICATION_TITLES).items())
