"""The figures of Matt Mazur's "A Step by Step Backpropagation Example" (2015).

It keeps its biases fixed. The figures are under the names that the worksheet gives them.
"""

from making import typed

WEIGHTS = [[0.15, 0.20], [0.25, 0.30]], [[0.40, 0.45], [0.50, 0.55]]
BIASES = 0.35, 0.60
INPUTS, TARGETS = [0.05, 0.10], [0.01, 0.99]
FIGURES = {
    "z_{1}^{(1)}": 0.3775,
    "a_{1}^{(1)}": 0.593269992,
    "a_{2}^{(1)}": 0.596884378,
    "z_{1}^{(2)}": 1.105905967,
    "y_{1}": 0.75136507,
    "y_{2}": 0.772928465,
    "E": 0.298371109,
    "f'(z_{1}^{(2)})": 0.186815602,
    r"\delta_{1}^{(2)}": 0.138498562,
    "f'(z_{1}^{(1)})": 0.241300709,
    r"\partial E / \partial w_{11}^{(2)}": 0.082167041,
    r"\partial E / \partial w_{11}^{(1)}": 0.000438568,
    r"\text{new } w_{11}^{(2)}": 0.35891648,
    r"\text{new } w_{12}^{(2)}": 0.408666186,
    r"\text{new } w_{21}^{(2)}": 0.511301270,
    r"\text{new } w_{22}^{(2)}": 0.561370121,
    r"\text{new } w_{11}^{(1)}": 0.149780716,
    r"\text{new } w_{12}^{(1)}": 0.19956143,
    r"\text{new } w_{21}^{(1)}": 0.24975114,
    r"\text{new } w_{22}^{(1)}": 0.29950229,
    r"\text{new } E": 0.291027924,
}
# Its error afterwards differs from exact arithmetic in the seventh digit, so six are compared.
PRINTED = {name: f"{figure:.6g}" for name, figure in FIGURES.items()}


def textbook_run():
    task = {"kind": "regression", "inputs": [INPUTS], "targets": [TARGETS], "scaling": "none"}
    layers = [
        {"neurons": 2, "activation": "sigmoid", "weights": w, "biases": [b, b], "bias": "fixed"}
        for w, b in zip(WEIGHTS, BIASES, strict=True)
    ]
    return typed(task, layers, loss="half_squared", optimizer="sgd", learning_rate=0.5)
