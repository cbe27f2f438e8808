#include "interpreter/cli/status.hpp"

#include "interpreter/checkpoint/checkpoints.hpp"
#include "interpreter/run/machine.hpp"
#include "runtime/base/budget.hpp"
#include "runtime/text/output.hpp"

namespace hoplop {

int status_of(FunctionRef<void()> work) {
  try {
    work();
    return 0;
  } catch (const checkpoint::Suspended& stop) {
    write_note(fmt::format("hoplop: note: {}", stop.what()));
    return checkpoint::Suspended::exit_status;
  } catch (const RunError& error) {
    write_note(source_map().report(error, error.calls));
  } catch (const Error& error) {
    write_note(source_map().report(error, {}));
  } catch (const std::bad_alloc& failure) {
    write_note(fmt::format("hoplop: error: {}", message_of(failure)));
  } catch (const std::exception& error) {
    write_note(fmt::format("hoplop: internal error: {}", error.what()));
  }
  return 1;
}

}  // namespace hoplop
