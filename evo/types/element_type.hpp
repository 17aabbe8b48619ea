// Also compiled for the device, so it includes nothing.
#pragma once

namespace kevo {

enum class ElementType { f64, f32, f16, bf16, e4m3, e5m2, i8, u8, i32, u32, i64 };

constexpr bool is_floating(ElementType type) {
  return type <= ElementType::e5m2;
}

constexpr int size_of(ElementType type) {
  switch (type) {
    case ElementType::f64:
    case ElementType::i64:
      return 8;
    case ElementType::f32:
    case ElementType::i32:
    case ElementType::u32:
      return 4;
    case ElementType::f16:
    case ElementType::bf16:
      return 2;
    default:
      return 1;
  }
}

}  // namespace kevo
