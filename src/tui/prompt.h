#pragma once

#include "src/tui/session.h"

// The line that the user types on: a filter, an interval, or a position in a recording.
namespace conclevel::tui {

void open_prompt(Session& session, Prompt prompt);
// False if the key is not for the prompt: the selection still moves while a filter is typed.
bool press_in_prompt(Session& session, Key key);

}  // namespace conclevel::tui
