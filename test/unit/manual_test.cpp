#include "hops/ops/manual.hpp"

#include <catch2/catch.hpp>
#include <fstream>
#include <sstream>

namespace hoplop::hops {
namespace {

constexpr const char* page_path = HOPLOP_SOURCE_DIR "/docs/builtins.md";

TEST_CASE("the page of builtins is up to date") {
  std::ostringstream page;
  page << std::ifstream(page_path).rdbuf();
  INFO("./dev docs rewrites " << page_path);
  const bool is_current = page.str() == builtin_manual();
  CHECK(is_current);
}

// Hidden, so that only ./dev docs runs it.
TEST_CASE("rewrite the page of builtins", "[.docs]") {
  std::ofstream page(page_path);
  CHECK((page << builtin_manual()).flush().good());
}

TEST_CASE("help is found by name or alias, and only for what scripts can call") {
  CHECK_THAT(builtin_help("inverse").value(), Catch::StartsWith("inv(A: matrix) -> matrix\n  The inverse"));
  CHECK_THAT(builtin_help("inv").value(), Catch::EndsWith("Also called `inverse`.\n"));
  CHECK_FALSE(builtin_help("t(x) %*% y"));
  CHECK_FALSE(builtin_help("no_such_builtin"));
}

}  // namespace
}  // namespace hoplop::hops
