"""A training step in JAX, with the whole epoch compiled: jax_steps.py WORKLOAD FOLDER."""

import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from safetensors.numpy import load_file

from timing import PEAKS_STEPS, USES_ADAM, report_epochs

Array = Any
Weights = dict[str, Array]
Loss = Callable[[Weights, Array, Array], Array]


def dense(w: Weights, name: str, x: Array) -> Array:
    return x @ w[f"{name}.weight"] + w[f"{name}.bias"]


def cross_entropy(logits: Array, y: Array) -> Array:
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(y, logits.shape[1])).sum(1).mean()


def perceptron(activate: Callable[[Array], Array]) -> Loss:
    def loss(w: Weights, h: Array, y: Array) -> Array:
        for i in range(len(w) // 2):
            h = dense(w, f"layer{i}", activate(h) if i else h)
        return cross_entropy(h, y)

    return loss


def towers(w: Weights, x: Array, y: Array) -> Array:
    def tower(half: Array) -> Array:
        h = jax.nn.relu(dense(w, "first", half))
        return dense(w, "last", h + jnp.tanh(dense(w, "second", h)))

    distance = ((tower(x[:, :40]) - tower(x[:, 40:])) ** 2).sum(1)
    return jnp.where(y, distance, jax.nn.relu(4 - jnp.sqrt(distance + 1e-6)) ** 2).mean()


def gru(unroll: int) -> Loss:
    def loss(w: Weights, x: Array, y: Array) -> Array:
        def cell(h: Array, step: Array) -> tuple[Array, None]:
            r, z = (
                jax.nn.sigmoid(dense(w, f"{gate}.input", step) + h @ w[f"{gate}.state.weight"])
                for gate in ("gru.reset", "gru.update")
            )
            n = jnp.tanh(dense(w, "gru.new.input", step) + r * (h @ w["gru.new.state.weight"]))
            return n + z * (h - n), None

        h, _ = jax.lax.scan(cell, jnp.zeros((len(x), 32), x.dtype), x.swapaxes(0, 1), unroll=unroll)
        return cross_entropy(dense(w, "output", h), y)

    return loss


def peaks(form: str) -> Loss:
    def peak(x: Array, height: Array, centre: Array, width: Array, tail: Array) -> Array:
        z = (x - centre) / width
        return height * (jnp.exp(-0.5 * z * z) + tail / jnp.sqrt(1 + z * z))

    def loss(w: Weights, x: Array, y: Array) -> Array:
        parts = [w[name] for name in ("height", "centre", "width", "tail")]
        if form == "loop":
            curve = sum(peak(x, *own) for own in zip(*parts))
        elif form == "rows":
            curve = peak(x, *(part[:, None] for part in parts)).sum(0)
        else:
            curve = peak(x[:, None], *parts).sum(1)
        return ((curve - y) ** 2).mean()

    return loss


def sgd(state: Any, g: Weights) -> Any:
    return (jax.tree.map(lambda w, g: w - 0.01 * g, state[0], g),)


def adam(state: Any, g: Weights) -> Any:
    w, m, v, t = state
    m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
    v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
    root = jnp.sqrt(1 - 0.999**t)
    rate = 1e-3 * root / (1 - 0.9**t)
    w = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8 * root), w, m, v)
    return w, m, v, t + 1


def main(workload: str, folder: str, form: str = "") -> None:
    tensors = load_file(f"{folder}/{workload}.safetensors")
    jax.config.update("jax_enable_x64", tensors["x"].itemsize == 8)
    weights = {name: jnp.asarray(tensor) for name, tensor in tensors.items()}
    data = weights.pop("x"), weights.pop("y")
    losses: dict[str, Loss] = {
        "online": perceptron(jax.nn.sigmoid),
        "towers": towers,
        "peaks": peaks(form),
        "gru": gru(20 if form == "unrolled" else 1),
    }
    loss = losses.get(workload, perceptron(jax.nn.relu))
    update = adam if workload in USES_ADAM else sgd
    state: Any = (weights,)
    if update is adam:
        mean, square = (jax.tree.map(jnp.zeros_like, weights) for _ in range(2))
        state = weights, mean, square, jnp.ones((), data[0].dtype)

    def step(state: Any, minibatch: Any) -> Any:
        value, gradient = jax.value_and_grad(loss)(state[0], *minibatch)
        return update(state, gradient), value

    def over_minibatches(state: Any, data: Any) -> Any:
        return jax.lax.scan(step, state, data)

    def on_all_rows(state: Any, data: Any) -> Any:
        return jax.lax.scan(lambda state, _: step(state, data), state, length=PEAKS_STEPS)

    compiled = jax.jit(on_all_rows if workload == "peaks" else over_minibatches, donate_argnums=0)

    def epoch() -> float:
        nonlocal state
        state, values = jax.block_until_ready(compiled(state, data))
        return float(jax.device_get(values).mean())

    report_epochs(epoch, PEAKS_STEPS if workload == "peaks" else len(data[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
