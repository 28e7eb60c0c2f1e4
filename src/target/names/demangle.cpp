#include "src/target/names/demangle.h"

#include <cctype>

#include "src/target/names/libiberty.h"
#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

constexpr size_t kLongestArguments = 18;  // with their brackets

// Removes and returns the bracketed text that `text` begins with.
std::string_view take_group(std::string_view& text) {
  // Inside parentheses, < and > may be operators.
  int round = 0;
  int other = 0;
  size_t end = 0;
  while (end < text.size()) {
    const char c = text[end++];
    round += (c == '(') - (c == ')');
    if (round == 0)
      other += (c == '<' || c == '[' || c == '{') - (c == '>' || c == ']' || c == '}');
    if (round <= 0 && other <= 0) break;
  }
  const std::string_view group = text.substr(0, end);
  text.remove_prefix(end);
  return group;
}

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool is_identifier_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// What follows the word "operator", whose brackets and spaces are not syntax.
std::string_view take_operator(std::string_view& text) {
  size_t size = 2;
  if (text.starts_with(' ')) {
    size = text.find_first_of("(<");
  } else if (!text.starts_with("()") && !text.starts_with("[]")) {
    size = text.find_first_not_of("+-*/%^&|~!=<>,");
  }
  const std::string_view name = text.substr(0, size);
  text.remove_prefix(name.size());
  if (text.starts_with(" <")) text.remove_prefix(1);
  return name;
}

// GCC's ".cold", ".isra.0" and "._omp_fn.0", and the ".1" of a static variable in a C function.
// Go's names have dots of their own.
std::string_view without_clone_suffix(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos || dot == 0) return name;
  const std::string_view suffix = name.substr(dot + 1);
  const bool clone = suffix == "cold" || suffix == "localalias" || to_number<unsigned>(suffix) ||
                     starts_with_any(suffix, {"cold.", "isra.", "part.", "constprop.", "lto_priv.",
                                              "llvm.", "_omp_fn."});
  if (clone) return name.substr(0, dot);
  return name.ends_with(".abi0") ? name.substr(0, name.size() - 5) : name;
}

// For a symbol that the demangler refuses: its start, as far as its first template arguments.
std::string leading_scopes(std::string_view rest) {
  std::string name;
  const size_t start = std::min(rest.find_first_not_of("_ZNKVROL"), rest.size());
  const bool nested = has_part(rest.substr(0, start), "N");
  rest.remove_prefix(start);
  if (skip(rest, "St")) name = "std";
  while (true) {
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const auto size = to_number<size_t>(rest.substr(0, digits));
    if (!size || *size > rest.size() - digits) break;
    const std::string_view part = rest.substr(digits, *size);
    if (!part.starts_with("_GLOBAL__N")) name.append(name.empty() ? "" : "::").append(part);
    rest.remove_prefix(digits + *size);
    if (!nested) break;  // parameters follow
  }
  return !name.empty() && rest.starts_with('I') ? name + "<...>" : name;
}

// Removes and returns the text up to a closing bracket or " as ", outside any brackets.
std::string_view take_rust_type(std::string_view& text) {
  int depth = 0;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    const bool closes = text[end] == '>' && (end == 0 || text[end - 1] != '-');
    if (depth == 0 && (closes || text.substr(end).starts_with(" as "))) break;
    depth += (text[end] == '<') - closes;
  }
  const std::string_view type = text.substr(0, end);
  text.remove_prefix(end);
  return type;
}

// Without generic arguments, and the numbers of closures.
std::string plain_rust_path(std::string_view path) {
  std::string out;
  while (!path.empty()) {
    if (skip(path, "::<") || skip(path, "<")) {
      while (take_rust_type(path), skip(path, " as ")) {
      }
      skip(path, ">");
    } else if (skip(path, "::{K#")) {  // an unnamed constant
      take_until(path, '}');
    } else if (skip(path, "#")) {
      path.remove_prefix(std::min(path.find('}'), path.size()));
    } else {
      out += path.front();
      path.remove_prefix(1);
    }
  }
  return out;
}

// A v0 method, "<Type<T> as Trait>::method", goes by its type, or its trait if the type has no
// path.
std::string shortened_rust(std::string_view name) {
  if (!skip(name, "<")) return plain_rust_path(name);
  std::string_view type = take_rust_type(name);
  const std::string_view trait = skip(name, " as ") ? take_rust_type(name) : "";
  skip(name, ">");
  while (skip(type, "&") || skip(type, "mut ") || skip(type, "dyn ")) {
  }
  std::string owner = shortened_rust(type);  // it may be local to a method
  if (owner.empty() || !is_identifier_part(owner.front()) || !has_part(owner, "::")) {
    owner = trait.empty() ? "<" + owner + ">" : plain_rust_path(trait);
  }
  return owner + plain_rust_path(name);
}

// Empty if it is no mangled name.
std::string demangled(std::string_view symbol) {
  const std::string_view whole = symbol.substr(0, symbol.find('.'));  // without a clone's suffix
  if (symbol.starts_with("_R")) return shortened_rust(demangled_rust(whole));
  if (!symbol.starts_with("_Z")) return {};
  // Rust's legacy names are valid C++ ones too. They have no generic arguments, and may have dots.
  if (std::string name = demangled_rust(symbol); !name.empty()) return name;
  const std::string name = demangled_cxx(whole);
  return name.empty() ? leading_scopes(whole) : shortened(name);
}

}  // namespace

std::string shortened(std::string_view name) {
  std::string out;
  while (!name.empty()) {
    if (skip(name, "(anonymous namespace)::")) continue;
    const char c = name.front();
    const bool word_start = out.empty() || !is_identifier_part(out.back());
    if (word_start && name.size() > 8 && !is_identifier_part(name[8]) && skip(name, "operator")) {
      const std::string_view which = take_operator(name);
      if (which == "()" && out.ends_with("}::")) {
        out.resize(out.size() - 2);  // to call a lambda is all that one does with it
        if (name.starts_with('<')) take_group(name);
      } else {
        out.append("operator").append(which);
      }
    } else if (word_start && skip(name, "$_")) {  // clang's lambdas
      while (!name.empty() && is_identifier_part(name.front())) name.remove_prefix(1);
      out += "{lambda}";
    } else if (c == '{') {
      const std::string_view group = take_group(name);
      out += group.starts_with("{lambda") ? "{lambda}" : group;
    } else if (c == '<') {
      const std::string_view group = take_group(name);
      out += group.size() <= kLongestArguments ? group : "<...>";
    } else if (c == '(' || c == '[') {
      take_group(name);
      while (skip(name, " const") || skip(name, " volatile") || skip(name, " &&") ||
             skip(name, " &")) {
      }
    } else {
      name.remove_prefix(1);
      if (c != ' ') {
        out += c;
      } else if (!name.starts_with('[')) {
        out.clear();  // that was the return type
      }
    }
  }
  return out.substr(0, kLongestShown);
}

std::string readable_name(std::string_view symbol) {
  if (const std::string name = demangled(symbol); !name.empty())
    return name.substr(0, kLongestShown);
  skip(symbol, "__GI_");  // glibc's aliases for its own use
  return std::string(without_clone_suffix(symbol).substr(0, kLongestShown));
}

}  // namespace conclevel::target
