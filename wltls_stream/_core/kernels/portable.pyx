# cython: infer_types=True
"""The kernels, compiled with no special flags. On 64-bit Arm they use NEON."""

include "kernels.pxi"
