#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <catch2/catch.hpp>

#include "interpreter/cli/driver.hpp"
#include "interpreter/cli/options.hpp"
#include "interpreter/run/machine.hpp"

namespace hoplop {
namespace {

using Catch::Contains;

// The report of the error that ends a script; empty if none does.
std::string failure_of(const std::string& text) {
  try {
    Program program({.name = "t.dml", .text = text});
    Machine(program, program.main()).run(program.main().steps[0].edges[0]);
    return "";
  } catch (const Error& error) {
    return source_map().report(error, {});
  }
}

std::string repeated(const std::string& piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

struct Fault {
  const char* script;
  const char* message;
};

void check_faults(std::initializer_list<Fault> faults, const std::string& prelude = "") {
  for (const auto& [script, message] : faults) {
    CAPTURE(script);
    CHECK_THAT(failure_of(script + prelude), Contains(message));
  }
}

TEST_CASE("syntax errors say where and why") {
  check_faults({
      {"a.b = 1", "1:1: error: 'a.b' is not a builtin"},
      {"_x = 1", "1:1: error: unexpected character '_'"},
      {"x = 'é' + “a”", "1:11: error: unexpected character '“'"},
      {"\xFF\xFEx", "not UTF-8"},
      {"x = 1\ny = 'open\n\n", "2:5: error: this string is never closed"},
      {"/* open", "never closed"},
      {"if (1) {\nx = 1", "1:8: error: this '{' is never closed"},
      {"x = (1 +\n\n", "1:9: error: expected an expression, but the file ends"},
      {R"(x = "\q")", "1:6: error: unknown escape"},
      {"x = 9223372036854775808", "does not fit in 64 bits"},
      {"x = 1:3", "use seq(a, b)"},
      {"a = 1; if (a<-1) a = 2", "write '< -'"},
      {"a = abs(-1); -2", "expected a statement"},
      {"a = 1; a -= 1", "expected '=', '<-', '+=' or a call"},
      {"a = b = 1", "expected a statement"},
      {"{ a = 1 }", "expected a statement"},
      {"pi = 3", "'pi' is a constant"},
      {"Double = 1", "the reserved word 'Double'"},
      {"for (i in 3) {}", "a loop runs over"},
      {"for (i in seq(from=1, to=2)) {}", "no named arguments"},
      {"parfor (i in 1:2, speed=9) {}", "a loop parameter"},
      {"c = 0; parfor (i in 1:2, check=c) {}", "must be 0 or 1"},
      {"break", "must stand in the body"},
      {"parfor (i in 1:2) break", "must stand in the body"},
      {"if (1) f = function() {}", "top level"},
      {"if (1) source('a') as a", "top level"},
      {"f = function() { return(1) }", "no return statement"},
      {"f = function(x) {}", "expected a type"},
      {"f = function(int x, int x) {}", "declared twice"},
      {"f = function() {}\nf = function() {}", "2:1: error: the function 'f' is already defined at t.dml:1"},
      {"f = externalFunction() return () implemented in (classname='a')", "not supported"},
  });
}

TEST_CASE("names and calls are checked before the run") {
  check_faults(
      {
          {"stop('ran'); x = colsums(1)", "unknown function 'colsums'; did you mean 'colSums'?"},
          {"stop('ran'); x = twise(1)", "did you mean 'twice'?"},
          {"stop('ran'); x = true", "did you mean 'TRUE'?"},
          {"stop('ran'); X[1, 1] = 2", "'X' is not set"},
          {"stop('ran'); x = sherlockPredict(1)", "add -lib"},
          {"stop('ran'); x = $rate", "pass it with -nvargs rate=VALUE"},
          {"stop('ran'); x = a::f()", "sources nothing as 'a'"},
          {"g = 1; f = function() { print(g) }", "a function sees only its parameters"},
          {"source('absent.dml') as a", "1:1: error: cannot find 'absent.dml'"},
          {"x = twice(1, 2)", "1:5: error: twice takes at most 1 argument, but the call gives 2"},
          {"x = twice()", "twice needs the argument 'count'"},
          {"x = twice(cuont=1)", "no parameter 'cuont'; did you mean 'count'?"},
          {"x = twice(1, count=1)", "given twice"},
          {"x = rand(row=1)", "did you mean 'rows'?"},
          {"[a, b] = twice(1)", "twice gives 1 result, but 2 are taken"},
          {"[a, b, c] = remove(list(1), 1)", "remove gives 2 results, but 3 are taken"},
          {"x = print(1)", "print gives no value"},
          {"x = exists(1)", "exists needs a variable"},
      },
      "\ntwice = function(int count) return (int n) { n = 2 * count }");
}

TEST_CASE("faults at run time name their cause") {
  check_faults(
      {
          {"if (time() < 0) x = 1\nprint(x)", "2:7: error: the variable 'x' is not set"},
          {"if (time() < 0) x = 1\nif (x) x = 2", "2:5: error: the variable 'x' is not set"},
          {"if ('yes') x = 1", "this one is a string"},
          {"while (matrix(1, 2, 2)) x = 1", "this one is a 2 x 2 matrix"},
          {"for (i in 1:list()) x = 1", "one is a list"},
          {"for (i in seq(1, 2, 0.5)) x = 1", "0.5 gives 0"},
          {"assert(1 > 2)", "the assertion failed"},
          {"stop(1.5)", "error: 1.5\n"},
          {"x = lineage(1)", "lineage is not supported"},
          {"x = as.double(matrix(1, 2, 1))", "it got a 2 x 1 matrix"},
          {"[a, b] = f(1)", "1:10: error: f did not set its output 'b'"},
          {"a = f('one')", "1:5: error: the string \"one\" is not a number"},
          {"x = eval('g')", "eval finds no function 'g'"},
          {"x = eval('sum', 1)", "cannot call the native builtin"},
          {"x = eval('f', 1)", "the first output of f is a string"},
          {"x = eval('f', 1, 2)", "takes at most 1 argument"},
          {"print('%d %d', 1)", "needs value number 2"},
          {"print('%d', 1.5)", "needs a whole number"},
          {"print('%s', list())", "needs a scalar"},
          {"print('%y', 1)", "unknown conversion '%y'"},
          {"l = list(1); l[2] = 1", "no entry 2 in a list of length 1"},
          {"l = list(a=1, 2); x = l['a']", "its entries have no names"},
          {"l = list(a=1, b=2); x = l['c']", "it has a, b"},
          {"l = list(1, 2); l[1] = l", "wrap it in list()"},
          {"x = append(list(a=1), 2)", "only be given a named entry"},
          {"x = as.scalar(list(1, 2))", "this one has 2"},
          {"r = function() { parfor (i in 1:1) r() }\nr()", "parfor loops nest more than 500 deep"},
      },
      "\nf = function(int n) return (string a, int b) { a = 'a' }");
}

TEST_CASE("scripts may be long, but nest only so deep") {
  CHECK_THAT(failure_of("x = " + repeated("(", 500'000)), Contains("1:1005: error: the script nests more than 1000"));
  CHECK_THAT(failure_of("x = " + repeated("-", 5000) + "1"), Contains("nests more than"));
  CHECK_THAT(failure_of("x = y" + repeated("[1]", 5000)), Contains("nests more than"));
  CHECK_THAT(failure_of(repeated("if (1) ", 5000)), Contains("nests more than"));
  CHECK(failure_of("assert(" + repeated("(1 + ", 400) + "1" + repeated(")", 400) + " == 401)").empty());
  CHECK(failure_of("a = as.integer(time() >= 0); assert(0" + repeated(" + a", 50'000) + " == 50000)").empty());
  CHECK(failure_of("a = time() < 0\n" + repeated("if (a) x = 1 else ", 5000) + "x = 2; assert(x == 2)").empty());
}

TEST_CASE("scripts read as people save them") {
  CHECK(failure_of("\xEF\xBB\xBFx = 1 # note\r\nassert(x == 1)\r\n").empty());
  CHECK(failure_of("").empty());
}

std::size_t count_blocks(const std::string& text) {
  const Program program({.text = text});
  return std::ranges::count_if(program.main().steps, [](const Step& step) { return step.block != nullptr; });
}

TEST_CASE("blocks are as long as they can be") {
  CHECK(count_blocks("x = time(); while (FALSE) {}; if (1 > 2) x = 1 else x += 1; print(x)") == 1);
  CHECK(count_blocks("mode = 'a'; x = time(); if (mode == 'a') x += 1; print(x)") == 1);
  CHECK(count_blocks("f = function(int a) return (int b) { b = a + 1 }\nprint(f(f(time())))") == 1);
  CHECK(count_blocks("x = time(); while (x > 0) x = x %/% 2") == 2);
}

TEST_CASE("a variable is given up after its last use") {
  const Program program({.text = "X = time(); Y = X + 1; X = f(X); for (i in 1:2) print(Y)\n"
                                 "f = function(int n) return (int n) { if (n) n = 0 }"});
  const Function& main = program.main();
  const auto slot_of = [&](const char* name) {
    return std::ranges::find(main.variable_names, name) - main.variable_names.begin();
  };
  const Step& call = *std::ranges::find(main.steps, Exit::Call, &Step::exit);
  CHECK(call.operands[0].is_last_use);
  CHECK(std::ranges::count(call.edges[0].drops, slot_of("X")) == 1);
  const Step& next = *std::ranges::find(main.steps, Exit::ForNext, &Step::exit);
  CHECK(next.block->block().statements[0].terms[0].invariant);
  CHECK(std::ranges::count(next.edges[0].drops, slot_of("Y")) == 0);
  CHECK(std::ranges::count(next.edges[1].drops, slot_of("Y")) == 1);
}

TEST_CASE("a bad command line names the option at fault") {
  const std::pair<std::vector<std::string>, const char*> faults[] = {
      {{"a.dml", "-s", "x = 1"}, "only one script"},
      {{"a.dml", "-treads", "2"}, "unknown option -treads; did you mean 'threads'?"},
      {{"a.dml", "-threads", "0"}, "-threads needs an integer from 1"},
      {{"a.dml", "-memory", "lots"}, "-memory needs a size"},
      {{"a.dml", "-exec", "cloud"}, "singlenode, hybrid or mpi"},
      {{"a.dml", "-lib", "/absent"}, "-lib needs a folder"},
      {{"a.dml", "-config", "/absent.xml"}, "cannot read the configuration"},
      {{"a.dml", "-nvargs", "n"}, "name=value"},
      {{"a.dml", "-nvargs", "n=1", "-args", "1"}, "cannot be used together"},
      {{"-f", "-stats"}, "-f needs its FILE"},
      {{"-w", "8001"}, "no federated mode"},
  };
  for (const auto& [words, message] : faults) CHECK_THROWS_WITH(parse_options(words), Contains(message));
  const Options options = parse_options({"-memory", "2g", "-stats", "a.dml", "-exec", "SPARK", "-optlevel", "0"});
  CHECK(options.file == "a.dml");
  CHECK(options.memory_bytes == 0x1p31);
  CHECK(options.settings.exec == lops::ExecMode::Mpi);
  CHECK_FALSE(options.settings.optimize);
}

TEST_CASE("a failed write to stdout ends the run") {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const int full = open("/dev/full", O_WRONLY);
    dup2(full, STDOUT_FILENO);
    dup2(full, STDERR_FILENO);
    _exit(run_command_line({"-s", "while (TRUE) print(1)"}));
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK((WIFEXITED(status) && WEXITSTATUS(status) == 1));
}

}  // namespace
}  // namespace hoplop
