from ..base.platform cimport cpu_has_avx2, cpu_has_avx512, cpu_likes_avx512


def supported():
    """Name the instruction sets that this processor runs, best first."""
    names = ["avx512"] * (cpu_has_avx512() != 0) + ["avx2"] * (cpu_has_avx2() != 0)
    return (names if cpu_likes_avx512() else names[::-1]) + ["portable"]
