"""Find a good wine in few batches: a season at the command line, then three searches compared.

The tasting is simulated. With a real cellar, each `dialin tell` comes months after its `ask`.
"""

import argparse
import contextlib
import math
import random
import shlex
import shutil
import statistics
import tempfile
from pathlib import Path

import dialin
from dialin.cli import main as command_line
from dialin.cli.space_file import read_space

SPACE_FILE = Path(__file__).with_name("wine.toml")
BATCHES_A_SEASON = 3
SEARCHES = {"grid": "grid", "random": "random", "Bayesian": "auto"}


def quality(fermentation_days, maturation_months, temperature):
    """What the wine deserves, up to 95. A warm must ferments sooner, and tannin needs ageing."""
    ideal_days = 16 * 2 ** ((20 - temperature) / 10)
    ideal_months = 6 + 0.9 * fermentation_days
    faults = (
        (math.log(fermentation_days / ideal_days) / 0.6) ** 2
        + ((maturation_months - ideal_months) / 12) ** 2
        + ((temperature - 24.5) / 7) ** 2
    )
    return 55 + 40 * math.exp(-faults)


def tasting(params, rng):
    """A panel's score, which is off by about a point, or None if the batch has spoiled."""
    if params["temperature"] > 29 and params["fermentation_days"] > 18:
        return None
    return round(quality(**params) + rng.gauss(0, 1), 1)


def type_in(line):
    print(f"\n$ dialin {line}")
    if code := command_line(shlex.split(line)):
        raise SystemExit(code)


def walk_through():
    shutil.copy(SPACE_FILE, "wine.toml")
    type_in("new wine.db --space wine.toml --maximize score --seed 0")
    Path("past.csv").write_text(
        "Cellar book\n\n"
        "Fermentation days;Maturation months;Temperature;Score\n"
        "10;12;18,5;63,5\n"
        "21;24;20;80\n"
    )
    type_in("import wine.db past.csv")
    type_in(f"ask wine.db -n {BATCHES_A_SEASON}")
    rng = random.Random(0)
    first, second, third = dialin.load("wine.db").trials[-BATCHES_A_SEASON:]
    type_in(f"tell wine.db {first.number} --failed 'the airlock dried out'")
    cooler = second.params | {"temperature": round(second.params["temperature"] * 0.9 + 1.5, 1)}
    for trial, params in ((second, cooler), (third, third.params)):
        score = tasting(params, rng)
        result = "--failed vinegar" if score is None else score
        really = f" --set temperature={params['temperature']}" * (params != trial.params)
        type_in(f"tell wine.db {trial.number} {result}{really}")
    type_in("tell wine.db 0 65.3 --amend")
    type_in("show wine.db")


def search(sampler, seasons, seed):
    """The true quality of the batch that tasted best."""
    study = dialin.Study(read_space(SPACE_FILE), "maximize", sampler=sampler, seed=seed)
    rng = random.Random(seed)
    for _ in range(seasons):
        for trial in study.ask_batch(BATCHES_A_SEASON):
            if (score := tasting(trial.params, rng)) is None:
                study.fail(trial, "vinegar")
            else:
                study.tell(trial, score)
    return quality(**study.best_params)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seasons", type=int, default=9)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args(argv)

    with tempfile.TemporaryDirectory() as cellar, contextlib.chdir(cellar):
        walk_through()
    batches = args.seasons * BATCHES_A_SEASON
    print(f"\nTrue quality of the best of {batches} batches (95 at most), {args.seeds} seeds:")
    for title, sampler in SEARCHES.items():
        found = [search(sampler, args.seasons, seed) for seed in range(args.seeds)]
        print(f"  {title:<9} mean {statistics.mean(found):.1f}, worst {min(found):.1f}")


if __name__ == "__main__":
    main()
