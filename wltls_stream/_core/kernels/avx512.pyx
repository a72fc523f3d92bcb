# cython: infer_types=True
"""The kernels, which setup.py compiles here with the flags for AVX-512."""

include "kernels.pxi"
