"""Builds the Cython core. The rest of the packaging is in pyproject.toml."""

import itertools
import os
import subprocess
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORE = Path("wltls_stream/_core")
# No fused multiply-add and no reordering, so that every instruction set gives the same bits.
FLAGS = ["-O3", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno"]
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
INSTRUCTION_SETS = {"avx2": AVX2, "avx512": [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]}
DIRECTIVES = {
    "language_level": 3,
    "binding": True,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}


def flags_for_x86(compiler: list[str], flags: list[str]) -> list[str]:
    """Those flags, for the x86-64 part of whatever this command builds for, which need not be the host."""
    targets = {target for option, target in itertools.pairwise(compiler) if option == "-arch"}
    if len(targets) > 1:  # Apple's universal2.
        return [part for flag in flags for part in ("-Xarch_x86_64", flag)] if "x86_64" in targets else []
    macros = subprocess.run([*compiler, "-dM", "-E", "-x", "c", os.devnull], capture_output=True, check=True).stdout
    return flags if b"#define __x86_64__ " in macros else []


class BuildCore(build_ext):
    def build_extensions(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        if self.compiler.compiler_type != "msvc":
            for extension in self.extensions:
                own = INSTRUCTION_SETS.get(extension.name.rpartition(".")[2], [])
                own = own and flags_for_x86(self.compiler.compiler_so, own)
                extension.extra_compile_args = [*FLAGS, *own, *([] if self.debug else ["-g0"])]
        super().build_extensions()


if __name__ == "__main__":
    extensions = [
        Extension(
            ".".join(source.with_suffix("").parts),
            [source.as_posix()],
            include_dirs=[CORE.as_posix()],
            depends=[header.as_posix() for header in sorted(CORE.rglob("*.h"))],
        )
        for source in sorted(CORE.rglob("*.pyx"))
    ]
    setup(
        ext_modules=cythonize(
            extensions, build_dir="build/cython", compiler_directives=DIRECTIVES, nthreads=os.cpu_count() or 1
        ),
        cmdclass={"build_ext": BuildCore},
    )
