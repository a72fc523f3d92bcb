/* Thirty-two 16-bit integers, and sums of their products. Integer sums are the same in any order, and wrap around.
 * The fraction of add_fraction must not be -32768: times -32768, x86 wraps around and NEON saturates. */
#ifndef WLTLS_SIMD_I16_H
#define WLTLS_SIMD_I16_H

#include <stdint.h>
#include <string.h>

#include "../base/platform.h"

#if defined(__AVX2__)
#include "simd_i16_avx.h"
#elif defined(__GNUC__) && defined(__aarch64__)
#include "simd_i16_neon.h"
#else
#include "simd_i16_portable.h"
#endif

#endif
