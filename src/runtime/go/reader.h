#pragma once

#include "conclevel/runtime/reader.h"

namespace conclevel::runtime::go {

std::unique_ptr<Reader> open_reader(Target& target);

}  // namespace conclevel::runtime::go
