// scrub_recording FROM TO [OLD=NEW...]: copies a recording without the name of its machine, and
// with each OLD text in its paths and notes replaced. A recording goes through this before it is
// committed.
#include <fcntl.h>
#include <fmt/format.h>

#include <span>

#include "conclevel/store/recording.h"

namespace conclevel {
namespace {

using Replacements = std::vector<std::pair<std::string, std::string>>;

void scrub(std::string& text, const Replacements& replacements) {
  for (const auto& [old, fresh] : replacements) {
    for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at)) {
      text.replace(at, old.size(), fresh);
      at += fresh.size();
    }
  }
}

void scrub(Snapshot& snapshot, const Replacements& replacements) {
  for (ProcessSlice& process : snapshot.processes) {
    for (Stack& stack : process.stacks) {
      for (Frame& frame : stack) scrub(frame.file, replacements);
    }
    for (NamedObject& named : process.names) scrub(named.place.region, replacements);
    for (std::string& note : process.notes) scrub(note, replacements);
    if (process.quota) process.quota->cgroup = "/example";
  }
  // Other programs of the machine, whose names are no part of the case.
  for (Rival& rival : snapshot.rivals) rival.name = "other";
}

void copy_scrubbed(const std::string& from, const std::string& to, const Replacements& changes) {
  RecordingReader reader(from);
  TraceInfo info = reader.info();
  info.host = "example";
  info.kernel = info.kernel.substr(0, info.kernel.find_first_of("-+"));
  for (std::string& note : info.notes) scrub(note, changes);
  RecordingWriter writer(Fd(open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644)),
                         info);
  while (auto entry = reader.next()) {
    if (auto* snapshot = std::get_if<Snapshot>(&*entry)) {
      scrub(*snapshot, changes);
      writer.append(*snapshot);
    } else {
      writer.mark_refresh();
    }
  }
  writer.finish();
}

}  // namespace
}  // namespace conclevel

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 2) throw std::invalid_argument("usage: FROM TO [OLD=NEW...]");
  conclevel::Replacements replacements;
  for (const std::string& pair : std::span(arguments).subspan(2)) {
    const size_t sign = pair.find('=');
    if (sign == 0 || sign == std::string::npos)
      throw std::invalid_argument(pair + " is not OLD=NEW");
    replacements.emplace_back(pair.substr(0, sign), pair.substr(sign + 1));
  }
  conclevel::copy_scrubbed(arguments[0], arguments[1], replacements);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "scrub_recording: {}\n", error.what());
  return 1;
}
