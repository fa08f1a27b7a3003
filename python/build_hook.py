"""Builds the jar when pip builds the wheel, and puts it inside."""

import platform
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class JarHook(BuildHookInterface):
    def initialize(self, version: str, build_data: "dict[str, Any]") -> None:
        if version == "editable":
            raise RuntimeError("An editable install has no jar. Install without -e.")
        root = Path(self.root)
        subprocess.run([root / "scripts/build"], check=True)
        jar = root / "dist/jars/rpmem-shuffle.jar"
        build_data["force_include"][str(jar)] = f"rpmem_shuffle/{jar.name}"
        # Not manylinux: that tag promises that the system need not have libpmemobj or libfabric.
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"
        build_data["pure_python"] = False
