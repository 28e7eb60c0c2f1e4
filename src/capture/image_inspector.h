#pragma once

#include "conclevel/decode/retries.h"
#include "src/capture/image_target.h"
#include "src/capture/inspector.h"

namespace conclevel {

// The Inspector of a real process.
class ImageInspector final : public Inspector, private CodeSource {
 public:
  ImageInspector(Pid pid, Image::Options options);

  bool still_running() override { return image_.still_running(); }
  void refresh() override { image_.refresh(); }
  const runtime::Runtimes& runtimes() override;
  std::vector<runtime::Reader*> readers() override;

  Decoded decode(const cl_registers& registers) override;
  Stack frames_at(Address instruction) override { return image_.frames_at(instruction); }
  Stack unwind(const cl_registers& raw, std::span<const std::uint8_t> copy, Address code) override;
  std::vector<std::uint8_t> copy_stack(const Registers& registers) override;
  Sleeper unwind_sleeper(const Registers& registers, std::span<const std::uint8_t> copy,
                         Call call) override;
  Pid owner_of(const OpenWait& wait, const Stack& stack) override;

  Place place_of(Address address) override { return image_.place_of(address); }
  std::string descriptor_name(int fd) override { return image_.descriptor_name(fd); }
  Address shared_identity(Address address) override;
  std::vector<std::string> take_notes() override { return image_.take_notes(); }

 private:
  void forget_unmapped_code();
  size_t read(Address address, std::span<std::uint8_t> into) override;
  std::optional<Address> function_start(Address address) override;
  bool may_change(Address address) override;

  Image image_;
  ImageTarget target_{image_};
  runtime::Runtimes runtimes_;
  unsigned runtimes_generation_ = 0;
  std::map<const runtime::Runtime*, std::unique_ptr<runtime::Reader>> readers_;
  Decoder decoder_;
  RetryFinder retries_{kHostArch, *this, [this](Address at) { return image_.function_name(at); }};
  unsigned decoded_generation_ = 0;
  double rechecked_ = 0;
};

}  // namespace conclevel
