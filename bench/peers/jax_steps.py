"""A training step in JAX, with the whole epoch compiled: jax_steps.py WORKLOAD FOLDER."""

import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from safetensors.numpy import load_file

from timing import DATA, FULL_STEPS, ODE_STEP, ON_ALL_DATA, USES_ADAM, report_epochs

Array = Any
Weights = dict[str, Array]
Loss = Callable[..., Array]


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


def lstm(form: str) -> Loss:
    """With "lifted", the inputs' product is taken for all steps at once."""

    def loss(w: Weights, x: Array, y: Array) -> Array:
        def cell(state: Any, step: Array) -> tuple[Any, None]:
            h, c = state
            gates = step if form == "lifted" else dense(w, "lstm.input", step)
            i, f, g, o = jnp.split(gates + h @ w["lstm.state.weight"], 4, 1)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

        zeros = jnp.zeros((len(x), len(w["lstm.state.weight"])), x.dtype)
        steps = x.swapaxes(0, 1)
        steps = dense(w, "lstm.input", steps) if form == "lifted" else steps
        (h, _), _ = jax.lax.scan(cell, (zeros, zeros), steps)
        return cross_entropy(dense(w, "output", h), y)

    return loss


def ode(form: str) -> Loss:
    """The state is one vector or three "scalars". With "remat", a step is computed again."""

    def loss(w: Weights, x: Array, y: Array) -> Array:
        k = w["rates"]
        pack = tuple if "scalars" in form else jnp.stack

        def slope(s: Any) -> Any:
            prey = s[0] * (k[0] - k[1] * s[1])
            return pack([prey, s[1] * (k[2] * s[0] - k[3] * s[2] - 1), s[2] * (k[4] * s[1] - k[5])])

        def along(start: Any, direction: Any, length: float) -> Any:
            return jax.tree.map(lambda a, b: a + length * b, start, direction)

        def step(s: Any, _: None) -> tuple[Any, Any]:
            a = slope(s)
            b = slope(along(s, a, ODE_STEP / 2))
            c = slope(along(s, b, ODE_STEP / 2))
            d = slope(along(s, c, ODE_STEP))
            s = along(s, along(along(along(a, b, 2), c, 2), d, 1), ODE_STEP / 6)
            return s, s

        body = jax.checkpoint(step) if "remat" in form else step
        _, path = jax.lax.scan(body, pack(list(x)), length=len(y))
        return (((jnp.stack(path, 1) if "scalars" in form else path) - y) ** 2).mean()

    return loss


def hmm(form: str) -> Loss:
    def loss(w: Weights, x: Array) -> Array:
        moves = jax.nn.log_softmax(w["moves"])

        def forward(alpha: Array, seen: Array) -> tuple[Array, None]:
            return jax.nn.logsumexp(alpha[:, None] + moves, 0) + seen, None

        body = jax.checkpoint(forward) if form == "remat" else forward
        seen = jax.nn.log_softmax(w["emissions"], 0)[x]
        alpha, _ = jax.lax.scan(body, jax.nn.log_softmax(w["start"]), seen)
        return -jax.nn.logsumexp(alpha) / len(x)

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


def convolve(w: Weights, name: str, x: Array, size: int, padding: str) -> Array:
    filters = w[f"{name}.weight"].reshape(size, size, x.shape[-1], -1)
    layout = "NHWC", "HWIO", "NHWC"
    sums = jax.lax.conv_general_dilated(x, filters, (1, 1), padding, dimension_numbers=layout)
    return sums + w[f"{name}.bias"]


def lenet(form: str) -> Loss:
    """Pools by "windows", or else by a reshape."""

    def pool(x: Array) -> Array:
        if "windows" in form:
            return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, *[(1, 2, 2, 1)] * 2, "VALID")
        half = x.shape[1] // 2
        return x[:, : 2 * half, : 2 * half].reshape(len(x), half, 2, half, 2, -1).max((2, 4))

    def loss(w: Weights, h: Array, y: Array) -> Array:
        for name in ("first", "second"):
            h = pool(jax.nn.relu(convolve(w, name, h, 5, "VALID")))
        h = jax.nn.relu(dense(w, "hidden", h.reshape(len(h), -1)))
        return cross_entropy(dense(w, "output", h), y)

    return loss


def resnet(w: Weights, h: Array, y: Array) -> Array:
    for i in (0, 2):
        inner = jax.nn.relu(convolve(w, f"layer{i}", h, 3, "SAME"))
        h = jax.nn.relu(h + convolve(w, f"layer{i + 1}", inner, 3, "SAME"))
    return cross_entropy(dense(w, "output", h.mean((1, 2))), y)


def graphnet(w: Weights, h: Array, senders: Array, receivers: Array, y: Array) -> Array:
    for i in range(3):
        heard = jax.ops.segment_sum(h[senders], receivers, len(h))
        h = jax.nn.relu(dense(w, f"own{i}", h) + dense(w, f"heard{i}", 0.2 * heard))
    return cross_entropy(dense(w, "output", h), y)


def ratings(w: Weights, user: Array, item: Array, y: Array) -> Array:
    return (((w["users.weight"][user] * w["items.weight"][item]).sum(1) - y) ** 2).mean()


def ratings_by_hand(state: Any, minibatch: Any) -> Any:
    """A whole step, which differentiates by the rows and scatters them itself."""
    user, item, y = minibatch
    w = state[0]
    value, (by_user, by_item) = jax.value_and_grad(
        lambda a, b: (((a * b).sum(1) - y) ** 2).mean(), (0, 1)
    )(w["users.weight"][user], w["items.weight"][item])
    users = w["users.weight"].at[user].add(-0.01 * by_user)
    items = w["items.weight"].at[item].add(-0.01 * by_item)
    return ({"users.weight": users, "items.weight": items},), value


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
    jax.config.update("jax_enable_x64", any(one.itemsize == 8 for one in tensors.values()))
    weights = {name: jnp.asarray(tensor) for name, tensor in tensors.items()}
    data = [weights.pop(name) for name in DATA if name in weights]
    losses: dict[str, Loss] = {
        "online": perceptron(jax.nn.sigmoid),
        "towers": towers,
        "peaks": peaks(form),
        "lstm": lstm(form),
        "ode": ode(form),
        "hmm": hmm(form),
        "lenet": lenet(form),
        "resnet": resnet,
        "graphnet": graphnet,
        "ratings": ratings,
        "gru": gru(20 if form == "unrolled" else 1),
    }
    loss = losses.get(workload, perceptron(jax.nn.relu))
    update = adam if workload in USES_ADAM else sgd
    state: Any = (weights,)
    if update is adam:
        mean, square = (jax.tree.map(jnp.zeros_like, weights) for _ in range(2))
        state = weights, mean, square, jnp.ones((), data[0].dtype)

    def step(state: Any, minibatch: Any) -> Any:
        if form == "by hand":
            return ratings_by_hand(state, minibatch)
        value, gradient = jax.value_and_grad(loss)(state[0], *minibatch)
        return update(state, gradient), value

    def over_minibatches(state: Any, data: Any) -> Any:
        return jax.lax.scan(step, state, data)

    def on_all_rows(state: Any, data: Any) -> Any:
        return jax.lax.scan(lambda state, _: step(state, data), state, length=FULL_STEPS)

    one_step = jax.jit(step, donate_argnums=0)
    minibatches = list(zip(*data)) if "apart" in form else []

    def step_by_step(state: Any, _: Any) -> Any:
        """Convolutions are faster outside a compiled loop."""
        values = []
        for minibatch in minibatches:
            state, value = one_step(state, minibatch)
            values.append(value)
        return state, values

    steps = on_all_rows if workload in ON_ALL_DATA else over_minibatches
    compiled = step_by_step if minibatches else jax.jit(steps, donate_argnums=0)

    def epoch() -> float:
        nonlocal state
        state, values = jax.block_until_ready(compiled(state, data))
        return float(np.mean(jax.device_get(values)))

    report_epochs(epoch, FULL_STEPS if workload in ON_ALL_DATA else len(data[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
