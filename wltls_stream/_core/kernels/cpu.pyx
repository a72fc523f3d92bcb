from ..base.platform cimport cpu_has_avx2, cpu_has_avx512


def supported():
    """Name the instruction sets that this processor runs, best first."""
    return ["avx512"] * (cpu_has_avx512() != 0) + ["avx2"] * (cpu_has_avx2() != 0) + ["portable"]
