"""The one entry point: `python -m benchmarks NAME`. Each takes `--help`."""

from argparse import REMAINDER, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module

# By name: the module, and what it does. They load on demand, as each needs other packages.
COMMANDS = {
    "tables": ("tables", "write the real tables that `trials` and `contest` use"),
    "trials": ("trials.run", "record optimisers on a suite of tasks"),
    "score": ("trials.score", "compare the recorded runs by regret and CPU"),
    "plot": ("trials.plot", "draw their regret against trials"),
    "contest": ("search_cv.contest", "test loss at equal CPU time, against FLAML and Optuna"),
    "search-cv": ("search_cv.drop_in", "SearchCV in place of other scikit-learn searches"),
    "overhead": ("overhead.run", "the cost of storage, workers, commands and reports"),
    "pruning": ("features.pruning", "regret against epochs trained"),
    "pruning-live": ("features.pruning_live", "whether pruning harms real models"),
    "goals": ("features.goals", "hypervolume with two objectives"),
    "warm-start": ("features.warm_start", "regret after related and unrelated studies"),
    "prior-knowledge": ("features.prior_knowledge", "regret after good and bad defaults"),
    "noise": ("features.noise", "the true regret of recommend()"),
    "gradient": ("features.gradient", "the gradient sampler on 50 penalties"),
    "importance": ("features.importance", "importance against known answers"),
    "false-alarms": ("features.false_alarms", "how often compare tells equal methods apart"),
    "calibrate": ("suites.calibrate", "measure the scales of the suites that store them"),
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(
        prog="python -m benchmarks",
        description="\n".join(f"{name:17}{job}" for name, (_, job) in COMMANDS.items()),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", choices=COMMANDS, metavar="NAME")
    parser.add_argument("options", nargs=REMAINDER, default=[], help="see NAME --help")
    chosen = parser.parse_args(argv)

    module = import_module(f"benchmarks.{COMMANDS[chosen.name][0]}")
    parser = ArgumentParser(
        prog=f"python -m benchmarks {chosen.name}",
        description=module.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    module.add_options(parser)
    module.main(parser.parse_args(chosen.options))


if __name__ == "__main__":
    main()
