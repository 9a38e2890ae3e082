from examples import neural_network


def test_it_prunes_and_still_learns_the_digits(capsys):
    study = neural_network.main(["--quick"])
    trained = sum(len(trial.reports) for trial in study.trials)
    assert trained < 160
    assert f"Trained {trained} epochs of 160." in capsys.readouterr().out
    assert study.best_value < 0.3
