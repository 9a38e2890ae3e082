import pandas as pd

from dialin import Float, Study, When


def test_there_is_a_row_for_each_trial_and_a_column_for_each_parameter_and_metric():
    space = {"kind": ["a", "b"], "size": When({"kind": ["b"]}, range(5))}
    study = Study(space, {"loss": "minimize"})
    study.add({"kind": "a"}, {"loss": 0.5, "accuracy": 0.9})
    study.enqueue({"kind": "b", "size": 3})
    study.fail(study.ask(), "spoiled\nin detail")
    frame = study.to_frame()
    assert " ".join(frame) == "number state value kind size loss accuracy duration error"
    assert frame["state"].tolist() == ["complete", "failed"]
    assert frame["value"].isna().tolist() == [False, True]
    assert frame["size"].tolist() == [pd.NA, 3]
    assert frame["error"][1] == "spoiled"


def test_mixed_choices_keep_their_types():
    choices = [True, 1, 1.0, None, (1, 2), [1, 2]]
    study = Study({"x": choices})
    for choice in choices:
        study.add({"x": choice}, 0)
    assert repr(study.to_frame()["x"].tolist()) == repr(choices)


def test_a_name_that_is_taken_gets_a_prefix():
    study = Study({"value": [1], "x": [2]}, {"x": "minimize"})
    study.add({}, {"x": 3})
    row = study.to_frame().iloc[0]
    assert row[["value", "param_value", "x", "metric_x"]].tolist() == [3, 1, 2, 3]


def test_an_empty_study_has_its_columns():
    frame = Study({"x": Float(0, 1)}).to_frame()
    assert frame.empty
    assert "x" in frame
