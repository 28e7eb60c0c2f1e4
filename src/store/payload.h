#pragma once

#include <string>
#include <string_view>

#include "conclevel/model/snapshot.h"

// The contents of records, as MessagePack. Errors are phrases that complete "it has ...".
namespace conclevel::store {

// These throw Error for what is too large to be read back.
std::string pack(const TraceInfo& info);
std::string pack(const Snapshot& snapshot);

// These throw Error for anything that analysis could not trust.
TraceInfo unpack_info(std::string_view payload);
Snapshot unpack_snapshot(std::string_view payload);

// Fills in what that version left unsaid.
void upgrade_from_version_1(Snapshot& snapshot);

}  // namespace conclevel::store
