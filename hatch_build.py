"""The build: Hatchling's, with a step that compiles the kernels into a wheel. An editable install skips that step.

This file is both the build backend and its hook, so that only a wheel's build has to install the dependencies.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from hatchling.build import *  # noqa: F403
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The build runs the code that it compiles, so it takes the fastest portable kind of processor that it can run.
_CHOOSE_PROCESSOR = """
from numba.core.codegen import get_host_cpu_features
from fastsum._jit.processors import portable_processors
print(*portable_processors(get_host_cpu_features())[0], sep="\\n")
"""


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    """Compiling runs fastsum, `Vectorizer` too, and so needs all that they need."""
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    return project["dependencies"] + project["optional-dependencies"]["sklearn"]


def compile_kernels(root: str, folder: str) -> list[Path]:
    """Compile the kernels of the source in `root` for a portable kind of processor, and return their files."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    python = [sys.executable, "-B"]
    chosen = subprocess.check_output([*python, "-c", _CHOOSE_PROCESSOR], cwd=root, env=environment, text=True)
    name, features = chosen.splitlines()
    environment |= {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": folder}
    subprocess.run([*python, "-m", "fastsum", "compile"], cwd=root, env=environment, check=True)
    return sorted(Path(folder).rglob("*.nb[ic]"))


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        self._folder = tempfile.TemporaryDirectory(prefix="fastsum-kernels-")  # it is removed when the build ends
        for path in compile_kernels(self.root, self._folder.name):
            build_data["force_include"][str(path)] = f"fastsum/_jit/built/{path.name}"
        build_data["pure_python"] = False
        build_data["infer_tag"] = True
