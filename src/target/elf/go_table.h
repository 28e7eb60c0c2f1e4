#pragma once

#include "conclevel/base/go_table.h"
#include "src/target/elf/elf_file.h"

namespace conclevel::target {

// By link-time address, and empty unless the file has Go code. `file` must outlive it.
GoTable go_table_of(const ElfFile& file);

}  // namespace conclevel::target
