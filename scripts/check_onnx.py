"""Shows onnxruntime giving Weft's results, for every kind of model and every op.

scripts/check_onnx builds what it needs, and runs it.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from safetensors.numpy import load_file

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / "release" / "bin"
TOLERANCE = 1e-4


def weft(*words: object) -> str:
    return subprocess.check_output([BIN / "weft", *map(str, words)], text=True)


def encode(row: dict[str, str], columns: list[dict[str, Any]]) -> list[float]:
    """What a user of the file has to do, from its metadata alone."""
    numbers: list[float] = []
    for column in columns:
        cell, levels = row[column["name"]], column["levels"]
        if not levels:
            numbers.append(float(cell or "nan"))
        elif len(levels) <= 2:
            numbers.append(float(cell != levels[0]))
        else:
            numbers += [float(cell == level) for level in levels]
    return numbers


def gap(theirs: Any, ours: Any) -> float:
    return float(np.max(np.abs(theirs - ours) / np.maximum(1, np.abs(ours))))


def model_gap(model: Path, table: Path, folder: Path) -> float:
    weft("export", model, "-o", folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    facts = session.get_modelmeta().custom_metadata_map
    with table.open() as file:
        rows = [encode(row, json.loads(facts["columns"])) for row in csv.DictReader(file)]
    dtype = np.float64 if session.get_inputs()[0].type == "tensor(double)" else np.float32
    theirs = session.run(None, {"input": np.array(rows, dtype)})
    ours = np.array(list(csv.reader(weft("predict", model, table).splitlines()))[1:])
    if facts["task"] != "classify":
        return gap(theirs[0].ravel(), ours[:, 0].astype(float))
    mistakes = float(np.mean(np.array(json.loads(facts["labels"]))[theirs[0]] != ours[:, 0]))
    return max([mistakes] + [gap(p, ours[:, 1:].astype(float)) for p in theirs[1:]])


def op_gap(path: Path) -> float:
    feeds = load_file(path.with_suffix(".safetensors"))
    ours = feeds.pop("result")
    theirs = onnxruntime.InferenceSession(path).run(None, feeds)[0]
    return gap(theirs, ours) if theirs.shape == ours.shape else float("inf")


def main(folder: Path) -> None:
    gaps = {}
    small, data = ROOT / "tests" / "data" / "version-1", ROOT / "examples" / "data"
    for model in sorted(small.glob("*.weft")):
        gaps[model.stem] = model_gap(model, small / "table.csv", folder)
    for kind, train, test in [
        *((kind, "segment-train", "segment-test") for kind in ("mlp", "moe", "lvq", "svm")),
        *((kind, "mcycle", "mcycle") for kind in ("mlp", "linear", "adaline", "moe")),
    ]:
        weft("train", data / f"{train}.csv", "--model", kind, "-o", folder / "model")
        gaps[f"{kind} on {test}"] = model_gap(folder / "model", data / f"{test}.csv", folder)

    (folder / "ops").mkdir()
    environment = {**os.environ, "WEFT_ONNX_CASES": str(folder / "ops")}
    subprocess.check_output([BIN / "weft_tests", "-sf=*tests/onnx/*"], env=environment)
    ops = {path.stem: op_gap(path) for path in (folder / "ops").glob("*.onnx")}
    worst = max(ops, key=lambda name: ops[name])
    gaps[f"the worst of {len(ops)} op cases, {worst}"] = ops[worst]

    for name, size in gaps.items():
        print(f"{size:8.1e}  {name}")
    sys.exit(0 if all(size <= TOLERANCE for size in [*gaps.values(), *ops.values()]) else 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
