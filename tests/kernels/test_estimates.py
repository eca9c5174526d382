import numpy as np
import pennylane as qml
import pytest
from scipy import stats

from shofar import FidelityKernel
from shofar.kernels.bias import check_bias
from shofar.kernels.noise import NoiseModel
from shofar.kernels.probes import OverlapProbe
from shofar.kernels.repair import clip_spectrum, mitigate, shift_spectrum, signal_share

X = np.random.default_rng(0).normal(size=(40, 2))
both_circuits = pytest.mark.parametrize("circuit", ["gates", "swap"])


@both_circuits
@pytest.mark.parametrize("embedding", ["angle", "iqp", "iqp+angle", "angle+iqp"])
@pytest.mark.parametrize("depolarizing", [0, 0.2])
def test_circuits_succeed_with_the_models_probability(circuit, embedding, depolarizing):
    kernel = FidelityKernel(embedding, circuit=circuit, depolarizing=depolarizing)
    noise = kernel.noise(2)
    tapes = [kernel.tape(X[0], OverlapProbe(y)) for y in X[:3]]
    all_zeros = [chances[0] for chances in qml.execute(tapes, qml.device("default.mixed"))]
    np.testing.assert_allclose(all_zeros, noise.probability(kernel(X[:1], X[:3])[0]), atol=1e-10)


def test_depolarizing_acts_on_both_density_matrices():
    def noisy(x):
        state = qml.matrix(qml.IQPEmbedding(x, [0, 1]))[:, 0]
        return 0.95 * np.outer(state, state.conj()) + 0.05 * np.eye(4) / 4

    matrix = FidelityKernel(depolarizing=0.05)(X[:2])
    assert matrix[0, 1] == pytest.approx(np.trace(noisy(X[0]) @ noisy(X[1])).real)
    assert signal_share(matrix, 2) == pytest.approx(0.9025)


@both_circuits
def test_real_circuits_and_binomial_draws_agree_in_distribution(circuit):
    copies, other = np.repeat(X[:1], 300, axis=0), [[0.9, -0.8]]
    device = qml.device("default.qubit", seed=1)
    real = FidelityKernel(circuit=circuit, device=device)(copies, other, shots=12).ravel()
    drawn = FidelityKernel(circuit=circuit)(np.tile(copies, (20, 1)), other, 12, 0).ravel()
    assert set(real) <= set(drawn)
    edges = np.unique([-2, *np.quantile(drawn, [0.1, 0.3, 0.5, 0.7, 0.9]) - 1e-9, 2])
    table = [np.histogram(sample, edges)[0] for sample in (real, drawn)]
    assert len(edges) > 4
    assert stats.chi2_contingency(table).pvalue > 0.001


@both_circuits
@pytest.mark.parametrize("repair", [shift_spectrum, clip_spectrum])
def test_training_matrix_is_symmetric_and_repairable(circuit, repair):
    matrix = FidelityKernel(circuit=circuit)(X, shots=100, random_state=0)
    assert matrix.dtype == float
    assert np.linalg.eigvalsh(matrix)[0] < -0.1
    for candidate in (matrix, repair(matrix)):
        np.testing.assert_array_equal(candidate, candidate.T)
    assert np.linalg.eigvalsh(repair(matrix))[0] > -1e-12


def test_each_pair_is_drawn_once_not_averaged():
    exact, upper = FidelityKernel()(X), np.triu_indices(40, 1)
    errors = FidelityKernel()(X, shots=100, random_state=0) - exact
    variance = exact * (1 - exact) / 100
    assert (errors[upper] ** 2).sum() / variance[upper].sum() == pytest.approx(1, abs=0.15)


def test_spectral_repairs_match_pennylane():
    matrix = FidelityKernel()(X, shots=100, random_state=0)
    np.testing.assert_allclose(shift_spectrum(matrix), qml.kernels.displace_matrix(matrix))
    np.testing.assert_allclose(
        clip_spectrum(matrix), qml.kernels.threshold_matrix(matrix), 0, 1e-12
    )
    np.testing.assert_array_equal(shift_spectrum(np.eye(3)), np.eye(3))


@pytest.mark.parametrize(
    ("ours", "theirs"), [("single", "single"), ("mean", "average"), ("split", "split_channel")]
)
def test_mitigation_matches_pennylane_and_corrects_test_rows(ours, theirs):
    noisy = FidelityKernel(depolarizing=0.1)
    matrix = noisy(X, shots=400, random_state=0)
    expected = qml.kernels.mitigate_depolarizing_noise(matrix, 2, theirs)
    np.testing.assert_allclose(
        mitigate(matrix, 2, signal_share(matrix, 2, ours)), expected, 0, 1e-12
    )
    shares = signal_share(noisy(X[:5]), 2, ours), signal_share(noisy(X), 2, ours)
    np.testing.assert_allclose(mitigate(noisy(X[:5], X), 2, *shares), FidelityKernel()(X[:5], X))


def test_mitigation_refuses_a_diagonal_of_pure_noise():
    with pytest.raises(ValueError, match="no signal"):
        signal_share(np.full((3, 3), 0.25), 2)


@pytest.mark.parametrize(("circuit", "factor"), [("gates", 1), ("swap", 2)])
def test_a_correction_of_slope_q_amplifies_noise_to_c_over_q(circuit, factor):
    noise = NoiseModel(circuit, slope=0.5, offset=0.25 if circuit == "gates" else -0.25)
    estimates = noise.sample(np.full(50_000, 0.5), 100, np.random.default_rng(0))
    assert estimates.mean() == pytest.approx(0.5, abs=0.003)
    assert noise.sigma(100) == pytest.approx(factor / 0.5 / 20)
    assert estimates.std() == pytest.approx(noise.sigma(100), rel=0.02)
    beta, overlaps = np.array([2.0, -3.5]), np.array([0.7, 0.9])
    weights, offset = noise.outcome_weights(beta, 0.4)
    assert weights @ noise.probability(overlaps) + offset == pytest.approx(beta @ overlaps + 0.4)


def test_random_state_repeats_and_leaves_numpys_global_state_alone():
    before = np.random.get_state()[1:3]  # noqa: NPY002
    kernel = FidelityKernel()
    first, again, other = (kernel(X, X, shots=50, random_state=seed) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()
    kernel(X, shots=50)
    FidelityKernel(device="default.qubit")(X[:2], shots=5)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@pytest.mark.parametrize("shots", [0, -1, 2.5, np.nan, np.inf, True, "100"])
def test_bad_shots(shots):
    with pytest.raises(ValueError, match="shots must be a whole number"):
        FidelityKernel()(X, shots=shots)


def trapped_ion(exact, shots, rng):
    mean = 0.555 * exact + 0.051
    np.fill_diagonal(mean, 0.997)
    return NoiseModel().sample_symmetric(mean, shots, rng)


def test_bias_that_the_diagonal_hides_is_found_and_calibrated():
    exact, upper = FidelityKernel()(X), np.triu_indices(40, 1)
    measured = trapped_ion(exact, 1000, np.random.default_rng(0))
    report = check_bias(measured, exact, 1000, "gates")
    assert report.biased
    assert report.calibration == pytest.approx((0.555, 0.051), abs=0.006)
    assert report.diagonal == pytest.approx(0.997, abs=0.002)
    assert report.residual < report.shot_noise / 3

    def error(matrix):
        return np.sqrt(np.mean((matrix - exact)[upper] ** 2))

    assert error(mitigate(measured, 2, signal_share(measured, 2))) > 0.98 * error(measured) > 0.15
    noise = FidelityKernel(calibration=report.calibration).noise(2)
    assert error(noise.estimate(measured)) < noise.sigma(1000)
    assert noise.factor == pytest.approx(1 / 0.555, rel=0.02)


@both_circuits
@pytest.mark.parametrize("shots", [5, 10_000])
def test_shot_noise_alone_is_rarely_called_bias(circuit, shots):
    kernel = FidelityKernel(circuit=circuit)
    assert sum(kernel.check_bias(X[:6], shots, seed).biased for seed in range(1, 16)) <= 1


def test_scatter_that_no_line_explains_is_bias_too():
    rng = np.random.default_rng(1)
    exact = rng.uniform(0.2, 0.8, 500)
    measured = NoiseModel().sample(exact + rng.normal(0, 0.03, 500), 1000, rng)
    report = check_bias(measured, exact, 1000, "gates")
    assert report.biased
    assert report.residual == pytest.approx(0.03, rel=0.15)


def test_a_device_with_no_signal_cannot_be_calibrated():
    rng = np.random.default_rng(0)
    report = check_bias(rng.binomial(100, 0.25, 200) / 100, rng.random(200), 100, "gates")
    with pytest.raises(ValueError, match="cannot calibrate"):
        _ = report.calibration
