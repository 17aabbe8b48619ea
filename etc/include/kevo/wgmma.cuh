// Asynchronous products by a warpgroup, which is 128 threads from a multiple of 128 (sm_90a). Warp
// w of the four holds rows 16w to 16w + 15 of the result. Operand types are those of mma.cuh.
#pragma once

#include "mma.cuh"

namespace kevo {
namespace detail {

/// Stops the compiler from moving uses of these registers across the statement beside it.
template <int Cols, class T>
KEVO_DEVICE void pin(Accumulator<Cols, T>& d) {
#pragma unroll
  for (int i = 0; i < d.size; ++i) {
    if constexpr (same<T, int>) {
      asm volatile("" : "+r"(d.v[i])::"memory");
    } else {
      asm volatile("" : "+f"(d.v[i])::"memory");
    }
  }
}

template <class T, int Cols>
KEVO_DEVICE void pin(Fragment<T, Cols>& a) {
#pragma unroll
  for (int i = 0; i < 4 * a.steps; ++i) asm volatile("" : "+r"(a.v[i / 4][i % 4])::"memory");
}

template <class Registers, int Count>
KEVO_DEVICE void pin(Registers (&all)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) pin(all[i]);
}

/// The matrix descriptor of one step of an operand whose k runs along the rows of `tile` or, if
/// `KDown`, down its columns.
template <bool KDown, class Tile>
KEVO_DEVICE uint64_t describe(const Tile& tile, int step) {
  constexpr uint32_t size = sizeof(typename Tile::Element), width = Tile::swizzle;
  static_assert(width != 0, "wgmma cannot read a plain tile");
  static_assert(!KDown || size == 2,
                "8-bit and tf32 operands need k contiguous: A[m][k] and transposed(B[n][k])");
  constexpr bool swapped = KDown && width == 16;
  constexpr uint32_t leading = swapped ? 8 * width : Tile::panel_bytes;
  constexpr uint32_t stride = swapped ? Tile::panel_bytes : 8 * width;
  constexpr uint32_t mode = width == 128 ? 1 : width == 64 ? 2 : width == 32 ? 3 : 0;
  const uint32_t offset = KDown ? Tile::offset(16 * step, 0) : Tile::offset(0, 32 / size * step);
  const uint32_t start = (shared_address(&tile) & 0x3ffff) / 16 + offset / 16;
  return uint64_t{stride / 16 | mode << 30} << 32 | (start + (leading / 16 << 16));
}

template <class A>
constexpr bool in_registers = false;
template <class T, int Cols>
constexpr bool in_registers<Fragment<T, Cols>> = true;

}  // namespace detail

// The widest result has 128 registers, and EndList drops those beyond `Cols`. In the same way,
// integers drop the two scales at the end, and all but 16-bit types drop the transpositions.
// clang-format off
#define KEVO_RESULT \
  "{%0,%1,%2,%3%128,%4,%5,%6,%7%129,%8,%9,%10,%11%130,%12,%13,%14,%15%131,%16,%17,%18,%19%132" \
  ",%20,%21,%22,%23%133,%24,%25,%26,%27%134,%28,%29,%30,%31%135,%32,%33,%34,%35%136" \
  ",%36,%37,%38,%39%137,%40,%41,%42,%43%138,%44,%45,%46,%47%139,%48,%49,%50,%51%140" \
  ",%52,%53,%54,%55%141,%56,%57,%58,%59%142,%60,%61,%62,%63%143,%64,%65,%66,%67%144" \
  ",%68,%69,%70,%71%145,%72,%73,%74,%75%146,%76,%77,%78,%79%147,%80,%81,%82,%83%148" \
  ",%84,%85,%86,%87%149,%88,%89,%90,%91%150,%92,%93,%94,%95%151,%96,%97,%98,%99%152" \
  ",%100,%101,%102,%103%153,%104,%105,%106,%107%154,%108,%109,%110,%111%155" \
  ",%112,%113,%114,%115%156,%116,%117,%118,%119%157,%120,%121,%122,%123%158" \
  ",%124,%125,%126,%127%159 */}"
#define KEVO_4(f, x, i) f(x, i), f(x, i + 1), f(x, i + 2), f(x, i + 3)
#define KEVO_16(f, x, i) KEVO_4(f, x, i), KEVO_4(f, x, i + 4), KEVO_4(f, x, i + 8), KEVO_4(f, x, i + 12)
#define KEVO_32(f, x, i) KEVO_16(f, x, i), KEVO_16(f, x, i + 16)
#define KEVO_REGISTER(kind, i) kind(*(i < Cols / 2 ? d.v + i : &unused))
#define KEVO_END(cols, i) "C"(detail::EndList<8 * (i) == cols>::text)
#define KEVO_WGMMA(sum, kind, a_text, transpositions, ...)                                        \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %160, 0; "                                         \
               "wgmma.mma_async.sync.aligned.m64n%161k%162." sum ".%163.%164 " KEVO_RESULT        \
               ", " a_text ", %165, p%166, 1, 1%167, " transpositions "%168 */; }"                \
               : KEVO_32(KEVO_REGISTER, kind, 0), KEVO_32(KEVO_REGISTER, kind, 32),               \
                 KEVO_32(KEVO_REGISTER, kind, 64), KEVO_32(KEVO_REGISTER, kind, 96)               \
               : KEVO_32(KEVO_END, Cols, 1), "r"(int{add}), "n"(Cols), "n"(32 / int{sizeof(A)}),  \
                 "C"(detail::Operand<A>::name), "C"(detail::Operand<B>::name), "l"(right),        \
                 "C"(detail::EndList<integer>::text),                                             \
                 "C"(detail::EndList<!integer && sizeof(A) != 2>::text),                          \
                 "C"(detail::EndList<sizeof(A) == 2>::text), "n"(int{!Right::is_transposed}),     \
                 __VA_ARGS__)
#define KEVO_FROM_REGISTERS(sum, kind)                                       \
  KEVO_WGMMA(sum, kind, "{%170, %171, %172, %173}", "%169", "r"(a.v[a_step][0]), \
             "r"(a.v[a_step][1]), "r"(a.v[a_step][2]), "r"(a.v[a_step][3]))
#define KEVO_FROM_SHARED(sum, kind)                                           \
  KEVO_WGMMA(sum, kind, "%170", "%171, %169",                                 \
             "l"(detail::describe<Left::is_transposed>(a.stored(), a_step)), \
             "n"(int{Left::is_transposed}))
// clang-format on

/// One instruction of `wgmma`: step `a_step` of `a` times step `b_step` of `b`. A step is 32 bytes
/// of k.
template <int Cols, class Sum, class Left, class Right>
KEVO_DEVICE void wgmma_step(Accumulator<Cols, Sum>& d, const Left& a, int a_step, const Right& b,
                            int b_step, bool add = true) {
  using A = typename Left::Element;
  using B = typename Right::Element;
  detail::check_operands<A, B, Sum>();
  static_assert(Cols <= 256 && Cols <= Right::cols, "the result is wider than 256 or than B");
  constexpr bool integer = detail::same<Sum, int>;
  const uint64_t right = detail::describe<!Right::is_transposed>(b.stored(), b_step);
  Sum unused{};
  if constexpr (detail::in_registers<Left>) {
    if constexpr (integer) {
      KEVO_FROM_REGISTERS("s32", "+r");
    } else {
      KEVO_FROM_REGISTERS("f32", "+f");
    }
  } else {
    static_assert(Left::rows == 64, "A has 64 rows; take tile.part<64>(row)");
    if constexpr (integer) {
      KEVO_FROM_SHARED("s32", "+r");
    } else {
      KEVO_FROM_SHARED("f32", "+f");
    }
  }
}

#undef KEVO_FROM_SHARED
#undef KEVO_FROM_REGISTERS
#undef KEVO_WGMMA
#undef KEVO_END
#undef KEVO_REGISTER
#undef KEVO_32
#undef KEVO_16
#undef KEVO_4
#undef KEVO_RESULT

/// Starts d += a * b, or d = a * b if not `add`. `a` is 64 x k: a tile, a transposed tile, or a
/// fragment in each warp. `b` is a tile or a transposed tile, of which the first k x Cols count.
template <int Cols, class Sum, class Left, class Right>
KEVO_DEVICE void wgmma(Accumulator<Cols, Sum>& d, const Left& a, const Right& b, bool add = true) {
  constexpr int bytes = Left::cols * sizeof(typename Left::Element);
  static_assert(Left::cols == Right::rows, "A's columns and B's rows differ; is one transposed?");
  static_assert(bytes % 32 == 0, "k is a multiple of 32 bytes");
#pragma unroll
  for (int step = 0; step < bytes / 32; ++step) wgmma_step(d, a, step, b, step, add || step > 0);
}

/// Opens a batch of products. Name its accumulators and fragments, or arrays of them. Nothing else
/// may touch those until a `wgmma_wait` has covered the batch.
template <class... Registers>
KEVO_DEVICE void wgmma_begin(Registers&... registers) {
  (detail::pin(registers), ...);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

KEVO_DEVICE void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits for all but the latest `Pending` committed batches. Name the accumulators that are then
/// complete and that you go on to use.
template <int Pending = 0, class... Registers>
KEVO_DEVICE void wgmma_wait(Registers&... registers) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  (detail::pin(registers), ...);
}

/// These move registers from a producer warpgroup to consumers. All 128 threads call one at the
/// start of their branch, in a kernel with `__launch_bounds__(threads, 1)`. With 384 threads use 40
/// and 232, and with 512 use 32 and 160. Asking for more than the block has hangs.
template <int Count>
KEVO_DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
KEVO_DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

}  // namespace kevo
