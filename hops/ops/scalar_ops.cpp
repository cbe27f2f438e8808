
#include "hops/ops/groups.hpp"
#include "hops/ops/table.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/list/list.hpp"
#include "runtime/scalar/cast.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop::hops {
namespace {

using Type = Facts::Type;

// The scalar that the first argument is, or is the only content of.
Value lone_scalar(Args& args) {
  if (args[0].is_scalar()) return args.take(0);
  Value inner = kernels::unwrapped(args[0]);
  if (inner.is_scalar()) return inner;
  if (inner.is_matrix() && inner.matrix().size() == 1) return inner.matrix().local().at(0, 0);
  if (inner.kind() == Kind::Frame) return get_operator("as.scalar").call({&inner, 1});
  if (inner.kind() == Kind::List)
    throw Error("{} needs a list of one entry, but this one has {}", args.name(), inner.as<List>().size());
  throw Error("{} needs a scalar or a 1 x 1 matrix, but it got {}", args.name(), describe(inner));
}

Facts lone_scalar_shape(Inputs in) {
  return Facts::scalar(in[0].is_matrix() ? Type::Double : in[0].is_scalar() ? in[0].type : Type::Scalar);
}

template <Kind to>
Value cast(Args& args) {
  return cast_scalar(lone_scalar(args), to);
}

// What a call does to the argument of a scalar parameter, for calls that are inlined.
template <Kind to, Type type>
constexpr OpDef parameter_conversion(std::string_view name) {
  return {.name = name,
          .signature = "(x: any) -> any",
          .summary = "Converts a scalar to a parameter's type, and leaves other values alone.",
          .shape = [](Inputs in) { return in[0].is_scalar() && in[0].type != type ? Facts::scalar(type) : in[0]; },
          .kernel = [](Args& args) { return args[0].is_scalar() ? cast_scalar(args[0], to) : args.take(0); },
          .takes_handles = true};
}

Value stop(Args& args) {
  if (!args[0].is_scalar()) args.refuse(0, "a scalar");
  throw Error("{}", to_text(args[0]));
}

Value assert_true(Args& args) {
  if (!args.flag(0)) throw Error("the assertion failed");
  return {};
}

Value nanoseconds(Args& /*unused*/) { return ScriptClock::now(); }

constexpr OpDef entries[] = {
    {.name = "as.scalar|castAsScalar",
     .signature = "(x: any) -> scalar",
     .summary = "The content of a 1 x 1 matrix or frame, or of a one-entry list.",
     .shape = lone_scalar_shape,
     .kernel = lone_scalar},
    {.name = "as.integer",
     .signature = "(x: scalar) -> int",
     .summary = "Truncates toward zero; NaN gives 0.",
     .kernel = cast<Kind::Int>},
    {.name = "as.double",
     .signature = "(x: scalar) -> double",
     .summary = "A scalar as a double; a string must be a number.",
     .kernel = cast<Kind::Double>},
    {.name = "as.logical|as.boolean",
     .signature = "(x: scalar) -> bool",
     .summary = "Whether a number is not 0, or a string is \"TRUE\" or \"true\".",
     .kernel = cast<Kind::Bool>},
    parameter_conversion<Kind::Bool, Type::Bool>("boolean parameter"),
    parameter_conversion<Kind::Int, Type::Int>("int parameter"),
    parameter_conversion<Kind::Double, Type::Double>("double parameter"),
    parameter_conversion<Kind::String, Type::String>("string parameter"),
    {.name = "double result",
     .signature = "(x: any) -> any",
     .summary = "Widens an integer, and leaves other values alone.",
     .shape =
         [](Inputs in) {
           return in[0].type == Type::Int                                    ? Facts::scalar(Type::Double)
                  : in[0].type == Type::Number || in[0].type == Type::Scalar ? Facts::scalar(in[0].type)
                                                                             : in[0];
         },
     .kernel = [](Args& args) { return args[0].kind() == Kind::Int ? Value(args[0].number()) : args.take(0); },
     .takes_handles = true},
    {.name = "stop",
     .signature = "(message: scalar) -> none",
     .summary = "Ends the run with an error.",
     .kernel = stop,
     .effect = Effect::Ordered},
    {.name = "assert",
     .signature = "(condition: bool) -> none",
     .summary = "Ends the run with an error unless the condition holds.",
     .kernel = assert_true,
     .effect = Effect::Ordered},
    {.name = "time",
     .signature = "() -> int",
     .summary = "Nanoseconds on a clock that never runs backwards.",
     .kernel = nanoseconds,
     .effect = Effect::Clock},
    {.name = "compress|decompress",
     .signature = "(X: any, ...) -> any",
     .summary = "Gives `X` as it is: Hoplop has no compressed format.",
     .shape = [](Inputs in) { return in[0]; },
     .kernel = [](Args& args) { return args.take(0); },
     .takes_handles = true},
    {.name = "unsupported builtin",
     .signature = "(name: string) -> any",
     .summary = "Refuses a builtin that only has a meaning inside SystemDS.",
     .kernel = [](Args& args) -> Value {
       throw Error("{} is not supported: it depends on the internals of SystemDS", args.text(0));
     },
     .effect = Effect::Ordered},
};

}  // namespace

OpGroup scalar_ops() { return {"Scalars and control", entries}; }

}  // namespace hoplop::hops
