"""The activation functions, each beside its slope. To add one, add a row to the table.

A formula works on one number and on an array alike, so it has no `if`: a comparison counts as
0 or 1. `z` is the neuron's sum and `a = f(z)` its output. The exports are made from `value` too.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, elementwise

TIE = 1e-10  # Far above rounding errors, and far below any number in an exercise.
GELU_SCALE = 2.0 * (2.0 / np.pi) ** 0.5


class Activation(NamedTuple):
    name: str
    help: str
    value: Callable[[Array], Any]
    slope: Callable[[Array, Array], Any]
    no: float = 0.0  # As a classifier's output it aims for this to say no, and for 1 to say yes.
    rectifier: bool = False  # It passes only half of its sums, so its weights start larger.
    range: tuple[float, float] = (-np.inf, np.inf)  # Its least and greatest output.
    can_die: bool = False  # Over a wide stretch of sums, both its output and its slope are 0.
    can_saturate: bool = False  # It levels off, so that a neuron can be left with little slope.
    is_humped: bool = False  # It rises and falls, so one neuron draws more than one boundary.
    smoothed: str | None = None  # Only a step has this: the same step, but with a slope.
    steeper: str | None = None  # What to use in its place if gradients vanish.
    is_common: bool = False  # What If tries it.
    # How the worksheet writes f(z) and f′(z). Without this, it writes the activation's name.
    latex: tuple[str, str] | None = None

    @property
    def is_step(self) -> bool:
        """Has it no slope anywhere?"""
        return self.smoothed is not None


def gelu_gate(z: Array) -> Any:
    """½(1 + tanh u), with u = √(2/π)(z + 0.044715z³). It is the sigmoid of 2u, which is quicker."""
    return 1.0 / (1.0 + np.exp(-GELU_SCALE * z * (1.0 + 0.044715 * z * z)))


def gelu_slope(z: Array, a: Array) -> Any:
    gate = gelu_gate(z)
    return gate + a * (1.0 - gate) * GELU_SCALE * (1.0 + 3 * 0.044715 * z * z)


ACTIVATIONS = (
    Activation(
        "sigmoid",
        "A smooth step from 0 to 1; it learns slowly on its flat ends.",
        value=lambda z: 1.0 / (1.0 + np.exp(-z)),
        slope=lambda z, a: a * (1.0 - a),
        range=(0.0, 1.0),
        can_saturate=True,
        steeper="tanh",
        is_common=True,
        latex=(r"\frac{1}{1 + e^{-<z>}}", "<a> * (1 - <a>)"),
    ),
    Activation(
        "tanh",
        "A smooth step from −1 to 1; centred on zero, it often learns faster than sigmoid.",
        value=lambda z: np.tanh(z),
        slope=lambda z, a: 1.0 - a * a,
        no=-1.0,
        range=(-1.0, 1.0),
        can_saturate=True,
        is_common=True,
        latex=(r"\tanh(<z>)", "1 - <a>^2"),
    ),
    Activation(
        "relu",
        "Semilinear: passes positive sums and blocks the rest.",
        value=lambda z: np.maximum(z, 0.0),
        slope=lambda z, a: (z > 0.0) * 1.0,
        rectifier=True,
        range=(0.0, np.inf),
        can_die=True,
        is_common=True,
        latex=(r"\max(0, <z>)", r"1 \text{ if } <z> \gt 0 \text{, else } 0"),
    ),
    Activation(
        "linear",
        "Passes the sum on unchanged, so it can give any number but adds no bend.",
        value=lambda z: z,
        slope=lambda z, a: np.ones_like(z),
        is_common=True,
        latex=("<z>", "1"),
    ),
    Activation(
        "leaky_relu",
        "Like relu, but a slope of 0.01 below zero keeps the neuron learning.",
        value=lambda z: np.maximum(z, 0.01 * z),
        slope=lambda z, a: (z > 0.0) * 1.0 + (z <= 0.0) * 0.01,
        rectifier=True,
        is_common=True,
        latex=(r"\max(<z>, 0.01 * <z>)", r"1 \text{ if } <z> \gt 0 \text{, else } 0.01"),
    ),
    Activation(
        "elu",
        "Like relu, but curves smoothly down to −1 below zero.",
        value=lambda z: np.maximum(z, 0.0) + (np.exp(np.minimum(z, 0.0)) - 1.0),
        slope=lambda z, a: np.minimum(a, 0.0) + 1.0,
        rectifier=True,
        range=(-1.0, np.inf),
        can_saturate=True,
        is_common=True,
        latex=(r"<z> \text{ if } <z> \gt 0 \text{, else } e^{<z>} - 1", r"\min(<a>, 0) + 1"),
    ),
    Activation(
        "gelu",
        "Like relu, but smooth, with a small dip below zero. Transformers use it.",
        value=lambda z: z * gelu_gate(z),
        slope=gelu_slope,
        rectifier=True,
        range=(-0.17005, np.inf),
        is_humped=True,
    ),
    Activation(
        "threshold",
        "Jumps from 0 to 1; it has no slope, so no gradient passes through it.",
        value=lambda z: (z >= 0.0) * 1.0,
        slope=lambda z, a: 0.0 * z,
        range=(0.0, 1.0),
        smoothed="sigmoid",
        latex=(r"1 \text{ if } <z> \ge 0 \text{, else } 0", "0"),
    ),
    Activation(
        "signum",
        "Jumps from −1 to 1; it has no slope, so no gradient passes through it.",
        value=lambda z: (z > 0.0) * 2.0 - 1.0,
        slope=lambda z, a: 0.0 * z,
        no=-1.0,
        range=(-1.0, 1.0),
        smoothed="tanh",
        latex=(r"1 \text{ if } <z> \gt 0 \text{, else } {-1}", "0"),
    ),
    Activation(
        "satlin",
        "Semilinear with saturation: the sum, clipped to between 0 and 1.",
        value=lambda z: np.minimum(np.maximum(z, 0.0), 1.0),
        slope=lambda z, a: ((z > 0.0) & (z < 1.0)) * 1.0,
        range=(0.0, 1.0),
        can_die=True,
        can_saturate=True,
        steeper="tanh",
        latex=(r"\min(\max(<z>, 0), 1)", r"1 \text{ if } 0 \lt <z> \lt 1 \text{, else } 0"),
    ),
    Activation(
        "satlins",
        "Linear with saturation: the sum, clipped to between −1 and 1.",
        value=lambda z: np.minimum(np.maximum(z, -1.0), 1.0),
        slope=lambda z, a: (np.abs(z) < 1.0) * 1.0,
        no=-1.0,
        range=(-1.0, 1.0),
        can_saturate=True,
        latex=(r"\min(\max(<z>, {-1}), 1)", r"1 \text{ if } |<z>| \lt 1 \text{, else } 0"),
    ),
    Activation(
        "gaussian",
        "Radial basis: a bell that answers only to sums near zero.",
        value=lambda z: np.exp(-z * z),
        slope=lambda z, a: -2.0 * z * a,
        range=(0.0, 1.0),
        can_saturate=True,
        is_humped=True,
        steeper="tanh",
        is_common=True,
        latex=("e^{-<z>^2}", "-2 * <z> * <a>"),
    ),
    Activation(
        "triangular",
        "A tent that answers only to sums between −1 and 1.",
        value=lambda z: np.maximum(1.0 - np.abs(z), 0.0),
        slope=lambda z, a: (np.abs(z) <= 1.0) * ((z < 0.0) * 2.0 - 1.0),
        range=(0.0, 1.0),
        can_die=True,
        can_saturate=True,
        is_humped=True,
        latex=(
            r"\max(1 - |<z>|, 0)",
            r"0 \text{ if } |<z>| \gt 1 \text{, else } 1 \text{ if } <z> \lt 0 \text{, else } {-1}",
        ),
    ),
    Activation(
        "sine",
        "A wave, which suits data that repeats.",
        value=lambda z: np.sin(z),
        slope=lambda z, a: np.cos(z),
        no=-1.0,
        range=(-1.0, 1.0),
        can_saturate=True,
        is_humped=True,
        is_common=True,
        latex=(r"\sin(<z>)", r"\cos(<z>)"),
    ),
    # The neurons of a softmax layer share one total; `network.py` does the sharing.
    Activation(
        "softmax",
        "Turns the last layer's sums into probabilities that add up to 1.",
        value=lambda z: np.exp(z),
        slope=lambda z, a: a,
        range=(0.0, 1.0),
        can_saturate=True,
    ),
)

# Compiled code knows an activation by its place in the table.
NUMBER = {activation.name: number for number, activation in enumerate(ACTIVATIONS)}
SOFTMAX = NUMBER["softmax"]


def activation(name: str) -> Activation:
    return ACTIVATIONS[NUMBER[name]]


def alone(kind: int) -> Activation:
    """What one neuron does while its neighbours hold still. In a softmax, that is a sigmoid."""
    return activation("sigmoid") if kind == SOFTMAX else ACTIVATIONS[kind]


def without_rounding_error(z: Array) -> Any:
    """A computer finds that 0.3 − 0.1 − 0.2 is −3e−17, which is on the wrong side of a step."""
    return z * (np.abs(z) > TIE)


@elementwise
def settle_ties(z: Array) -> None:
    """Make the sums (rows × neurons) that are 0 by hand exactly 0."""
    z[:] = without_rounding_error(z)


def activate(kind: int, z: Array, a: Array) -> None:
    """a = f(z). Both are rows × neurons."""
    a[:] = ACTIVATIONS[kind].value(z)


def activate_again(kind: int, z: Array, a: Array) -> None:
    """The same, for a rare case. Its twin is slower, but compiles sooner."""
    activate(kind, z, a)


def times_slope(kind: int, z: Array, a: Array, delta: Array) -> None:
    """Multiply delta by f′(z), number by number. All three are rows × neurons."""
    delta *= ACTIVATIONS[kind].slope(z, a)
