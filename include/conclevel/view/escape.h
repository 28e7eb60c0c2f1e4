#pragma once

#include <string>
#include <string_view>

// Makes the target's strings safe to show. Every view does this itself; call it for anything else
// that prints a name, such as an error message.
namespace conclevel {

// Valid UTF-8 that a terminal only prints. Controls, bytes that are not UTF-8, and characters that
// are invisible or reorder text become "\n", "\x1b", "\u202e"; without `unicode`, so does all that
// is not ASCII. Escaping twice changes nothing more.
std::string escape(std::string_view bytes, bool unicode = true);

// The terminal columns that escaped text takes, whatever the locale.
int columns(std::string_view text);
// The longest start of escaped text that fits.
std::string_view prefix_within(std::string_view text, int width);

}  // namespace conclevel
