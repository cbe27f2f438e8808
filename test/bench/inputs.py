"""The inputs that cases choose from, and the variables that their expressions may use."""

from typing import NamedTuple


class Shape(NamedTuple):
    m: int
    n: int
    sparsity: float = 1.0


SHAPES = {
    "tiny": Shape(4, 4),
    "small": Shape(20, 20),
    "tall": Shape(400_000, 10),
    "wide": Shape(20, 200_000),
    "square": Shape(2000, 2000),
    "sparse": Shape(20_000, 20_000, 0.005),
    "column": Shape(4_000_000, 1),
    "medium": Shape(600, 600),  # For work that grows with the cube.
    "grid": Shape(2048, 2048),
    "frames": Shape(65_536, 64),
    "signal": Shape(1, 1 << 22),
    "images": Shape(64, 16 * 32 * 32),
    "sequences": Shape(128, 32 * 64),
}


class Variable(NamedTuple):
    dml: str
    numpy: str


def uniform(rows: str, cols: str, seed: int) -> Variable:
    return Variable(
        f"rand(rows={rows}, cols={cols}, min=-1, max=1, seed={seed})", f"rng.uniform(-1, 1, ({rows}, {cols}))"
    )


def labels(rows: str, cols: str, most: str, seed: int) -> Variable:
    return Variable(
        f"ceil(rand(rows={rows}, cols={cols}, min=0.001, max={most}, seed={seed}))",
        f"rng.integers(1, {most} + 1, ({rows}, {cols})).astype(float)",
    )


def cells(seed: int) -> Variable:
    return Variable(
        f"rand(rows=m, cols=n, sparsity=sparsity, seed={seed})",
        "rng.random((m, n)) if sparsity == 1 else sp.random_array((m, n), density=sparsity, format='csr', rng=rng)",
    )


# Besides m, n and sparsity. A definition may use those above it.
VARIABLES = {
    "k": Variable("as.integer(min(m, 1000))", "min(m, 1000)"),
    "half": Variable("as.integer(m / 2)", "m // 2"),
    "s": Variable("0.3", "0.3"),
    "X": cells(1),
    "Y": cells(2),
    "Z": Variable("X", "X + 1j * Y"),  # For twins only.
    "c": uniform("m", "1", 3),
    "r": uniform("1", "n", 4),
    "v": uniform("n", "1", 5),
    "V": uniform("n", "16", 6),
    "U": uniform("m", "16", 7),
    "L": labels("m", "n", "k", 8),
    "g": labels("m", "1", "k", 9),
    "w": labels("m", "1", "4", 10),
    "node": labels("m", "1", "400000", 20),
    "keep": Variable("c > 0", "(c > 0).astype(float)"),
    "S": Variable("t(X) %*% X + diag(matrix(1, n, 1))", "X.T @ X + np.eye(n)"),
    "F": uniform("32", "144", 11),
    "G": uniform("m", "32768", 12),
    "Gpool": uniform("m", "4096", 13),
    "b": labels("16", "1", "4", 14),
    "W": Variable("rand(rows=192, cols=512, max=0.01, seed=15)", "rng.random((192, 512)) / 100"),
    "bias": uniform("1", "512", 16),
    "h": uniform("m", "128", 17),
    "allH": uniform("32", "m * 128", 18),
    "gates": uniform("32", "m * 512", 19),
}
