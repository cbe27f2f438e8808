"""One case of time_library.py on scikit-learn, with the same settings and loss. Reads X and y from the folder."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.io
from sklearn import cluster, decomposition, ensemble, linear_model, metrics, naive_bayes, svm, tree

Loss = Callable[[Any, Any, Any], float]


def squared_error(model: Any, x: Any, y: Any) -> float:
    return float(metrics.mean_squared_error(y, model.predict(x)))


def deviance(model: Any, x: Any, y: Any) -> float:
    return float(metrics.mean_poisson_deviance(y, model.predict(x)))


def cross_entropy(model: Any, x: Any, y: Any) -> float:
    return float(metrics.log_loss(y, model.predict_proba(x)))


def squared_hinge(model: Any, x: Any, y: Any) -> float:
    scores = model.decision_function(x)
    signs = y if scores.ndim == 1 else 2 * (y[:, None] == model.classes_) - 1
    return float(np.mean(np.maximum(1 - signs * scores, 0) ** 2))


def error_rate(rows: int | None) -> Loss:
    return lambda model, x, y: float(1 - model.score(x[:rows], y[:rows]))


TREE = {"max_depth": 9, "min_samples_leaf": 20, "min_samples_split": 50, "max_features": 5, "random_state": 1}
TWINS: dict[str, tuple[Any, Loss]] = {
    "lm": (linear_model.Ridge(alpha=1e-7), squared_error),
    "glm": (linear_model.PoissonRegressor(alpha=0), deviance),
    "multiLogReg": (linear_model.LogisticRegression(), cross_entropy),
    "l2svm": (svm.LinearSVC(C=0.5), squared_hinge),
    "msvm": (svm.LinearSVC(C=0.5), squared_hinge),
    "kmeans": (cluster.KMeans(10, n_init=10, random_state=1), lambda model, _, y: model.inertia_ / len(y)),
    "pca": (decomposition.PCA(5), lambda model, *_: -model.explained_variance_.sum()),
    "naiveBayes": (naive_bayes.MultinomialNB(), error_rate(None)),
    "decisionTree": (tree.DecisionTreeClassifier(**TREE), error_rate(10_000)),
    "randomForest": (ensemble.RandomForestClassifier(16, max_samples=0.1, n_jobs=-1, **TREE), error_rate(10_000)),
}


def read_csv(name: str) -> Any:
    return pl.read_csv(name, has_header=False, infer_schema=False).cast(pl.Float64).to_numpy(order="c")


def main() -> None:
    model, loss = TWINS[sys.argv[1]]
    x = scipy.io.mmread("X.mm").tocsr() if Path("X.mm").exists() else read_csv("X.csv")
    y = read_csv("y.csv").ravel()
    start = time.perf_counter()
    if isinstance(model, decomposition.PCA):
        model.fit_transform(x)
    else:
        model.fit(x, y)
    print("seconds", time.perf_counter() - start)
    print("loss", loss(model, x, y))


if __name__ == "__main__":
    main()
