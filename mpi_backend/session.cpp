#include "mpi_backend/session.hpp"

namespace hoplop::mpi {

int run_session(FunctionRef<int()> drive) { return drive(); }

}  // namespace hoplop::mpi
