"""A step of building Oddsmith: it compiles the kernels for this computer. See "Machine code" in docs/methods.md."""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Oddsmith works without them, so a failure does not stop the install.
        subprocess.run([sys.executable, "build_kernels.py"], cwd=self.root, check=False)
