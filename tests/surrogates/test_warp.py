import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialin.arrays import on_scale
from dialin.surrogates.warp import Warp

any_losses = st.lists(st.floats(allow_nan=False), min_size=3, max_size=30).map(np.array)


@settings(derandomize=True, deadline=None)
@given(any_losses)
def test_any_losses_become_finite_and_keep_their_order(losses):
    usable = np.sort(losses[on_scale(losses)])
    if len(set(usable)) > 1:
        warped = Warp.fit(usable)(usable)
        assert np.isfinite(warped).all()
        assert (np.diff(warped) >= 0).all()
        assert warped.std() == pytest.approx(1)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6), (3, -50)])
def test_scale_and_shift_make_no_difference(scale, shift):
    losses = np.random.default_rng(0).lognormal(size=20)
    moved = losses * scale + shift
    np.testing.assert_allclose(Warp.fit(moved)(moved), Warp.fit(losses)(losses), atol=1e-6)
    np.testing.assert_allclose(Warp.fit(moved).undo(Warp.fit(moved)(moved)), moved)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([0.1, 0.5, 0.3, 1e30], 0.5),
        ([0.1, 0.5, 1e30, 1e30, 1e30, 1e30, np.inf], 0.5),
        ([-3, -2, 0, 1e10], 0),
        ([1e-9, 2e-9, 1, 2, 3, 4], 4),
        ([0, 0, 0, 1], 1),
        ([1, 10, 1e3, 1e6, 1e9], 1e9),
    ],
)
def test_only_stand_ins_for_failure_are_off_the_scale(losses, expected):
    losses = np.array(losses, dtype=float)
    assert losses[on_scale(losses)].max() == expected
