#pragma once

#include "conclevel/runtime/target.h"
#include "conclevel/target/image.h"

namespace conclevel {

// An Image, as the runtimes see it. Reads do not check that the process still runs that image: a
// look makes hundreds, so whoever takes it checks once.
class ImageTarget final : public runtime::Target {
 public:
  explicit ImageTarget(Image& image) : image_(image) {}

  size_t read(Address address, std::span<std::uint8_t> into) override {
    return image_.read_unchecked(address, into);
  }
  void read_many(std::span<MemoryRead> reads) override { image_.read_many_unchecked(reads); }
  std::vector<LoadedFile> files() override { return image_.files(); }
  std::vector<Segment> segments(const LoadedFile& file) override { return image_.segments(file); }
  std::optional<Extent> symbol(const LoadedFile& file, std::string_view name) override {
    return image_.symbol(file, name);
  }
  std::optional<Extent> section(const LoadedFile& file, std::string_view name) override {
    return image_.section(file, name);
  }
  std::string section_bytes(const LoadedFile& file, std::string_view name, size_t most) override {
    return image_.section_bytes(file, name, most);
  }
  Stack frames_at(Address instruction) override { return image_.frames_at(instruction); }
  Place place_of(Address address) override { return image_.place_of(address); }

 private:
  Image& image_;
};

}  // namespace conclevel
