import moocore
import numpy as np
import pytest

from dialin.acquisition import hypervolume


@pytest.mark.parametrize("n_goals", [2, 3, 4])
def test_the_expected_gain_is_proportional_to_that_of_sampled_exact_hypervolumes(n_goals):
    rng = np.random.default_rng(n_goals)
    front = np.abs(rng.normal(size=(12, n_goals)))
    front /= np.linalg.norm(front, axis=1, keepdims=True)
    reference, deviation = np.full(n_goals, 1.2), 0.08
    means = front[:8] * np.linspace(0.75, 1, 8)[:, None]
    before = moocore.hypervolume(front, ref=reference)

    def sampled_gain(mean):
        draws = rng.normal(mean, deviation, (400, n_goals))
        after = [moocore.hypervolume(np.vstack([front, draw]), ref=reference) for draw in draws]
        return np.mean(after) - before

    def estimate():
        samples, volumes = hypervolume.undominated_samples(front, reference, rng)
        predictions = [(mean, np.full(len(mean), deviation)) for mean in means.T]
        return np.exp(hypervolume.log_expected_volume(predictions, list(samples.T), volumes))

    ratios = np.mean([estimate() for _ in range(50)], axis=0) / list(map(sampled_gain, means))
    assert ratios.max() < 1.6 * ratios.min()
