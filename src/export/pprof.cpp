#include "conclevel/export/pprof.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <protozero/pbf_builder.hpp>

#include "conclevel/base/error.h"
#include "conclevel/view/escape.h"
#include "conclevel/view/text.h"
#include "src/export/stack_costs.h"

namespace conclevel {
namespace {

// The field numbers of profile.proto, from github.com/google/pprof.
using Tag = protozero::pbf_tag_type;
enum class ProfileField : Tag {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  period_type = 11,
  period = 12,
  comment = 13,
  default_sample_type = 14
};
enum class TypeField : Tag { type = 1, unit = 2 };
enum class SampleField : Tag { location_id = 1, value = 2, label = 3 };
enum class LabelField : Tag { key = 1, str = 2 };
enum class MappingField : Tag {
  id = 1,
  filename = 5,
  has_functions = 7,
  has_filenames = 8,
  has_line_numbers = 9
};
enum class LocationField : Tag { id = 1, mapping_id = 2, line = 4 };
enum class LineField : Tag { function_id = 1, line = 2 };
enum class FunctionField : Tag { id = 1, name = 2, filename = 4 };

template <typename Field>
using Message = protozero::pbf_builder<Field>;

// A recording may hold any number.
std::int64_t rounded(double number) {
  return number > 0 ? std::llround(std::min(number, 9e18)) : 0;
}

std::int64_t nanos(double seconds) {
  return rounded(seconds * 1e9);
}

std::string gzipped(std::string bytes) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{};
  int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL,
                            Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  if (status == Z_OK) status = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END)
    throw Error(std::string("cannot compress the profile: ") + zError(status));
  return packed;
}

// Strings, functions and locations are written once, when they are first used.
class ProfileWriter {
 public:
  explicit ProfileWriter(const Report& report) {
    string_id("");
    add_type(ProfileField::sample_type, "contentions", "count");
    add_type(ProfileField::sample_type, "delay", "nanoseconds");
    add_type(ProfileField::period_type, "contentions", "count");
    profile_.add_int64(ProfileField::period, 1);
    profile_.add_int64(ProfileField::default_sample_type, string_id("delay"));
    profile_.add_int64(ProfileField::time_nanos, nanos(report.started));
    profile_.add_int64(ProfileField::duration_nanos, nanos(report.seconds));
    profile_.add_int64(ProfileField::comment, string_id(verdict_line(report, true)));

    // Its flags tell a reader that there is nothing left to look up in the program's file.
    const auto name = string_id(report.comm);
    Message<MappingField> mapping(profile_, ProfileField::mapping);
    mapping.add_uint64(MappingField::id, kMapping);
    mapping.add_int64(MappingField::filename, name);
    for (const auto flag : {MappingField::has_functions, MappingField::has_filenames,
                            MappingField::has_line_numbers}) {
      mapping.add_bool(flag, true);
    }
  }

  void add_type(ProfileField field, const char* type, const char* unit) {
    const auto ids = std::pair(string_id(type), string_id(unit));
    Message<TypeField> message(profile_, field);
    message.add_int64(TypeField::type, ids.first);
    message.add_int64(TypeField::unit, ids.second);
  }

  // There is a value for each sample type.
  void add_sample(const StackCost& cost, const std::vector<std::int64_t>& values) {
    std::vector<std::uint64_t> locations;
    for (const Frame& frame : cost.frames) locations.push_back(location_id(frame));
    if (locations.empty()) locations.push_back(location_id({"[no stack]"}));
    const auto labels = labels_of(cost);

    Message<SampleField> sample(profile_, ProfileField::sample);
    sample.add_packed_uint64(SampleField::location_id, locations.begin(), locations.end());
    sample.add_packed_int64(SampleField::value, values.begin(), values.end());
    for (const auto& [key, text] : labels) {
      Message<LabelField> label(sample, SampleField::label);
      label.add_int64(LabelField::key, key);
      label.add_int64(LabelField::str, text);
    }
  }

  std::string finish() const { return gzipped(bytes_); }

 private:
  static constexpr std::uint64_t kMapping = 1;

  std::map<std::int64_t, std::int64_t> labels_of(const StackCost& cost) {
    std::map<std::int64_t, std::int64_t> labels;
    const auto set = [&](const char* key, std::string_view text) {
      labels[string_id(key)] = string_id(text);
    };
    if (cost.waiting != nullptr) {
      set("role", name_of(cost.waiting->role));
      if (cost.waiting->object) set("object", cost.waiting->object->name);
    }
    if (cost.finding != nullptr) {
      set("level", std::to_string(cost.finding->level));
      set("pattern", name_of(cost.finding->pattern));
      set("object", cost.finding->object.name);
    }
    return labels;
  }

  // Escaped, since a reader prints them on a terminal.
  std::int64_t string_id(std::string_view text) {
    const auto [entry, fresh] = strings_.try_emplace(escape(text), strings_.size());
    if (fresh) profile_.add_string(ProfileField::string_table, entry->first);
    return entry->second;
  }

  std::uint64_t function_id(const Frame& frame) {
    const auto name = string_id(describe({frame.function, "", 0, frame.module, frame.offset}));
    const auto file = string_id(frame.file.empty() ? frame.module : frame.file);
    const auto [entry, fresh] = functions_.try_emplace({name, file}, functions_.size() + 1);
    if (fresh) {
      Message<FunctionField> function(profile_, ProfileField::function);
      function.add_uint64(FunctionField::id, entry->second);
      function.add_int64(FunctionField::name, name);
      function.add_int64(FunctionField::filename, file);
    }
    return entry->second;
  }

  // A location has no address, so that two builds of a program compare line by line.
  std::uint64_t location_id(const Frame& frame) {
    const auto function = function_id(frame);
    const auto [entry, fresh] =
        locations_.try_emplace({function, frame.line}, locations_.size() + 1);
    if (fresh) {
      Message<LocationField> location(profile_, ProfileField::location);
      location.add_uint64(LocationField::id, entry->second);
      location.add_uint64(LocationField::mapping_id, kMapping);
      Message<LineField> line(location, LocationField::line);
      line.add_uint64(LineField::function_id, function);
      line.add_int64(LineField::line, frame.line);
    }
    return entry->second;
  }

  std::string bytes_;
  Message<ProfileField> profile_{bytes_};
  std::map<std::string, std::int64_t> strings_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, int>, std::uint64_t> locations_;
};

}  // namespace

std::string to_pprof(const Report& report) {
  ProfileWriter profile(report);
  // Under `delay`, idle waits would bury the lost time, and those of findings would count twice.
  profile.add_type(ProfileField::sample_type, "wait", "nanoseconds");
  for (const StackCost& cost : lost_by_waiter(report)) {
    profile.add_sample(cost, {rounded(cost.count), nanos(cost.seconds), 0});
  }
  for (const StackCost& cost : waits_by_stack(report)) {
    profile.add_sample(cost, {0, 0, nanos(cost.seconds)});
  }
  return profile.finish();
}

std::string to_holders_pprof(const Report& report) {
  ProfileWriter profile(report);
  for (const StackCost& cost : lost_by_holder(report)) {
    profile.add_sample(cost, {rounded(cost.count), nanos(cost.seconds)});
  }
  return profile.finish();
}

}  // namespace conclevel
