"""tilestep.linalg, against NumPy in double precision."""

import numpy as np
import pytest

from tilestep import linalg

RNG = np.random.default_rng(3)


def matrices(*batch, n):
    g = RNG.normal(size=(*batch, n, n))
    return np.float32(g @ g.mT + n * np.eye(n))


def assert_close(ours, expected):
    """These matrices' condition numbers are about 5, and their factors' entries under 30."""
    assert ours.dtype == np.float32
    assert ours.shape == expected.shape
    np.testing.assert_allclose(ours, expected, rtol=0, atol=2e-5)


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize(("batch", "n"), [((), 5), ((2, 3), 40), ((0,), 4), ((3,), 0), ((1,), 270)])
def test_every_call_agrees_with_numpy(batch, n, upper):
    a = matrices(*batch, n=n)
    exact = np.float64(a)
    b = np.float32(RNG.normal(size=(*batch, n, 3)))
    v = b[..., 0]  # not contiguous
    factor = linalg.cholesky(np.triu(a) if upper else np.tril(a), upper=upper)
    assert_close(factor, np.linalg.cholesky(exact, upper=upper))
    x, again = linalg.solve(a, b, upper=upper, return_factor=True)
    assert_close(x, np.linalg.solve(exact, b))
    assert np.array_equal(again, factor)
    assert np.array_equal(linalg.cholesky_solve(factor, b, upper=upper), x)
    assert np.array_equal(linalg.solve(a, v, upper=upper), x[..., 0])
    more = linalg.cholesky_update(factor, v, upper=upper)
    assert_close(more, np.linalg.cholesky(exact + v[..., None] * v[..., None, :], upper=upper))
    assert_close(linalg.cholesky_update(more, v, downdate=True, upper=upper), factor)


def test_a_bad_matrix_raises_or_sets_its_status():
    a = matrices(2, 2, n=6)
    a[1, 0, 3, 3] = -1
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[1, 0\] .* pivot 4"):
        linalg.cholesky(a)
    with pytest.raises(np.linalg.LinAlgError, match=r"the matrix .* pivot 4"):
        linalg.cholesky(a[1, 0])
    status = np.empty((2, 2), np.int32)
    assert np.array_equal(linalg.cholesky(a, status=status)[0], linalg.cholesky(a[0]))
    assert status.tolist() == [[0, 0], [4, 0]]
    assert linalg.cholesky(np.ones((2, 2), np.float32), floor_pivots=True)[1, 1] > 0


def test_tensors_stay_on_their_device_and_have_numpys_bits(torch, device):
    a = matrices(5, n=48)
    tensor = torch.from_numpy(a).to(device).mT
    x, factor = linalg.solve(tensor, tensor[:, 0], return_factor=True)
    assert x.device == factor.device == tensor.device
    assert np.array_equal(factor.cpu(), linalg.cholesky(a))
    assert np.array_equal(x.cpu(), linalg.solve(a, a[:, 0]))


def test_jax_arrays_come_back_as_jax_arrays():
    jax = pytest.importorskip("jax")
    a = matrices(2, n=9)
    factor = linalg.cholesky(jax.numpy.asarray(a))
    assert isinstance(factor, jax.Array)
    assert np.array_equal(factor, linalg.cholesky(a))


A = matrices(2, n=3)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: linalg.cholesky(np.float64(A)), TypeError, "float32, not float64"),
        (lambda: linalg.cholesky([[1.0]]), TypeError, "__dlpack__"),
        (lambda: linalg.cholesky(A[0, 0]), ValueError, r"\[..., n, n\]"),
        (lambda: linalg.cholesky(A[:, :2]), ValueError, r"\[..., n, n\]"),
        (lambda: linalg.solve(A, A[0, 0]), ValueError, r"shape \(2, 3\)"),
        (lambda: linalg.cholesky_update(A, A), ValueError, r"shape \(2, 3\)"),
        (lambda: linalg.cholesky(A, status=np.zeros(3, np.int32)), ValueError, r"shape \(2,\)"),
        (lambda: linalg.cholesky(A, status=np.zeros(2)), TypeError, "int32"),
    ],
)
def test_misuse_is_refused_by_name(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
