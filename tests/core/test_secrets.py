from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dialin
from dialin.cli import main
from dialin.core.redaction import redact, redact_command, redact_notes

SECRET = "s3cr3tV4lue99x"


@pytest.mark.parametrize(
    "text",
    [
        "could not connect to postgresql://me:@S@@db.example/x",
        "redis://:@S@@cache.example:6379",
        "403 for url: https://api.example/v1?q=a&api_key=@S@&page=2",
        "https://maps.example/?key=@S@",
        "https://bucket.example/o?X-Amz-Signature=@S@",
        "https://@S@@S@@git.example/repo",
        "Command '['train', '--api-key', '@S@', '--lr', '3']' returned 1",
        "train --hf-token @S@ --lr 3",
        "DB_PASSWORD=@S@ AWS_SECRET_ACCESS_KEY=@S@",
        "host=db password=@S@ user=me",
        "Server=db;Pwd=@S@;",
        "{'apiKey': '@S@', 'client_secret': \"a b @S@\"}",
        '{\\"access_token\\": \\"@S@\\"}',
        "Authorization: Bearer @S@",
        "{'Authorization': 'Basic @S@'}",
        "login(token='@S@')",
        "Password: @S@",
        "db_password    = @S@",
        "password:\t@S@",
        "password=ab&@S@",
        "passwd=b'@S@' {'api_key': b'@S@'}",
        "train --use_auth_token=@S@ --db-pass @S@ --api-keys @S@ --neptune-token @S@",
        "env API_KEY_PROD=@S@ HF_TOKEN_READ=@S@ SECRET_KEY_BASE=@S@",
        "postgresql://me:pa/@S@@db",
        "Incorrect API key provided: sk-proj-@S@@S@.",
    ],
)
def test_a_secret_is_masked_by_its_name_or_place(text):
    masked = redact(text.replace("@S@", SECRET))
    assert SECRET not in masked
    assert masked.startswith(text.partition("@S@")[0][:8])
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "--max-tokens 512 --max_new_tokens=64 --tokenizer gpt2 --pad-token <pad> --eos-token END",
        "--token-file /run/token --sort-key loss --key val_acc_top1 --no-password --lr 3",
        "KeyError: 'val_loss' (key=accuracy)",
        "SyntaxError: invalid token: expired, ms_per_token=0.31 token=50256",
        "token = os.environ['HF_TOKEN']",
        "first_pass=3 pass@1: 0.31 see https://docs.example:8080/a@b?page=2",
        "the bearer of bad news",
        "--class-token dog --instance-token sks --oov_token UNK --token-pooling mean_max",
        "python -u pkg.mod:main --use-auth-token train.py",
        "mean time/token: 12ms PWD=/work/here",
    ],
)
def test_innocent_words_stay(text):
    assert redact(text) == text
    assert redact_command(text.split()) == text.split()


def test_a_command_shows_where_its_secrets_go():
    words = ["env", "HF_TOKEN=abc", "train", "--api-key=xyz", "--password", "a b", "--n", "3"]
    masked = "env HF_TOKEN=<HF_TOKEN> train --api-key=<api-key> --password <password> --n 3"
    assert redact_command(words) == masked.split() == redact_command(masked.split())


@given(st.text("0123456789abcdef", min_size=12), st.sampled_from([" ", "'", "(", "\n", "/"]))
def test_what_the_environment_holds_is_masked_anywhere(value, edge):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WANDB_API_KEY", value)
        assert redact(f"bad{edge}{value}{edge}") == f"bad{edge}<WANDB_API_KEY>{edge}"


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_nothing_that_is_mailed_has_a_secret(tmp_path, monkeypatch, n_jobs):
    monkeypatch.setenv("SERVICE_TOKEN", SECRET)
    monkeypatch.setenv("HOME", str(tmp_path / "home" / "someone"))
    monkeypatch.chdir(tmp_path)
    checkpoint = str(Path.home() / "model.pt")

    def objective(params):
        if params["password"] == "hunter22":
            raise OSError(f"{SECRET} refused at https://me:pa55word@db.example, see {checkpoint}")
        return {"loss": 1.0, "token": 5.0, "config": {"api_key": "k3yk3yk3y"}, "used": SECRET}

    space = {"password": ["hunter22", "letmein1"]}
    study = dialin.minimize(objective, space, metric="loss", storage="run.db", n_jobs=n_jobs)
    study.annotate(source="https://me:pa55word@db.example")
    study.write_report("run.html")
    assert main(["export", "run.db", "-o", "run.csv"]) == 0
    for name in ("run.db", "run.html", "run.csv"):
        content = Path(name).read_bytes()
        for secret in (SECRET, "pa55word", "k3yk3yk3y", "someone"):
            assert secret.encode() not in content
        assert b"hunter22" in content
    assert study.best_params == {"password": "letmein1"}
    assert study.best_trial.metrics == {"loss": 1.0, "token": 5.0}


def test_a_path_in_the_notes_can_be_read_back():
    path = str(Path.home() / "models" / "3.pt")
    study = dialin.minimize(lambda p: {"loss": 1, "model": path}, {"x": [1]}, metric="loss")
    assert study.best_trial.notes == {"model": path}


def test_innocent_notes_stay_and_nested_secrets_go():
    innocent = {"secret": "oak chips", "top_token": "the", "predicted_token": "Paris1"}
    assert redact_notes(innocent) == innocent
    nested = {"credentials": {"pass": "hunter22"}, "api_key": {"value": SECRET}}
    assert redact_notes(nested) == {
        "credentials": {"pass": "<pass>"},
        "api_key": {"value": "<api_key>"},
    }


def test_a_password_that_is_a_plain_word_alters_no_command(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    assert redact_command(["train", "--backend", "postgres"]) == ["train", "--backend", "postgres"]
