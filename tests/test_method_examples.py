"""The examples that explain search methods, each in its quick mode."""

import numpy as np
import pytest
from matplotlib.image import imread

from examples import grid_versus_random, per_feature_penalties, posterior_picture


def figures(text, label):
    lines = [line for line in text.splitlines() if label in line]
    return [[float(word) for word in line.split(label)[1].split()] for line in lines]


@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_a_penalty_for_each_feature_wins_on_unseen_data_too(model, capsys):
    per_feature_penalties.main(["--quick", "--model", model])
    text = capsys.readouterr().out
    ((_, *ours),) = figures(text, "per feature, gradient")
    for rival in ("per feature, default", "one penalty, gradient"):
        ((_, *theirs),) = figures(text, rival)
        assert np.less(ours, theirs).all()


def test_grid_versus_random_compares_both_sizes(tmp_path, capsys):
    grid_versus_random.main(["--quick", "--out", str(tmp_path / "grid.png")])
    text = capsys.readouterr().out
    default, grid = (np.array(figures(text, label)) for label in ("default", "grid, 3 values"))
    assert len(default) == len(grid) == 2
    assert default[:, 0].mean() < grid[:, 0].mean()
    assert imread(tmp_path / "grid.png").std() > 0


def test_the_posterior_picture_passes_through_its_trials(tmp_path):
    figure = posterior_picture.main(["--quick", "--out", str(tmp_path / "posterior.png")])
    lines = {line.get_label(): line.get_data() for line in figure.axes[0].lines}
    x, y = lines["trials"]
    assert np.interp(x, *lines["posterior median"]) == pytest.approx(y, abs=0.1)
    assert imread(tmp_path / "posterior.png").std() > 0
