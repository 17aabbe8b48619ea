// Whether this processor has the instructions that the includer is compiled for.
#pragma once

#ifdef __x86_64__
__attribute__((target("arch=x86-64"))) static bool has_instructions() {
  __builtin_cpu_init();
  return true
#ifdef __SSE4_2__
         && __builtin_cpu_supports("sse4.2")
#endif
#ifdef __AVX__
         && __builtin_cpu_supports("avx")
#endif
#ifdef __AVX2__
         && __builtin_cpu_supports("avx2")
#endif
#ifdef __FMA__
         && __builtin_cpu_supports("fma")
#endif
#ifdef __BMI2__
         && __builtin_cpu_supports("bmi2")
#endif
#ifdef __GFNI__
         && __builtin_cpu_supports("gfni")
#endif
#ifdef __AVX512F__
         && __builtin_cpu_supports("avx512f")
#endif
#ifdef __AVX512VL__
         && __builtin_cpu_supports("avx512vl")
#endif
#ifdef __AVX512BW__
         && __builtin_cpu_supports("avx512bw")
#endif
#ifdef __AVX512DQ__
         && __builtin_cpu_supports("avx512dq")
#endif
#ifdef __AVX512VBMI__
         && __builtin_cpu_supports("avx512vbmi")
#endif
#ifdef __AVX512VBMI2__
         && __builtin_cpu_supports("avx512vbmi2")
#endif
#ifdef __AVX512VNNI__
         && __builtin_cpu_supports("avx512vnni")
#endif
#ifdef __AVX512VPOPCNTDQ__
         && __builtin_cpu_supports("avx512vpopcntdq")
#endif
#ifdef __AVX512BF16__
         && __builtin_cpu_supports("avx512bf16")
#endif
#if defined(__AVXVNNI__) && (!defined(__clang__) || __clang_major__ >= 19)
         && __builtin_cpu_supports("avxvnni")
#endif
#if defined(__AVX512FP16__) && (!defined(__clang__) || __clang_major__ >= 19)
         && __builtin_cpu_supports("avx512fp16")
#endif
      ;
}
#else
static bool has_instructions() {
  return true;
}
#endif
