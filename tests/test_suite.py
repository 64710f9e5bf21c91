"""The suite itself is fit to be run by a user."""

import warnings

import numpy as np
import pytest


@pytest.mark.parametrize(
    "kind",
    [
        DeprecationWarning,
        PendingDeprecationWarning,
        FutureWarning,
        np.exceptions.VisibleDeprecationWarning,
    ],
)
def test_a_deprecation_is_listed_and_fails_nothing(kind):
    with warnings.catch_warnings(record=True) as listed:
        warnings.warn("This will change.", kind, stacklevel=1)
    assert [warning.category for warning in listed] == [kind]


def test_a_warning_of_our_own_making_fails():
    with pytest.raises(RuntimeWarning, match="overflow"):
        np.exp(np.array([1000.0]))
