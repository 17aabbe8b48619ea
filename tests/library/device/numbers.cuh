#pragma once

#include "harness.cuh"

template <class From, class To, int Count>
__global__ void convert_vectors(const From* from, To* to) {
  float values[Count];
  load_vector(values, from + threadIdx.x * Count);
  store_vector(to + threadIdx.x * Count, values);
}

/// Against the toolkit's own conversions. The values include ties and, for 8 bits, overflows.
template <class From, class To, int Count>
void vectors() {
  const auto fit = [](auto type, float x) {
    using T = decltype(type);
    if constexpr (detail::same<T, int8_t>) x = std::fmin(std::fmax(std::rint(x), -128), 127);
    if constexpr (detail::same<T, uint8_t>) x = std::fmin(std::fmax(std::rint(x), 0), 255);
    return static_cast<T>(x);
  };
  Buffer<From> from(512 * Count, [&](int i) {
    return fit(From{}, (i % 1021 - 510) * (i % 3 == 0 ? 1.5F : 0.3371F));
  });
  Buffer<To> to(512 * Count);
  Launches l;
  LAUNCH(l.plan, (convert_vectors<From, To, Count>), {.block = 512}, from.device, to.device);
  l.run(to);
  for (int i = 0; i < 512 * Count; ++i) expect(to[i], static_cast<float>(fit(To{}, from[i])), i);
}
CHECK(vectors<float, __half, 4>);
CHECK(vectors<__half, bf16, 8>);
CHECK(vectors<bf16, float, 2>);
CHECK(vectors<float, int8_t, 2>);
CHECK(vectors<int8_t, uint8_t, 16>);
CHECK(vectors<uint8_t, __half, 4>);
#if ARCHITECTURE >= 89
CHECK(vectors<float, e4m3, 4>);
CHECK(vectors<e4m3, e5m2, 16>);
CHECK(vectors<e5m2, float, 2>);
#endif

template <class T>
__global__ void dequantise(const uint32_t* words, float2* to) {
  uint32_t pairs[4];
  unpack_int4<T>(pairs, words[threadIdx.x], threadIdx.x % 16);
  for (int i = 0; i < 4; ++i) {
    to[threadIdx.x * 4 + i] = unpack<T>(fma_pairs<T>(pairs[i], pack<T>(2, -3), pack<T>(1, 5)));
  }
}

template <class T>
void int4_weights() {
  Buffer<uint32_t> words(64, [](int i) { return (i + 1) * 2654435761U; });
  Buffer<float> to(64 * 8);
  Launches l;
  LAUNCH(l.plan, dequantise<T>, {.block = 64}, words.device, reinterpret_cast<float2*>(to.device));
  l.run(to);
  for (int word = 0; word < 64; ++word) {
    for (int i = 0; i < 8; ++i) {
      const int value = static_cast<int>(words.host[word] >> 4 * i & 15) - word % 16;
      expect(to[word * 8 + i % 4 * 2 + i / 4], i < 4 ? 2 * value + 1 : -3 * value + 5, word, i);
    }
  }
}
CHECK(int4_weights<__half>);
CHECK(int4_weights<bf16>);

__global__ void apply_functions(const float* x, float* powers, float* rounded) {
  powers[threadIdx.x] = fast_exp2(x[threadIdx.x]);
  rounded[threadIdx.x] = round_tf32(x[threadIdx.x]);
}

void scalar_functions() {
  Buffer<float> x(256, [](int i) { return (i - 128) * 0.7713F; }), powers(256), rounded(256);
  Launches l;
  LAUNCH(l.plan, apply_functions, {.block = 256}, x.device, powers.device, rounded.device);
  l.run(powers, rounded);
  for (int i = 0; i < 256; ++i) {
    expect(powers[i] / std::exp2(x[i]), 1, i, 0, 3e-7);
    int exponent;
    const double fraction = std::frexp(x[i], &exponent);
    expect(rounded[i], std::ldexp(std::round(fraction * 2048), exponent - 11), i, 1);
  }
}
CHECK(scalar_functions);
