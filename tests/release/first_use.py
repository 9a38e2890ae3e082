"""What a new user does first. Run it in an empty folder, with Dialin installed from a package."""

import json
import subprocess
import sys
from pathlib import Path

from sklearn.datasets import load_iris
from sklearn.svm import SVC

import dialin

CHECKOUT = Path(__file__).resolve().parents[2]
TRAIN = "import sys; print('loss:', abs(int(sys.argv[1]) - 3))"


def command(*words):
    return subprocess.check_output([sys.executable, "-m", "dialin", *words], text=True)


def tune_a_model():
    space = {"C": dialin.Float(1e-3, 100, log=True), "kernel": ["rbf", "linear"]}
    search = dialin.SearchCV(SVC(), space, n_iter=12, cv=3, random_state=0)
    assert search.fit(*load_iris(return_X_y=True)).best_score_ > 0.9
    search.study_.write_report("model.html")


def tune_a_script():
    Path("train.py").write_text(TRAIN)
    program = [sys.executable, "train.py", "{depth:1..5}"]
    command("run", "job.db", "--minimize", "loss", "--trials", "5", "--", *program)
    assert json.loads(command("best", "job.db", "--json"))["params"] == {"depth": 3}
    command("report", "job.db", "-o", "script.html")


if __name__ == "__main__":
    assert not Path(dialin.__file__).resolve().is_relative_to(CHECKOUT / "src")
    tune_a_model()
    tune_a_script()
    for page, name in [("model.html", "kernel"), ("script.html", "depth")]:
        assert f">{name}<" in Path(page).read_text(encoding="utf-8")
