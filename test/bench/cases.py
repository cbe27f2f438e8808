"""What to time. A row is a DML expression, its NumPy twin, and the names of inputs from inputs.py.

A row without a twin races SystemDS. A twin copies where NumPy would only make a view and DML gives a new matrix.
"""

from typing import NamedTuple


class Row(NamedTuple):
    dml: str
    numpy: str | None
    inputs: str


DENSE = "tiny tall wide square"
ALL = DENSE + " sparse"
FLAT = "tiny square"  # For operators that do not care about the shape.
COLUMN = "tiny column"
CUBIC = "tiny small medium"

CONV = "input_shape=[m,16,32,32], filter_shape=[32,16,3,3], stride=[1,1], padding=[1,1]"
POOL = "input_shape=[m,16,32,32], pool_size=[2,2], stride=[2,2], padding=[0,0]"

SAME_NAME = ["abs", "sign", "round", "floor", "ceil", "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan"]
SAME_NAME += ["sinh", "cosh", "tanh"]
AGGREGATES = {
    "Sums": "sum",
    "Means": "mean",
    "Mins": "min",
    "Maxs": "max",
    "Prods": "prod",
    "Vars": "var",
    "Sds": "std",
}

TABLE: list[tuple[str, str | None, str]] = [
    # Cell by cell
    *[(f"{name}(X)", f"np.{name}(X)", FLAT) for name in SAME_NAME],
    *[(f"X {op} Y", f"X {op} Y", FLAT) for op in ["-", "/"]],
    *[(f"X {op} Y", f"(X {op} Y).astype(float)", FLAT) for op in ["<", "<=", ">", ">=", "==", "!="]],
    *[(f"X {op} Y", f"X {op} Y", FLAT + " sparse") for op in ["+", "*"]],
    *[(f"X * {other}", f"X * {other}", ALL) for other in ["s", "c", "r"]],
    ("sqrt(X)", "X.sqrt()", "sparse"),
    ("X > s", "(X > s).astype(float)", "sparse"),
    ("-X", "-X", FLAT + " sparse"),
    ("X ^ Y", "X ** Y", FLAT),
    ("X ^ 2", "X ** 2", FLAT + " sparse"),
    ("X %% Y", "np.fmod(X, Y)", FLAT),
    ("X %/% Y", "np.trunc(X / Y)", FLAT),
    ("X & Y", "np.logical_and(X, Y).astype(float)", FLAT),
    ("X | Y", "np.logical_or(X, Y).astype(float)", FLAT),
    ("xor(X, Y)", "np.logical_xor(X, Y).astype(float)", FLAT),
    ("!X", "(X == 0).astype(float)", FLAT),
    ("min(X, Y)", "np.minimum(X, Y)", FLAT),
    ("max(X, Y)", "np.maximum(X, Y)", FLAT),
    ("log(X, s)", "np.log(X) / np.log(s)", FLAT),
    ("is.nan(X)", "np.isnan(X).astype(float)", FLAT),
    ("is.infinite(X)", "np.isinf(X).astype(float)", FLAT),
    *[
        (f"bitw{name}(L, 3)", f"(L.astype(np.int32) {op} 3).astype(float)", FLAT)
        for name, op in [("And", "&"), ("Or", "|"), ("Xor", "^"), ("ShiftL", "<<"), ("ShiftR", ">>")]
    ],
    ("ifelse(L, X, Y)", "np.where(L, X, Y)", FLAT),
    ("replace(target=L, pattern=2, replacement=0)", "np.where(L == 2, 0, L)", FLAT),
    ("outer(c, r, '+')", "c + r", DENSE),
    # Aggregates
    *[(f"{name.replace('std', 'sd')}(X)", f"X.{name}()", FLAT) for name in AGGREGATES.values()],
    *[(f"row{name}(X)", f"X.{twin}(axis=1)", DENSE) for name, twin in AGGREGATES.items()],
    *[(f"col{name}(X)", f"X.{twin}(axis=0)", DENSE) for name, twin in AGGREGATES.items()],
    ("sum(X)", "X.sum()", "sparse"),
    ("rowSums(X)", "X.sum(axis=1)", "sparse"),
    ("colSums(X)", "X.sum(axis=0)", "sparse"),
    ("rowMaxs(X)", "X.max(axis=1)", "sparse"),
    ("colMaxs(X)", "X.max(axis=0)", "sparse"),
    ("colVars(X)", None, "sparse"),
    ("rowIndexMax(X)", "X.argmax(axis=1)", ALL),
    ("rowIndexMin(X)", "X.argmin(axis=1)", DENSE),
    ("trace(X)", "X.trace()", FLAT + " sparse"),
    ("cumsum(X)", "X.cumsum(axis=0)", DENSE + " column"),
    ("cumprod(L)", "L.cumprod(axis=0)", DENSE),
    ("cummin(X)", "np.minimum.accumulate(X)", DENSE),
    ("cummax(X)", "np.maximum.accumulate(X)", DENSE),
    ("rowcumsum(X)", "X.cumsum(axis=1)", DENSE),
    ("cumsumprod(cbind(c, X))", None, "column"),
    # Products
    ("X %*% v", "X @ v", ALL),
    ("t(X) %*% c", "X.T @ c", ALL),
    ("X %*% V", "X @ V", ALL),
    ("t(X) %*% U", "X.T @ U", ALL),
    ("t(X) %*% X", "X.T @ X", "tiny tall square"),
    ("X %*% t(Y)", "X @ Y.T", "tiny wide square"),
    ("X %*% Y", "X @ Y", "tiny small medium square"),
    ("X[1:k, ] %*% Y", "X[:k] @ Y", "sparse"),
    # Making and reorganizing
    ("matrix(s, m, n)", "np.full((m, n), s)", FLAT),
    ("seq(1, m)", "np.arange(1.0, m + 1)", COLUMN),
    ("matrix(X, half, 2 * n, FALSE)", "X.reshape((half, 2 * n), order='F').copy()", DENSE),
    ("matrix(X, half, 2 * n)", "X.reshape((half, 2 * n)).tocsr()", "sparse"),
    ("diag(c)", "np.diagflat(c)", "tiny"),
    ("diag(c)", "sp.diags_array(c[:, 0], format='csr')", "column"),
    ("t(X)", "X.T.copy()", DENSE),
    ("t(X)", "X.T.tocsr()", "sparse"),
    ("rev(X)", "X[::-1].copy()", ALL),
    ("roll(X, 3)", "np.roll(X, 3, axis=0)", DENSE),
    ("cbind(X, Y)", "np.hstack([X, Y])", DENSE),
    ("cbind(X, Y)", "sp.hstack([X, Y])", "sparse"),
    ("rbind(X, Y)", "np.vstack([X, Y])", FLAT),
    ("rbind(X, Y)", "sp.vstack([X, Y])", "sparse"),
    ("X[2:m, 2:n]", "X[1:, 1:].copy()", ALL),
    ("X[, 2]", "X[:, 1:2].copy()", "tiny tall sparse"),
    ("lower.tri(target=X, values=TRUE)", "np.tril(X, -1)", FLAT),
    ("upper.tri(target=X, values=TRUE)", "sp.triu(X, 1, format='csr')", "sparse"),
    ("order(target=X)", "np.sort(X, axis=0)", COLUMN),
    ("order(target=X, by=2)", "X[X[:, 1].argsort(kind='stable')]", "tall square"),
    ("order(target=X, index.return=TRUE)", "X[:, 0].argsort(kind='stable')", COLUMN),
    ("order(target=L, by=seq(1, 2))", "L[np.lexsort((L[:, 1], L[:, 0]))]", "tall"),
    ("removeEmpty(target=keep, margin='rows')", "keep[keep != 0]", COLUMN),
    ("removeEmpty(target=X, margin='cols', select=r > 0)", "X[:, r[0] > 0]", ALL),
    ("removeEmpty(target=X, margin='rows', select=keep)", "X[keep[:, 0] != 0]", ALL),
    ("removeEmpty(target=X, margin='cols')", "X[:, X.any(axis=0)]", DENSE),
    # Statistics and groups
    ("mean(c, w)", "np.average(c, weights=w)", COLUMN),
    ("moment(c, 2)", "c.var()", COLUMN),
    ("cov(X, Y)", "np.cov(X[:, 0], Y[:, 0])", "column"),
    ("median(X)", "np.median(X)", "column"),
    ("quantile(X, s)", "np.quantile(X, s, method='inverted_cdf')", "column"),
    ("quantile(X, w, s)", "np.quantile(X, s, weights=w, method='inverted_cdf')", "column"),
    ("interQuartileMean(X)", "stats.trim_mean(X, 0.25)", "column"),
    ("table(g, w)", "np.bincount((g * 5 + w).astype(int)[:, 0])", COLUMN),
    ("table(seq(1, m), g)", "sp.csr_array((np.ones(m), g[:, 0].astype(int), np.arange(m + 1)))", "column"),
    (
        "table(node, rev(node), c)",
        "sp.csr_array((c[:, 0], (node[:, 0].astype(int), node[::-1, 0].astype(int))))",
        "column",
    ),
    ("aggregate(target=c, groups=node, fn='sum')", "np.bincount(node[:, 0].astype(int), c[:, 0])", "column"),
    (
        "aggregate(target=X, groups=g, fn='sum', ngroups=k)",
        "sp.csc_array((np.ones(m), g[:, 0].astype(int), np.arange(m + 1))) @ X",
        "tall square sparse",
    ),
    ("interQuantile(X, 0.1)", "np.sort(X, axis=0)[m // 10 : -m // 10]", "column"),
    ("[R, R2] = rowClassMeet(L, L)", None, "square"),
    ("aggregate(target=c, groups=g, fn='sum')", "np.bincount(g[:, 0].astype(int), c[:, 0])", COLUMN),
    ("aggregate(target=X, groups=g, fn='variance')", None, "column"),
    ("unique(L)", "np.unique(L)", FLAT),
    ("unique(X)", "np.unique(X)", "column"),
    ("countDistinct(L)", "np.unique(L).size", FLAT),
    ("rowCountDistinct(L)", "np.count_nonzero(np.diff(np.sort(L, axis=1)), axis=1)", "tall square"),
    ("contains(target=X, pattern=2)", "(X == 2).any()", FLAT),
    # Random numbers
    ("rand(rows=m, cols=n)", "rng.random((m, n))", DENSE + " column"),
    ("rand(rows=m, cols=n, pdf='normal')", "rng.standard_normal((m, n))", FLAT),
    ("rand(rows=m, cols=n, pdf='poisson', lambda=4)", "rng.poisson(4, (m, n))", FLAT),
    ("rand(rows=m, cols=n, pdf='poisson', lambda=100)", "rng.poisson(100, (m, n))", "square"),
    ("rand(rows=m, cols=n, sparsity=0.5)", "rng.random((m, n)) * (rng.random((m, n)) < 0.5)", FLAT),
    ("rand(rows=m, cols=n, sparsity=0.005)", "sp.random_array((m, n), density=0.005, format='csr', rng=rng)", "sparse"),
    ("sample(m, m)", "rng.permutation(m)", COLUMN),
    ("sample(m, k)", "rng.choice(m, k, replace=False)", "column"),
    ("sample(m, m, TRUE)", "rng.integers(m, size=m)", COLUMN),
    # Linear algebra
    ("solve(X, c)", "np.linalg.solve(X, c)", CUBIC + " square"),
    ("solve(X, Y)", "np.linalg.solve(X, Y)", CUBIC),
    ("inv(X)", "la.inv(X)", CUBIC + " square"),
    ("det(X)", "np.linalg.det(X)", CUBIC + " square"),
    ("cholesky(S)", "la.cholesky(S, lower=True)", CUBIC + " square"),
    ("[R, R2, R3] = lu(X)", "la.lu(X)", CUBIC + " square"),
    ("[R, R2] = qr(X)", "la.qr(X, mode='raw')", CUBIC + " tall wide square"),
    ("[R, R2] = eigen(S)", "np.linalg.eigh(S)", CUBIC),
    ("[R, R2] = eigen(X)", "np.linalg.eig(X)", CUBIC),
    ("[R, R2, R3] = svd(X)", "np.linalg.svd(X, full_matrices=False)", CUBIC + " tall wide"),
    ("sqrtMatrixJava(S)", "(lambda e, Q: (Q * np.sqrt(e)) @ Q.T)(*np.linalg.eigh(S))", CUBIC),
    # Fourier transforms, einsum and distributions
    ("[R, R2] = fft(X)", "fft.fft2(X, workers=-1)", "tiny grid frames"),
    ("[R, R2] = ifft(X, Y)", "fft.ifft2(Z, workers=-1)", "tiny grid frames"),
    ("[R, R2] = fft_linearized(X)", "fft.fft(X, workers=-1)", "tiny grid frames signal"),
    ("[R, R2] = ifft_linearized(X, Y)", "fft.ifft(Z, workers=-1)", "tiny grid frames signal"),
    (
        "[R, R2] = stft(X, 256, 128)",
        "fft.fft(tricks.sliding_window_view(X, 256, axis=1)[:, ::128], workers=-1)",
        "signal",
    ),
    ("einsum('ij,ij->i', X, Y)", "np.einsum('ij,ij->i', X, Y)", DENSE),
    ("einsum('ij,ji->', X, Y)", "np.einsum('ij,ji->', X, Y)", FLAT),
    ("einsum('ij,jk,ik->k', X, V, U)", "np.einsum('ij,jk,ik->k', X, V, U, optimize=True)", DENSE),
    ("pnorm(target=s)", "special.ndtr(s)", "tiny"),
    ("qnorm(target=s)", "special.ndtri(s)", "tiny"),
    ("pexp(target=s)", "np.expm1(s)", "tiny"),
    ("qexp(target=s)", "np.log1p(s)", "tiny"),
    ("pchisq(target=s, df=7)", "special.chdtr(7, s)", "tiny"),
    ("qchisq(target=s, df=7)", "special.chdtri(7, 1 - s)", "tiny"),
    ("pt(target=s, df=7)", "special.stdtr(7, s)", "tiny"),
    ("qt(target=s, df=7)", "special.stdtrit(7, s)", "tiny"),
    ("pf(target=s, df1=3, df2=7)", "special.fdtr(3, 7, s)", "tiny"),
    ("qf(target=s, df1=3, df2=7)", "special.fdtri(3, 7, s)", "tiny"),
    # Neural networks
    (f"conv2d(X, F, {CONV})", None, "images"),
    (f"conv2d_backward_filter(X, G, {CONV})", None, "images"),
    (f"conv2d_backward_data(F, G, {CONV})", None, "images"),
    (f"max_pool(X, {POOL})", None, "images"),
    (f"avg_pool(X, {POOL})", None, "images"),
    (f"max_pool_backward(X, Gpool, {POOL})", None, "images"),
    (f"avg_pool_backward(X, Gpool, {POOL})", None, "images"),
    ("bias_add(X, b)", "X.reshape(m, 16, -1) + b", "images"),
    ("bias_multiply(X, b)", "X.reshape(m, 16, -1) * b", "images"),
    ("[R, R2, R3, R4, R5] = batch_norm2d(X, b, b, b, b, 'train', 1e-5, 0.9)", None, "images"),
    ("[R, R2, R3] = batch_norm2d_backward(X, Y, b, 1e-5, b, b)", None, "images"),
    ("[R, R2, R3, R4, R5] = lstm(X, W, bias, h, h, FALSE)", None, "sequences"),
    ("[R, R2, R3, R4, R5] = lstm_backward(X, W, bias, h, h, FALSE, h, h, allH, allH, gates)", None, "sequences"),
]

ROWS = [Row(*row) for row in TABLE]
