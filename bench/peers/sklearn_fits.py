"""Whole fits in scikit-learn: sklearn_fits.py WORKLOAD TRAIN. Only `fit` is timed."""

import json
import sys
import time
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def read(path: str) -> tuple[Any, Any]:
    if path.endswith(".npy"):
        return np.load(path), np.load(f"{path}.labels")
    cells = np.loadtxt(path, delimiter=",", skiprows=1, dtype=str)
    return cells[:, :-1].astype(float), cells[:, -1]


def main(workload: str, train: str) -> None:
    x, y = read(train)
    scaler = StandardScaler().fit(x)
    x = scaler.transform(x).astype(np.float32 if workload == "kmeans" else np.float64)
    model = SVC(C=10)
    if workload == "kmeans":
        model = KMeans(256, init="random", n_init=1, max_iter=20, tol=0, random_state=0)
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        model.fit(x, y)
        times.append(time.perf_counter() - start)
    if workload == "kmeans":
        figures = {"quantization_error": float(model.transform(x).min(1).mean())}
    else:
        figures = {"support_vectors": len(model.support_)}
    print(json.dumps({"seconds": min(times), **figures}))


if __name__ == "__main__":
    main(*sys.argv[1:])
