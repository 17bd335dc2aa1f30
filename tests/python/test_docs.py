"""Runs the commands and the code of docs/python.md, in new environments outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from servers import run_server

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "python.md").read_text()
INSTALL_COMMANDS = re.findall(r"^pip (install .*)", PAGE, re.MULTILINE)
CODE_BLOCKS = re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("origin", ["./client/python", "git+URL"])
def test_installs_and_runs_the_examples(
    origin: str, tmp_path: Path, model: Path, photos: list[list[Path]]
) -> None:
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "proto", clone / "proto")
    generated = shutil.ignore_patterns("v1", "__pycache__")
    shutil.copytree(ROOT / "client" / "python", clone / "client" / "python", ignore=generated)
    shutil.copy(ROOT / ".gitignore", clone)
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@localhost commit -qm t"):
        subprocess.run(["git", *command.split()], cwd=clone, check=True)

    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    [install] = [command for command in INSTALL_COMMANDS if origin in command]
    arguments = shlex.split(install.replace("URL", clone.as_uri()))
    pip: list[str | Path] = [sys.executable, "-m", "pip", "--quiet", "--python", python]
    subprocess.run([*pip, *arguments, "--no-compile"], cwd=clone, check=True)
    shutil.rmtree(clone)

    for name, photo in {"ada": photos[0][0], "visitor": photos[0][1], "bob": photos[1][0]}.items():
        shutil.copy(photo, tmp_path / f"{name}.png")
    assert len(CODE_BLOCKS[0].strip().splitlines()) <= 5
    code = "\n".join(CODE_BLOCKS)
    with run_server(tmp_path, "--model", model) as server:
        result = subprocess.run(
            [python, "-W", "error", "-c", code.replace("127.0.0.1:50051", server.address)],
            env=os.environ | {"FACESPACE_API_KEY": server.admin_key},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    assert result.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", code)
