// The formula of each CellOp, written once for scalars, lone operators and fused ones.
// Included once for each SIMD target, like runtime/simd/pack.hpp.
#if defined(HOPLOP_CELL_FORMULAS) == defined(HWY_TARGET_TOGGLE)
#ifdef HOPLOP_CELL_FORMULAS
#undef HOPLOP_CELL_FORMULAS
#else
#define HOPLOP_CELL_FORMULAS
#endif

#include "runtime/matrix/range.hpp"
#include "runtime/simd/math.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE::formulas {

HWY_INLINE Pack zero() { return hn::Zero(tag); }
HWY_INLINE Pack one() { return splat(1); }
HWY_INLINE Pack as_number(Mask mask) { return hn::IfThenElseZero(mask, one()); }
HWY_INLINE Mask is_true(Pack x) { return hn::Not(x == zero()); }
HWY_INLINE Mask is_whole(Pack x) { return floor(x) == x; }

// As truncate_to_integer, but keeping NaN, infinities and large values.
HWY_INLINE Pack truncated(Pack x) { return hn::CopySign(floor(hn::Abs(x) + splat(0x1p-53)), x) + zero(); }

// SLEEF's sinh and cosh give up a little before the result overflows.
template <class Exact>
HWY_INLINE Pack mend_overflow(Pack x, Pack result, const Exact& exact) {
  const Mask large = hn::Abs(x) > splat(700);
  return any(large) ? choose(large, lane_by_lane(x, x, exact), result) : result;
}

template <class Function>
HWY_INLINE Pack on_32_bits(Pack x, Pack y, const Function& function) {
  const auto clamped = [](Pack v) HWY_ATTR {
    return hn::IfThenZeroElse(is_nan(v), least(greatest(truncated(v), splat(-0x1p31)), splat(0x1p31 - 1)));
  };
  return lane_by_lane(clamped(x), clamped(y), [&](double a, double b) -> double {
    return function(static_cast<std::int32_t>(a), static_cast<std::int32_t>(b));
  });
}

HWY_INLINE Pack Copy(Pack x) { return x; }
HWY_INLINE Pack Negate(Pack x) { return zero() - x; }
HWY_INLINE Pack Not(Pack x) { return as_number(x == zero()); }
HWY_INLINE Pack Abs(Pack x) { return hn::Abs(x); }
HWY_INLINE Pack Sign(Pack x) { return choose(x > zero(), one(), choose(x < zero(), splat(-1), x + zero())); }
HWY_INLINE Pack Round(Pack x) { return floor(x) + as_number(x - floor(x) >= splat(0.5)); }
HWY_INLINE Pack Floor(Pack x) { return floor(x); }
HWY_INLINE Pack Ceil(Pack x) { return hn::Neg(floor(hn::Neg(x))); }
HWY_INLINE Pack Sqrt(Pack x) {
  if constexpr (lanes == 1) return splat(std::sqrt(hn::GetLane(x)));
  return hn::Sqrt(x);
}
HWY_INLINE Pack Exp(Pack x) { return exp(x); }
HWY_INLINE Pack Log(Pack x) { return log(x); }
HWY_INLINE Pack Sin(Pack x) { return sin(x); }
HWY_INLINE Pack Cos(Pack x) { return cos(x); }
HWY_INLINE Pack Tan(Pack x) { return tan(x); }
HWY_INLINE Pack Asin(Pack x) { return asin(x); }
HWY_INLINE Pack Acos(Pack x) { return acos(x); }
HWY_INLINE Pack Atan(Pack x) { return atan(x); }
HWY_INLINE Pack Sinh(Pack x) {
  return mend_overflow(x, sinh(x), [](double a, double) { return std::sinh(a); });
}
HWY_INLINE Pack Cosh(Pack x) {
  return mend_overflow(x, cosh(x), [](double a, double) { return std::cosh(a); });
}
HWY_INLINE Pack Tanh(Pack x) { return tanh(x); }
HWY_INLINE Pack IsNan(Pack x) { return as_number(is_nan(x)); }
HWY_INLINE Pack IsInfinite(Pack x) { return as_number(hn::Abs(x) == splat(infinity)); }
HWY_INLINE Pack Square(Pack x) { return x * x; }
HWY_INLINE Pack Sigmoid(Pack x) { return one() / (one() + exp(Negate(x))); }
HWY_INLINE Pack Proportion(Pack x) { return x * (one() - x); }

HWY_INLINE Pack Add(Pack x, Pack y) { return x + y; }
HWY_INLINE Pack Subtract(Pack x, Pack y) { return x - y; }
HWY_INLINE Pack Multiply(Pack x, Pack y) { return x * y; }
HWY_INLINE Pack Divide(Pack x, Pack y) { return x / y; }

// x to the power y, for y a multiple of 1/2 below 32 in magnitude.
HWY_INLINE Pack small_power(Pack x, Pack y) {
  Pack rest = hn::Abs(y), result = one();
  const auto take = [&](double exponent, Pack factor) HWY_ATTR {
    const Mask needed = rest >= splat(exponent);
    result = choose(needed, result * factor, result);
    rest = choose(needed, rest - splat(exponent), rest);
  };
  const Pack fourth = (x * x) * (x * x);
  if (any(rest >= splat(8))) {
    take(16, (fourth * fourth) * (fourth * fourth));
    take(8, fourth * fourth);
  }
  take(4, fourth);
  take(2, x * x);
  take(1, x);
  if (any(rest > zero()))
    result = choose(hn::And(rest > zero(), x == splat(-infinity)), splat(infinity),
                    choose(rest > zero(), result * formulas::Sqrt(x) + zero(), result));
  return any(y < zero()) ? choose(y < zero(), one() / result, result) : result;
}

// Multiplying is faster for common exponents, and exact for 10 ^ 15. Each lane's result depends on that lane alone.
HWY_INLINE Pack Power(Pack x, Pack y) {
  const Mask small = hn::And(is_whole(y + y), hn::Abs(y) < choose(is_whole(x), splat(32), splat(8)));
  if (all(small)) return small_power(x, y);
  const Mask undefined = hn::And(hn::Abs(x) == one(), hn::Not(hn::Abs(y) < splat(infinity)));
  const Pack general = choose(undefined, splat(not_a_number), pow(x, y));
  return any(small) ? choose(small, small_power(x, y), general) : general;
}

HWY_INLINE Pack IntegerDivide(Pack x, Pack y) { return truncated(x / y); }
HWY_INLINE Pack Modulus(Pack x, Pack y) {
  const Pack rest = x - IntegerDivide(x, y) * y;
  const Mask large = hn::Abs(x) > splat(0x1p51);
  if (!any(large)) return rest;
  const Mask exact = hn::And(hn::And(large, hn::Abs(y) < splat(infinity)), hn::And(is_whole(x), is_whole(y)));
  return choose(exact, lane_by_lane(x, y, [](double a, double b) { return std::fmod(a, b) + 0.0; }), rest);
}

HWY_INLINE Pack Less(Pack x, Pack y) { return as_number(x < y); }
HWY_INLINE Pack LessEqual(Pack x, Pack y) { return as_number(x <= y); }
HWY_INLINE Pack Greater(Pack x, Pack y) { return as_number(x > y); }
HWY_INLINE Pack GreaterEqual(Pack x, Pack y) { return as_number(x >= y); }
HWY_INLINE Pack Equal(Pack x, Pack y) { return as_number(x == y); }
HWY_INLINE Pack NotEqual(Pack x, Pack y) { return hn::IfThenZeroElse(x == y, one()); }
HWY_INLINE Pack And(Pack x, Pack y) { return as_number(hn::And(is_true(x), is_true(y))); }
HWY_INLINE Pack Or(Pack x, Pack y) { return as_number(hn::Or(is_true(x), is_true(y))); }
HWY_INLINE Pack Xor(Pack x, Pack y) { return as_number(hn::Xor(is_true(x), is_true(y))); }
HWY_INLINE Pack Min(Pack x, Pack y) { return least(x, y); }
HWY_INLINE Pack Max(Pack x, Pack y) { return greatest(x, y); }
HWY_INLINE Pack LogBase(Pack x, Pack y) { return log(x) / log(y); }
HWY_INLINE Pack BitAnd(Pack x, Pack y) {
  return on_32_bits(x, y, [](int a, int b) { return a & b; });
}
HWY_INLINE Pack BitOr(Pack x, Pack y) {
  return on_32_bits(x, y, [](int a, int b) { return a | b; });
}
HWY_INLINE Pack BitXor(Pack x, Pack y) {
  return on_32_bits(x, y, [](int a, int b) { return a ^ b; });
}
HWY_INLINE Pack ShiftRight(Pack x, Pack y) {
  return on_32_bits(x, y, [](int a, int b) { return a >> (b & 31); });
}
HWY_INLINE Pack ShiftLeft(Pack x, Pack y) {
  const Pack shifted = on_32_bits(x, y, [](int a, int b) { return a << (b & 31); });
  return choose(shifted == splat(-0x1p31), splat(not_a_number), shifted);
}
HWY_INLINE Pack TimesLog(Pack x, Pack y) { return hn::IfThenZeroElse(x == zero(), x * log(y)); }
HWY_INLINE Pack OneMinusProduct(Pack x, Pack y) { return one() - x * y; }
HWY_INLINE Pack WherePositive(Pack x, Pack y) { return as_number(x > zero()) * y; }

HWY_INLINE Pack IfElse(Pack test, Pack yes, Pack no) { return choose(test == zero(), no, yes); }
HWY_INLINE Pack Replace(Pack x, Pack pattern, Pack replacement) {
  return choose(hn::Or(x == pattern, hn::And(is_nan(x), is_nan(pattern))), replacement, x);
}
// Rounded twice, as the script's own two operators would be.
HWY_INLINE Pack AddProduct(Pack x, Pack y, Pack z) { return x + y * z; }
HWY_INLINE Pack SubtractProduct(Pack x, Pack y, Pack z) { return x - y * z; }

}  // namespace hoplop::HWY_NAMESPACE::formulas
HWY_AFTER_NAMESPACE();

#endif
