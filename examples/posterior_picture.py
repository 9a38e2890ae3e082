"""Draw what the GP sampler believes after a few trials, and why it picks the next one.

It needs: pip install ".[examples]"
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import dialin
from dialin.acquisition.functions import log_expected_improvement
from dialin.acquisition.location_prior import log_location_prior
from dialin.surrogates.warp import Warp

FIRST_POINTS = (0.04, 0.19, 0.35, 0.48, 0.99)
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"


def loss(x):
    return 0.5 * np.sin(13 * x + 1.3) + 1.2 * (x - 0.6) ** 2 - 0.3 * x + 1


class WatchedGP(dialin.samplers.GP):
    """Keeps the model behind its latest proposal."""

    def surrogate(self, request, training, is_optimistic):
        self.model = super().surrogate(request, training, is_optimistic)
        return self.model


def draw_step(above, below, model, space, tried, chosen):
    x = np.linspace(0, 1, 500)
    mean, deviation = model.predict(x[:, None])
    # The model sees warped losses, so its band is lopsided on the loss's own scale.
    low, middle, high = (
        Warp.fit(loss(tried)).undo(mean + z * deviation) for z in (-1.645, 0, 1.645)
    )
    above.plot(x, loss(x), "--", color=GREY, linewidth=1, label="true loss (unknown)")
    above.plot(tried, loss(tried), "o", color="black", markersize=5, zorder=3, label="trials")
    above.plot(x, middle, color=BLUE, label="posterior median")
    above.fill_between(x, low, high, color=BLUE, alpha=0.15, linewidth=0, label="90% interval")
    above.set(title=f"After {len(tried)} trials", xlim=(0, 1), ylim=(0, 2.4), yticks=[0, 1, 2])

    best = model.predict(tried[:, None])[0].min()
    log_prior = log_location_prior(space, tried[:, None], loss(tried), np.arange(len(tried)))
    improvement = np.exp(log_expected_improvement(mean, deviation, best) + log_prior(x[:, None]))
    below.fill_between(x, improvement / improvement.max(), color=ORANGE, alpha=0.3, linewidth=0)
    below.set(xlabel="parameter", ylim=(0, 1.15), yticks=[], xticks=[0, 0.5, 1])
    for axis in (above, below):
        axis.axvline(chosen, color=ORANGE, linewidth=1.2, label="next trial")
        axis.spines[["top", "right"]].set_visible(False)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("posterior.png"))
    parser.add_argument("--quick", action="store_true", help="one step instead of three")
    args = parser.parse_args(argv)
    shown = (5,) if args.quick else (5, 7, 9)

    sampler = WatchedGP(acquisition="ei")
    study = dialin.Study({"x": dialin.Float(0, 1)}, sampler=sampler, seed=0)
    for x in FIRST_POINTS:
        study.add({"x": x}, loss(x))
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    axes = figure.subplots(2, len(shown), sharex=True, squeeze=False, height_ratios=(3, 1))
    while len(study.trials) <= shown[-1]:
        tried = np.array([trial.params["x"] for trial in study.trials])
        trial = study.ask()
        if len(tried) in shown:
            panels = axes[:, shown.index(len(tried))]
            draw_step(*panels, sampler.model, study.history.space, tried, trial.params["x"])
        study.tell(trial, loss(trial.params["x"]))
    axes[0, 0].set_ylabel("loss")
    axes[1, 0].set_ylabel("acquisition")
    figure.align_ylabels()
    entries = axes[0, 0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(args.out, dpi=100)
    print(f"Wrote {args.out}")
    return figure


if __name__ == "__main__":
    main()
