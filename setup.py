"""Builds the Cython core. The rest of the packaging is in pyproject.toml."""

import os
import platform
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


class BuildCore(build_ext):
    def build_extensions(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        if self.compiler.compiler_type != "msvc":
            is_x86 = platform.machine().lower() in ("x86_64", "amd64")
            for extension in self.extensions:
                own = INSTRUCTION_SETS.get(extension.name.rpartition(".")[2], []) if is_x86 else []
                extension.extra_compile_args = [*FLAGS, *own, *([] if self.debug else ["-g0"])]
        super().build_extensions()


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
    ext_modules=cythonize(extensions, build_dir="build/cython", compiler_directives=DIRECTIVES),
    cmdclass={"build_ext": BuildCore},
)
