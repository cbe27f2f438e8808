#include "hops/ops/groups.hpp"
#include "hops/ops/table.hpp"
#include "runtime/reorganize/indexing.hpp"
#include "runtime/value/write_log.hpp"

namespace hoplop::hops {
namespace {

// Faults that show here are reported at their own statement.
void check_write(const WriteLog& log, const Args& args) {
  if (log.original_kind == Kind::List) return;
  const Region region = region_of(log.rows, log.cols, args, 2);
  if (args[1].is_matrix() && log.original_kind == Kind::Matrix)
    check_fit(region, args[1].matrix().rows(), args[1].matrix().cols());
}

Value log_write(Args& args) {
  check_write(args.as<WriteLog>(0), args);
  Value log = args.take(0);
  log.as_mutable<WriteLog>().writes.push_back({args.take(1), args.take(2), args.take(3), args.take(4), args.take(5)});
  return log;
}

// A loop gets a log only if it never reads what it has written.
Value read_original(Args& args) {
  args.values()[0] = Value(args.as<WriteLog>(0).original);
  return get_operator("[]").call(args.values());
}

constexpr OpDef on_logs(std::string_view name, Kernel kernel) {
  return {.name = name, .signature = "-> any", .kernel = kernel, .variant_for = Kind::Internal};
}

constexpr OpDef entries[] = {
    on_logs("[]=", log_write),
    on_logs("[]", read_original),
    on_logs("nrow", [](Args& args) -> Value { return args.as<WriteLog>(0).rows; }),
    on_logs("ncol", [](Args& args) -> Value { return args.as<WriteLog>(0).cols; }),
    on_logs("length", [](Args& args) -> Value { return args.as<WriteLog>(0).rows * args.as<WriteLog>(0).cols; }),
};

}  // namespace

OpGroup write_log_ops() { return {"Results of parfor", entries}; }

}  // namespace hoplop::hops
