from sklearn.utils.estimator_checks import check_estimator


def check_conventions(estimator, weights_differ="", **excused):
    """Run scikit-learn's checks. `weights_differ` excuses weights from equalling repeats.

    That check also shuffles the rows. tests/survey/test_weights.py repeats them in place.
    """
    if weights_differ:
        excused["check_sample_weight_equivalence_on_dense_data"] = weights_differ
    check_estimator(estimator, expected_failed_checks=excused, on_skip=None)
