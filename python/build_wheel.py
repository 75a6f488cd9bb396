"""Hatchling's hook, which has cargo build the library and the command for the wheel.

CARGO, CARGO_TARGET_DIR and CARGO_BUILD_TARGET mean what they do to cargo.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CargoHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library = self.build("opencl_target", "--lib", "--crate-type=cdylib", "--features=python")
        command = self.build("opencl_target_command")
        build_data["force_include"][str(library)] = f"opencl_target/{library.name}"
        build_data["shared_scripts"][str(command)] = command.name
        build_data["pure_python"] = False
        # The module calls the library through ctypes, so one wheel serves every Python 3.
        build_data["tag"] = f"py3-none-{platform_tag([library, command])}"

    def build(self, package: str, *options: str) -> Path:
        """Build one package, and return the library or program that it makes."""
        cargo = [os.environ.get("CARGO", "cargo"), "rustc", "--locked", "--release"]
        cargo += ["--message-format=json-render-diagnostics", "--package", package, *options]
        try:
            output = subprocess.check_output([*cargo, "--", "-Cstrip=symbols"], cwd=self.root)
        except FileNotFoundError:
            raise SystemExit("building opencl-target needs Rust's cargo; or use a wheel") from None
        made = [json.loads(line) for line in output.splitlines() if b'"compiler-artifact"' in line]
        return Path(made[-1]["executable"] or made[-1]["filenames"][0])


def platform_tag(files: list[Path]) -> str:
    if os.environ.get("CARGO_BUILD_TARGET", "").startswith("x86_64-pc-windows"):
        return "win_amd64"
    platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
    # A file names each version of glibc whose functions it needs.
    contents = b"".join(file.read_bytes() for file in files)
    needs = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", contents)]
    return platform.replace("linux", f"manylinux_2_{max(needs)}") if needs else platform
