"""The peers' forms of the ops in bench/ops_of_layers.cpp."""

from typing import Any

# The stride, the padding and the groups.
CONVOLUTIONS = {
    "conv 3x3": (1, 1, 1),
    "conv 1x1": (1, 0, 1),
    "conv 7x7 of 3 channels, stride 2": (2, 3, 1),
    "conv to 3 channels": (1, 1, 1),
    "conv in 4 groups": (1, 1, 4),
    "conv depthwise": (1, 1, 48),
}


def in_torch() -> dict[str, Any]:
    import torch
    import torch.nn.functional as F

    def on_images(op: Any, **options: Any) -> Any:
        def apply(x: Any, *filters: Any) -> Any:
            own = (w.permute(3, 2, 0, 1) for w in filters)
            return op(x.permute(0, 3, 1, 2), *own, **options).permute(0, 2, 3, 1)

        return apply

    def attention(causal: bool) -> Any:
        return lambda *x: F.scaled_dot_product_attention(
            *(one.transpose(1, 2) for one in x), is_causal=causal
        ).transpose(1, 2)

    def routed(x: Any, matrices: Any, indices: Any) -> Any:
        order = indices.argsort()
        parts = x.index_select(0, order).split(indices.bincount(minlength=len(matrices)).tolist())
        products = torch.cat([part @ matrix for part, matrix in zip(parts, matrices)])
        return torch.empty_like(products).index_copy_(0, order, products)

    dilated = on_images(F.conv2d, dilation=(1, 4))
    return {
        name: on_images(F.conv2d, stride=stride, padding=padding, groups=groups)
        for name, (stride, padding, groups) in CONVOLUTIONS.items()
    } | {
        "conv 1-D, dilated": lambda x, w: dilated(x[:, None], w[None]),
        "conv_transpose": on_images(F.conv_transpose2d, stride=2, padding=1),
        "max_pool": on_images(F.max_pool2d, kernel_size=3, stride=2),
        "batch_norm": on_images(lambda x: F.batch_norm(x, None, None, training=True)),
        "rms_norm": lambda x: F.rms_norm(x, x.shape[-1:], eps=1e-5),
        "attention": attention(False),
        "attention, causal": attention(True),
        "gather_matmul": routed,
    }


def in_jax() -> dict[str, Any]:
    import jax
    import jax.numpy as jnp
    from jax import lax

    layout = "NHWC", "HWIO", "NHWC"

    def convolve(stride: int, padding: int, groups: int) -> Any:
        return lambda x, w: lax.conv_general_dilated(
            x, w, (stride,) * 2, [(padding,) * 2] * 2, None, None, layout, groups
        )

    def routed(x: Any, matrices: Any, indices: Any) -> Any:
        order = jnp.argsort(indices)
        products = lax.ragged_dot(x[order], matrices, jnp.bincount(indices, length=len(matrices)))
        return jnp.zeros_like(products).at[order].set(products)

    return {name: convolve(*options) for name, options in CONVOLUTIONS.items()} | {
        "conv 1-D, dilated": lambda x, w: lax.conv_general_dilated(
            x, w, (1,), "VALID", None, (4,), ("NWC", "WIO", "NWC")
        ),
        "conv_transpose": lambda x, w: lax.conv_transpose(
            x, w, (2, 2), "SAME", dimension_numbers=layout, transpose_kernel=True
        ),
        "max_pool": lambda x: lax.reduce_window(
            x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "VALID"
        ),
        "batch_norm": lambda x: jax.nn.standardize(x, (0, 1, 2)),
        "rms_norm": lambda x: x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5),
        "attention": jax.nn.dot_product_attention,
        "attention, causal": lambda *x: jax.nn.dot_product_attention(*x, is_causal=True),
        "gather_matmul": routed,
    }
