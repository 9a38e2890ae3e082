import os
import subprocess
import sys
import zipfile
from pathlib import Path

from first_use import CHECKOUT


def test_the_wheel_has_every_file_and_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {Path(name) for name in wheel.namelist() if name.startswith("dialin/")}
        wheel.extractall(tmp_path / "site")
    source = CHECKOUT / "src"
    files = {file.relative_to(source) for file in source.glob("dialin/**/[!.]*.*")}
    assert packed == {file for file in files if "__pycache__" not in file.parts}

    script = Path(__file__).with_name("first_use.py")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, check=True)
