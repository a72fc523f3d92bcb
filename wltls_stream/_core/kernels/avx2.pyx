# cython: infer_types=True
"""The kernels, which setup.py compiles here with the flags for AVX2."""

include "kernels.pxi"
