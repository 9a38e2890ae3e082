"""Output in the formats of real tools, and what is read from it."""

import json
import math
import pprint
import random
import re
import time
import tracemalloc

import pytest

from dialin.cli.programs import lines
from dialin.cli.programs.metrics import Ambiguity, Scanner
from dialin.cli.programs.values import Quantity

DOUBT = "doubt"
BACK = "\b" * 40

KERAS_2 = (
    "Epoch 2/2\n"
    f" 1/63 [..............................] - ETA: 0s - loss: 0.7012 - accuracy: 0.5000{BACK}\r"
    "63/63 [==============================] - 1s 9ms/step - loss: 0.4120 - accuracy: 0.8125"
    " - val_loss: 0.4433 - val_accuracy: 0.7900 - lr: 1.0000e-03\n"
    "Epoch 2: val_loss improved from 0.51000 to 0.44330, saving model to w-val_loss=0.44.h5\n"
)
KERAS_3 = (
    "\x1b[1m63/63\x1b[0m \x1b[32m━━━━━━━━━━\x1b[0m\x1b[37m\x1b[0m \x1b[1m1s\x1b[0m 9ms/step"
    " - accuracy: 0.8125 - loss: 0.4120 - val_accuracy: 0.7900 - val_loss: 0.4433\n"
)
HISTORY = {"loss": [1 / n for n in range(1, 21)], "val_loss": [2 / n for n in range(1, 21)]}
LIGHTNING = (
    "Epoch 9:  50%|█████     | 5/10 [00:00<00:00, 9.1it/s, v_num=0, val_loss=0.340]\r"
    "Epoch 9: 100%|██████████| 10/10 [00:01<00:00, 9.3it/s, v_num=0, val_loss=0.312]\n"
    "Epoch 9, global step 100: 'val_loss' reached 0.31200 (best 0.31200), saving model to"
    " 'ckpt/epoch=9-val_loss=0.31.ckpt' as top 1\n"
    "`Trainer.fit` stopped: `max_epochs=10` reached.\n"
)
BOX = """\
┏━━━━━━━━━━━━━━━━━━━━━━━━━━━┳━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃      Validate metric      ┃       DataLoader 0        ┃
┡━━━━━━━━━━━━━━━━━━━━━━━━━━━╇━━━━━━━━━━━━━━━━━━━━━━━━━━━┩
│          val_acc          │          0.9012           │
│\x1b[36m         val_loss          \x1b[0m│\x1b[35m          0.2871           \x1b[0m│
└───────────────────────────┴───────────────────────────┘
"""
RULED = """\
────────────────────────────────────────────────────
     Validate metric           DataLoader 0
────────────────────────────────────────────────────
        val_loss                  0.2871
────────────────────────────────────────────────────
"""
ASCII = "+----------+--------+\n| val_loss | 0.2871 |\n+----------+--------+\n"
TRAINER = """\
{'loss': 0.6931, 'grad_norm': 1.2, 'learning_rate': 4e-05, 'epoch': 0.5}
 50%|█████     | 5/10 [00:01<00:01,  4.2it/s]\r{'loss': 0.41, 'grad_norm': nan, 'epoch': 1.0}
{'eval_loss': 0.3456789, 'eval_accuracy': 0.88, 'eval_runtime': 1.2, 'epoch': 1.0}
TrainOutput(global_step=10, training_loss=0.55, metrics={'train_loss': 0.55, 'epoch': 1.0})
"""
TRAINER_END = """\
***** eval metrics *****
  epoch                   =        1.0
  eval_loss               =     0.3457
  eval_runtime            = 0:01:05.20
"""
XGBOOST = "[8]\ttrain-rmse:0.21\teval-rmse:0.35\n[9]\ttrain-rmse:0.2+0.01\teval-rmse:0.34+0.02\n"
LIGHTGBM = """\
[LightGBM] [Info] Start training from score 0.500000
[50]\ttraining's l2: 0.1\tvalid_1's l2: 0.25
Early stopping, best iteration is:
[40]\ttraining's l2: 0.12\tvalid_1's l2: 0.24
"""
CATBOOST = """\
99:\tlearn: 0.2100000\ttest: 0.3100000\tbest: 0.3000000 (87)\ttotal: 1m 5s\tremaining: 0us

bestTest = 0.3
bestIteration = 87
"""
FASTAI = """\
epoch     train_loss  valid_loss  accuracy  time
█\rEpoch 1/2 : |██--| 50.00% [1/2 00:01]\r0         0.812000    0.610000    0.750000  00:05
1         0.512000    0.410000    0.850000  00:05
"""
TIME = "\nreal\t1m5.250s\nuser\t0m0.900s\nsys\t0m0.100s\n"
WARNING = "train.py:9: UserWarning: Using a target size of 1\n  loss = criterion(out, y)\n"
OVERFLOW = "train.py:9: RuntimeWarning: overflow encountered in square\n"
TRACEBACK = """\
Traceback (most recent call last):
  File "train.py", line 9, in <module>
    plot(loss=1,
         title="loss: 2")
ValueError: no display
"""
EPOCHS = "epoch  loss\n1  0.9\n2  0.5\n"
FOLDS = "Fold 1 accuracy: 0.8\nFold 2 accuracy: 0.9\n"
NESTED = {"train": {"loss": 0.1}, "val": {"loss": 0.3}, "note": "}"}

CASES = [
    (KERAS_2, "loss", 0.412),
    (KERAS_2, "val_loss", 0.4433),
    (KERAS_2, "lr", 0.001),
    (KERAS_3, "val_accuracy", 0.79),
    ("{'val_loss': [0.9, 0.3]}", "val_loss", 0.3),
    ("history: {'loss': [np.float32(0.9), np.float32(0.3)]}", "loss", 0.3),
    (json.dumps(HISTORY), "val_loss", 0.1),
    (json.dumps(HISTORY, indent=2), "val_loss", 0.1),
    (pprint.pformat(HISTORY), "loss", 0.05),
    ("{'loss': [0.9, nan]}", "loss", math.nan),
    ("loss: [0.9, 0.3]", "loss", DOUBT),
    ("loss: tensor([0.9, 0.3])", "loss", DOUBT),
    ("{'score': array([0.9, 0.3])}", "score", DOUBT),
    ("{'loss': (0.9, 0.3)}", "loss", DOUBT),
    ("loss=1\n{'loss': []}", "loss", DOUBT),
    (LIGHTNING, "val_loss", 0.312),
    (LIGHTNING + BOX, "val_loss", 0.2871),
    (LIGHTNING + RULED, "val_loss", 0.2871),
    (LIGHTNING + ASCII, "val_loss", 0.2871),
    (LIGHTNING + "[{'val_loss': 0.2871}]", "val_loss", 0.2871),
    (LIGHTNING + "│ val_loss │ 0.2871 │ 0.5 │", "val_loss", DOUBT),
    (LIGHTNING + "│ val_loss │ None │", "val_loss", DOUBT),
    (LIGHTNING + "| model | val_loss |\n|---|---|\n| ours | 0.2871 |", "val_loss", DOUBT),
    (LIGHTNING + "| val_loss | acc |\n|---|---|\n| 0.2871 | 0.9 |", "val_loss", DOUBT),
    ("accuracy: 0.912\n    accuracy             0.91       100", "accuracy", 0.912),
    ("[00:01, loss=9]\r[00:02, loss=8]\r", "loss", 8),
    ("loss: 0.25: 100%|██████████| 10/10 [00:01<00:00]", "loss", 0.25),
    ("loss=0.25\nComputing loss: 100%|██████████| 10/10", "loss", 0.25),
    (TRAINER, "loss", 0.41),
    (TRAINER, "eval_loss", 0.3456789),
    (TRAINER, "train_loss", 0.55),
    (TRAINER + TRAINER_END, "eval_loss", 0.3457),
    (TRAINER_END, "eval_runtime", (65.2, "s")),
    (XGBOOST, "eval-rmse", 0.34),
    (XGBOOST, "rmse", None),
    (LIGHTGBM, "valid_1's l2", 0.24),
    (LIGHTGBM, "l2", DOUBT),
    ("[9]\tvalid_0's auc: 0.8\n[10]\tvalid_0's auc: 0.9", "auc", 0.9),
    ("[10]\tcv_agg's valid auc: 0.9 + 0.01", "auc", 0.9),
    (CATBOOST, "test", 0.31),
    (CATBOOST, "bestTest", 0.3),
    (CATBOOST, "total", (65, "s")),
    (FASTAI, "valid_loss", 0.41),
    ("2026-01-02 10:00:00,123 - train - INFO - loss: 0.5\nINFO:root:loss=0.25", "loss", 0.25),
    ("[INFO] epoch 1 loss=0.5\n12:00:01 INFO loss=0.25 lr=1e-3", "loss", 0.25),
    ("opt=adam loss=0.5\nopt=sgd loss=0.25", "loss", 0.25),
    ("loss=0.5\nTraining finished with loss: 0.25", "loss", 0.25),
    ("initial loss: 2.3\nloss: 0.5\nThe final loss: 0.25.", "loss", 0.25),
    ("Epoch [3/10], Step [100/600], Loss: 0.25", "Loss", 0.25),
    ("Test set: Average loss: 0.04, Accuracy: 9800/10000 (98%)", "Accuracy", 0.98),
    ("Test set: Average loss: 0.04, Accuracy: 9800/10000 (98%)", "loss", 0.04),
    ("loss: 0.25 (0.31) acc: 0.9", "loss", 0.25),
    ("accuracy: 0.95 (+/- 0.02)\naccuracy: 0.9 ± 0.1", "accuracy", 0.9),
    ("loss: 0.25, 120 samples/s", "loss", 0.25),
    ("loss=0.25\n" + WARNING, "loss", 0.25),
    ("loss=0.2512\nSaved a model with loss 0.25", "loss", 0.2512),
    ("loss=0.25\nSGDClassifier(loss='hinge')\n{'loss': 'log_loss'}\nloss: mse", "loss", 0.25),
    (TIME, "real", (65.25, "s")),
    ("real 1.25\nuser 0.90", "real", 1.25),
    ("\tMaximum resident set size (kbytes): 9120", "Maximum resident set size (kbytes)", 9120),
    ("latency: 350ms", "latency", (350, "ms")),
    ("latency: 1.2 seconds, p99: 3 seconds", "latency", (1.2, "seconds")),
    ("latency: 1m5s", "latency", (65, "s")),
    ("latency: 1min 5s", "latency", (65, "s")),
    ("latency=12.5µs rate=3.5 MB/s", "rate", (3.5, "MB/s")),
    ("memory: 1.5 GiB", "memory", (1.5, "GiB")),
    ("loss: 85%", "loss", (85, "%")),
    ("loss: 0.3 min: 0.2", "loss", 0.3),
    ("loss: 0.3 train/acc: 0.2", "loss", 0.3),
    ('{"step": 1, "loss": 0.5}\n{"step": 2, "loss": 0.25}', "loss", 0.25),
    ('{"loss": 3, "note": "loss=9", "best": {"loss": 1}}', "loss", 3),
    ('{"val": {"loss": 2}}', "loss", None),
    ('{"val": {"loss": 2}}', "val.loss", 2),
    ('{"p\\u00e9rdida": 2}', "pérdida", 2),
    ('INFO {"loss": "3e2"}', "loss", 300),
    ('{"latency": "350ms"}', "latency", (350, "ms")),
    (json.dumps({"metrics": {"loss": 0.3}}, indent=2), "loss", 0.3),
    (json.dumps({"loss": 0.3, "best": {"loss": 0.1}}, indent=2), "loss", 0.3),
    (json.dumps(NESTED, indent=2), "val.loss", 0.3),
    (json.dumps(NESTED, indent=2), "loss", DOUBT),
    (str(NESTED), "loss", DOUBT),
    ("Config: {\n  loss: 0.5\nloss: 0.25", "loss", 0.25),
    ("{'loss': np.float64(0.5), 'eval_loss': 7}", "loss", 0.5),
    ("{'loss': tensor(0.5, grad_fn=<Mean>), 'step': 7}", "loss", 0.5),
    ("loss: tensor(0.25, grad_fn=<Mean>)", "loss", 0.25),
    ("loss: tensor([0.25], device='cuda:0')", "loss", 0.25),
    ("loss: tensor(1.)", "loss", 1),
    ("val_loss=3\nloss: -1e-05", "loss", -1e-05),
    ("loss: 1\nval_loss=3 val/loss=3 val-loss=3 val.loss=3 loss2=3 --loss=3", "loss", 1),
    ("epoch 3/9 - loss: .25 - acc: 0.9", "loss", 0.25),
    ("\x1b[1mloss\x1b[0m = \x1b[32m4\x1b[0m\r", "loss", 4),
    ("\udcff\udcfe loss=+5.\x00", "loss", 5),
    ("loss=1,acc=2", "loss", 1),
    ("loss=0.5 0.3", "loss", 0.5),
    ("loss: 0.3 100 samples", "loss", 0.3),
    ("loss=0.2512\nwandb: Run summary:\nwandb: loss 0.25123", "loss", 0.2512),
    ("loss=0.34\nFinal loss 0.30", "loss", DOUBT),
    ("latency: 350 (ms)", "latency", (350, "ms")),
    ("latency: 350 ms: 100%|██| 9/9", "latency", (350, "ms")),
    ("loss=1 loss=2", "loss", 2),
    ("loss: 45/50", "loss", 0.9),
    ("loss=1.5D-03", "loss", 0.0015),
    ("loss=1.e-03", "loss", 0.001),
    ("loss=\u22122", "loss", -2),
    ("mAP@[.5:.95]: 0.4 mAP@5=1", "mAP@[.5:.95]", 0.4),
    ("val_loss: 0.50 | best val_loss: 0.20", "val_loss", 0.5),
    ("best val_loss: 0.20 | val_loss: 0.50", "val_loss", 0.5),
    ("val_loss: 0.50 (best: val_loss=0.20)", "val_loss", 0.5),
    ("val_loss: 0.50\nbest val_loss: 0.20", "val_loss", 0.5),
    ("val_loss: 0.50\nNew best val_loss: 0.20", "val_loss", 0.2),
    ("val_loss: 0.50\nNew best! val_loss: 0.20", "val_loss", 0.2),
    ("loss: 0.5, min loss: 0.2", "loss", 0.5),
    ("59 s loss: 0.5\n1.2 min loss: 0.3", "loss", DOUBT),
    ("Best val_loss: 0.20", "val_loss", 0.2),
    ("loss: 0.50 val loss: 0.7", "loss", 0.5),
    ("val loss: 0.50 best val loss: 0.2", "loss", 0.5),
    ("val loss: 0.50 train loss: 0.01", "loss", DOUBT),
    ("val loss: 0.50 train loss: 0.01", "val loss", 0.5),
    ("val loss: 0.50\ntrain loss: 0.01", "loss", DOUBT),
    ("[val] loss: 0.50\n[train] loss: 0.01", "loss", DOUBT),
    ("generator loss: 0.50\ndiscriminator loss: 0.01", "loss", DOUBT),
    ("source: loss=0.5 | target: loss=0.1", "loss", DOUBT),
    ("loss: 0.50\nval loss: 0.7", "loss", DOUBT),
    ("loss: 0.50\ntest loss: 0.7\n" * 2, "loss", DOUBT),
    ("val loss: 0.50\ntrain loss: 0.01\n" * 2, "loss", DOUBT),
    ("train loss: 0.50\ntest loss: 0.7", "loss", DOUBT),
    (KERAS_2 + "Test accuracy: 0.85", "accuracy", 0.85),
    ("loss: 0.5\nbest loss: 0.4\nTest set loss: 0.7", "loss", 0.7),
    (FOLDS + "Mean accuracy: 0.85", "accuracy", 0.85),
    (FOLDS + "Mean accuracy: 0.85\nStd accuracy: 0.05", "accuracy", DOUBT),
    ("val loss: 0.5, mean val loss: 0.7", "loss", DOUBT),
    ("accuracy: 85.33%\n    accuracy             0.85       100", "accuracy", (85.33, "%")),
    ("accuracy: 85.5%\n    accuracy             0.86       200", "accuracy", (85.5, "%")),
    ("accuracy: 85.33%\n    accuracy             0.79       100", "accuracy", DOUBT),
    ("using loss: focal\nval loss: 0.4", "loss", 0.4),
    ("loss: 0.3\nconfig: {'loss': 'focal'}", "loss", 0.3),
    ("loss: 0.3\n{'loss': 'N/A'}", "loss", DOUBT),
    (EPOCHS + "loss: 0.4\n3  files saved", "loss", 0.4),
    (EPOCHS + "loss: 0.4\n1  12.5", "loss", 0.4),
    (EPOCHS + "loss: 0.4\n3  12.5", "loss", DOUBT),
    (EPOCHS + "Saved a checkpoint\n3  0.4", "loss", 0.4),
    (EPOCHS + "3  None", "loss", DOUBT),
    (EPOCHS + "fold  acc\n1  0.7\n2  0.8\n3  0.9", "loss", DOUBT),
    ("loss: 0.49\n" + OVERFLOW + "  loss = 0.5 * np.mean(e**2)", "loss", 0.49),
    ("loss: 0.49\n" + OVERFLOW + "  fit(x, loss=0.5)", "loss", 0.49),
    ("loss: 0.49\n" + OVERFLOW + "  loss = 0.3", "loss", 0.3),
    ("loss: 0.49\n" + TRACEBACK, "loss", 0.49),
    (TRACEBACK + "    loss: 0.3", "loss", 0.3),
    ("loss = 0.3 - acc = 0.9", "loss", 0.3),
    ("loss=0.3 - saved", "loss", 0.3),
    ("loss = 0.3 * new best", "loss", 0.3),
    ("loss=1\nloss=0.5*error", "loss", DOUBT),
    ("loss=0.3 +/- 0.1", "loss", 0.3),
    ("loss=1\nloss=-Infinity", "loss", -math.inf),
    ("loss=1\nloss=nan", "loss", math.nan),
    ('loss=1\n{"loss": null}', "loss", math.nan),
    ("loss=1\n{'loss': None}", "loss", DOUBT),
    ('loss=1\n{"loss": true}', "loss", DOUBT),
    ("loss=1\nFinal loss 0.25", "loss", DOUBT),
    ("loss=1\nThe loss is 0.25", "loss", DOUBT),
]
UNREADABLE = [
    *("None", "N/A", "", "--", "diverged", "failed", "<tf.Tensor: numpy=0.3>", "<0.001"),
    *("0,5", "1.234,5", "1,234", "1 234", "1_000", "1:30", "1.2.3", "0.3.ckpt", "0x1F", "1.#INF"),
    *("0.5 -> 0.3", "0.5/0.3", "0.5, 0.3", "0.5 0.3", "0.3-0.5", "1.2 x 10^-3", "2^-3", "1/0"),
    *("1k5", "5s 1m", "infs", "mean 0.3", "train=0.3", "fell to 0.3", "0.5 * np.mean(e)"),
]
ARITHMETIC = ["0.5 * error", "1 - accuracy", "1 / (1 + x)", "0.3 + 0.1 = 0.4", "2**n"]
SETTINGS = ["focal", "done", "information", "out/loss.png", "./1.png", r"C:\a.png", "L1Loss()"]
CASES += [(f"loss=1\nloss = {text}", "loss", DOUBT) for text in ARITHMETIC]
CASES += [(f"loss=1\nSaved loss: {text}", "loss", 1) for text in SETTINGS]
CASES += [(f"loss=1\nloss: {text}", "loss", DOUBT) for text in UNREADABLE]


def read(output, name="loss", pattern=None, size=1 << 16):
    scanner = Scanner([name], pattern and {name: re.compile(pattern)})
    data = output.encode(errors="surrogateescape")
    for start in range(0, len(data), size):
        scanner.feed(data[start : start + size])
    found = scanner.finish().get(name)
    if isinstance(found, Ambiguity):
        return DOUBT
    return found if found is None or found.unit else found.number


@pytest.mark.parametrize(("output", "name", "value"), CASES, ids=lambda each: str(each)[-40:])
def test_what_is_read(output, name, value):
    for text, size in [(output, 1 << 16), (output.replace("\n", "\r\n") + "\r\n", 7)]:
        found = read(text, name, size=size)
        assert math.isnan(found) if value != value else found == value


@pytest.mark.parametrize(
    ("output", "pattern", "value"),
    [
        ("val loss: 0.50 train loss: 0.01", r"val loss: (\S+)", 0.5),
        ("took 1 s\ntook 2 s\nit took a while", r"took (\d+)", (2, "s")),
        ("took 1m5s", r"took (\S+)", (65, "s")),
        ("took 1m5s", r"took (\d+)", (65, "s")),
        ("passed 3/10", r"passed (\d+)", 3),
        ("0.25\nbye", r"^[\d.]+$", 0.25),
        ("0.00user 0:01.50elapsed", r"(\S+)elapsed", (1.5, "s")),
        ("nothing", r"loss=(\S+)", None),
        ("loss=1\nloss=None", r"loss=(\S+)", DOUBT),
        ("loss=1\nloss=nan", r"loss=([\d.]+)", DOUBT),
        ("loss=1\nloss=-2", r"loss=([\d.]+)", DOUBT),
        ("loss=1e-05", r"loss=([\d.]+)", DOUBT),
        ("loss=0.25", r"loss.*(\d+)", DOUBT),
        ("loss=-0.25", r"loss\D+([\d.]+)", DOUBT),
    ],
)
def test_patterns(output, pattern, value):
    assert read(output, pattern=pattern) == value


@pytest.mark.parametrize(
    ("given", "unit", "number"),
    [
        ((1.1, "s"), "ms", 1100),
        ((2, "GiB"), "MiB", 2048),
        ((1500, "ns/op"), "us/op", 1.5),
        ((2, "it/s"), "s/it", None),
        ((5, "m"), "s", None),
        ((85, "%"), "", None),
    ],
)
def test_conversion(given, unit, number):
    assert Quantity(*given).in_unit(unit) == number


def test_where_the_output_is_cut_makes_no_difference(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 60)
    monkeypatch.setattr(lines, "_OVERLAP", 30)
    rng = random.Random(0)
    for _ in range(300):
        values = [rng.random() for _ in range(4)]
        gaps = (rng.choice(" \r\n") + "━" * rng.randrange(50) + " " for _ in values)
        output = "".join(f"loss={v} val_loss=7{next(gaps)}" for v in values)
        assert read(output, size=rng.randrange(1, 40)) == values[-1]


def test_a_redrawn_progress_bar_is_one_report_and_the_best_so_far_is_none():
    output = b"loss=9\rloss=8\r\nloss=7\rloss=6\nbest loss=1\nloss=5"
    assert [value.number for value in Scanner(["loss"]).feed(output)] == [8, 6]


def test_an_endless_line_does_not_fill_memory():
    scanner = Scanner(["loss"])
    tracemalloc.start()
    for chunk in [b"loss=3 ", *[b"x" * 65536] * 500, b"\n"]:
        scanner.feed(chunk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scanner.finish() == {"loss": (3, "")}
    assert peak < 8e6


@pytest.mark.parametrize("piece", ["{", "{'a': ", " ", "1", "'", '\\"', "a ", "-", "{\n ", "loss "])
def test_odd_output_is_read_quickly(piece):
    start = time.process_time()
    assert read(f"{{'loss {piece * 50_000}}} x\n{piece * 50_000} loss\nloss=2") == 2
    assert time.process_time() - start < 5
