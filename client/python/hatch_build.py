"""The build hook that generates the package's messages and methods from the .proto files."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        is_sdist = (root / "PKG-INFO").exists()
        proto_directory = root / "proto" if is_sdist else root.parents[1] / "proto"
        generate_package = runpy.run_path(str(root / "generate.py"))["generate_package"]
        generate_package(proto_directory, root / "src")
        build_data["artifacts"].append("/src/facespace/v1")
