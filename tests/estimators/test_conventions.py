import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from shofar import FidelityKernel, NominalSVC, RobustSVC

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@parametrize_with_checks(
    [NominalSVC(), RobustSVC(FidelityKernel("angle")), NominalSVC("precomputed")]
)
def test_scikit_learn_conventions_hold_with_no_waiver(estimator, check):
    check(estimator)
