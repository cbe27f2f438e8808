#include "runtime/base/ref.hpp"

namespace hoplop {

// Out of line, so that the many places that drop a share stay small.
void Object::destroy() const { delete this; }

}  // namespace hoplop
