"""Runs clients.test.ts against the server."""

import subprocess
from pathlib import Path

from conftest import Photos
from service import ADMIN_KEY, Server


def test_the_javascript_sdk_and_double_take(server: Server, photos: Photos) -> None:
    here = Path(__file__).parent
    subprocess.run([here.parent / "console/tools.sh", here], check=True)
    (photos.directory / "blank.png").write_bytes(photos.blank)
    result = subprocess.run(["node", here / "clients.test.ts", server.url, ADMIN_KEY],
                            cwd=photos.directory, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
