#pragma once

#include "src/tui/session.h"

// The rows of each table, filtered and in the order that its cursor asks for.
namespace conclevel::tui {

std::vector<const ProcessView*> arrange(const std::vector<ProcessView>& rows, const Cursor& cursor);
std::vector<const Finding*> arrange(const std::vector<Finding>& rows, const Cursor& cursor);
std::vector<const ThreadRow*> arrange(const std::vector<ThreadRow>& rows, const Cursor& cursor);

// What a row is known by from one refresh to the next.
std::string id_of(const ProcessView& process);
std::string id_of(const Finding& finding);
std::string id_of(const ThreadRow& thread);

}  // namespace conclevel::tui
