#include "src/analysis/runtimes/runtimes.h"

namespace conclevel {

// The standard library calls futex itself. Its mutex expects 2, as glibc's does, but through the
// same operation as its condition variable, whose counter can also be 2.
Runtime rust_runtime() {
  return {.locks = {{.functions = {"Mutex::lock", "Mutex<T>::lock", "Mutex::spin",
                                   "RwLock::read_contended", "RwLock::write_contended"}}}};
}

}  // namespace conclevel
