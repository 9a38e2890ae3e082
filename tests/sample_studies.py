"""Studies with something to see."""

import math

import dialin
from dialin import Float, When

SPACE = {
    "rate": Float(1e-4, 1, log=True),
    "depth": range(1, 10),
    "booster": ["tree", "dart"],
    "drop": When({"booster": ["dart"]}, Float(0, 1)),
}
MARKUP = [
    "<script>alert(1)</script>",
    "</script><!--",
    "<img src=x onerror=alert(2)>",
    "<a href='x'>y</a>",
    "<b>&lt;</b>",
    "{{ 7 * 7 }} %{x}",
    "$x^2$ =1+1",
]


def loss(params):
    bowl = (math.log10(params["rate"]) + 2) ** 2 + (params["depth"] - 4) ** 2 / 10
    return bowl + params.get("drop", 0) + 1


def run(objective=loss, space=SPACE, n_trials=40, **options):
    study = dialin.Study(space, **{"sampler": "random", "seed": 0} | options)
    return study.optimize(objective, n_trials, progress=False)


def told(results, space=SPACE, **options):
    """An exception among the results fails its trial."""
    study = dialin.Study(space, **{"sampler": "random", "seed": 0} | options)
    for result in results:
        (study.fail if isinstance(result, Exception) else study.tell)(study.ask(), result)
    return study


def tempting():
    """Trial 1 is pruned and trial 2 breaks a limit, each with a lower loss than the true best."""

    def objective(params):
        number = dialin.current_trial().number
        for step in range(3):
            dialin.report(-100 if number == 1 else 9 - step, step)
        if number == 1:
            raise dialin.Pruned
        return {"loss": -50 if number == 2 else loss(params), "memory": 1 + 9 * (number == 2)}

    study = dialin.Study(
        SPACE, {"loss": "minimize"}, sampler="random", seed=0, limits={"memory": (None, 5)}
    )
    return study.optimize(objective, 12, pruner=None, progress=False)


def two_goals():
    return run(
        lambda params: {"loss": loss(params), "speed": 10 / params["depth"]},
        direction={"loss": "minimize", "speed": "maximize"},
    )


def marked_up(**options):
    """Markup as the names of a goal and of parameters, as choices, and in errors."""
    space = {MARKUP[3]: MARKUP, MARKUP[4]: Float(0, 1)}
    study = dialin.Study(space, {MARKUP[0]: "minimize"}, sampler="random", seed=0, **options)
    for number, text in enumerate(MARKUP):
        study.add({MARKUP[3]: text, MARKUP[4]: number / 7}, {MARKUP[0]: number, MARKUP[2]: 1})
        study.fail(study.ask(), f"{text}\n{text}")
    return study
