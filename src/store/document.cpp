#include "src/store/document.h"

#include <fmt/format.h>

#include "conclevel/base/error.h"
#include "src/store/bounds.h"

namespace conclevel::store {
namespace {

class ShapeCheck final : public Json::json_sax_t {
 public:
  bool null() override { return value(); }
  bool boolean(bool) override { return value(); }
  bool number_integer(number_integer_t) override { return value(); }
  bool number_unsigned(number_unsigned_t) override { return value(); }
  bool number_float(number_float_t, const string_t&) override { return value(); }
  bool string(string_t&) override { return value(); }
  bool binary(binary_t&) override { return value(); }
  bool key(string_t&) override { return value(); }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool parse_error(size_t position, const std::string&, const Json::exception&) override {
    throw Error(fmt::format("a syntax error at byte {}", position));
  }

 private:
  bool value() {
    if (++values_ > kMaxValues) throw Error(fmt::format("more than {} values", kMaxValues));
    return true;
  }
  bool enter() {
    if (++depth_ > kMaxDepth) throw Error(fmt::format("nesting deeper than {} levels", kMaxDepth));
    return value();
  }
  bool leave() {
    --depth_;
    return true;
  }

  size_t values_ = 0;
  size_t depth_ = 0;
};

}  // namespace

void check_document(std::string_view bytes, Json::input_format_t format) {
  ShapeCheck check;
  Json::sax_parse(bytes.begin(), bytes.end(), &check, format);
}

}  // namespace conclevel::store
