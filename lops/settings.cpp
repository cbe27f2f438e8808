#include "lops/settings.hpp"

namespace hoplop::lops {

Settings& settings() {
  static Settings instance;
  return instance;
}

}  // namespace hoplop::lops
