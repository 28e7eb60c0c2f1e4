#include "src/capture/image_inspector.h"

#include <algorithm>
#include <utility>

#include "conclevel/base/clock.h"
#include "conclevel/decode/frames.h"
#include "src/capture/translate.h"

namespace conclevel {
ImageInspector::ImageInspector(Pid pid, Image::Options options)
    : image_(pid, options), decoder_(kHostArch, *this) {
  image_.set_frame_finder([this](Address ip, bool after_call) {
    return find_frame_layout(kHostArch, *this, ip, after_call);
  });
}

void ImageInspector::forget_unmapped_code() {
  if (std::exchange(decoded_generation_, image_.generation()) != image_.generation()) {
    decoder_.forget();
    retries_.forget();
  }
}

Decoded ImageInspector::decode(const cl_registers& registers) {
  // Generated code is seldom replaced, and reading it for each sample costs more than all the rest.
  constexpr double kRecheckSeconds = 0.25;
  forget_unmapped_code();
  if (const double now = monotonic_now(); now - rechecked_ >= kRecheckSeconds) {
    rechecked_ = now;
    decoder_.recheck();
  }
  return decoder_.decode(registers_in(registers));
}

Stack ImageInspector::unwind(const cl_registers& raw, std::span<const std::uint8_t> copy,
                             Address code) {
  const Registers registers = registers_in(raw);
  const size_t below = std::min<size_t>(stack_pointer(registers) % CL_STACK_CHUNK, copy.size());
  Stack stack = image_.unwind(registers, copy.subspan(below));
  if (code == 0 || code == raw.ip) return stack;
  const size_t sampled = std::min(image_.frames_at(raw.ip).size(), stack.size());
  Stack charged = image_.frames_at(code);
  charged.insert(charged.end(), stack.begin() + static_cast<std::ptrdiff_t>(sampled), stack.end());
  return charged;
}

std::vector<std::uint8_t> ImageInspector::copy_stack(const Registers& registers) {
  // Deeper than a hook can afford to copy: a runtime's own frames come far out.
  constexpr size_t kSleeperStackBytes = 32 << 10;
  std::vector<std::uint8_t> copy(kSleeperStackBytes);
  copy.resize(image_.read(stack_pointer(registers), copy));
  return copy;
}

Inspector::Sleeper ImageInspector::unwind_sleeper(const Registers& registers,
                                                  std::span<const std::uint8_t> copy, Call call) {
  if (call != Call::sleep) return {image_.unwind(registers, copy)};
  std::vector<CallSite> sites;
  Stack stack = image_.unwind(registers, copy, &sites);
  forget_unmapped_code();
  return {std::move(stack), retries_.is_retrying(sites, {stack_pointer(registers), copy})};
}

Pid ImageInspector::owner_of(const OpenWait& wait, const Stack& stack) {
  if (!image_.still_running()) return 0;
  for (const runtime::Runtime* runtime : runtimes()) {
    if (runtime->owner_of == nullptr) continue;
    if (const Pid owner = runtime->owner_of(target_, wait, stack)) return owner;
  }
  return 0;
}

const runtime::Runtimes& ImageInspector::runtimes() {
  if (std::exchange(runtimes_generation_, image_.generation()) != image_.generation()) {
    runtimes_ = runtime::detect_runtimes(target_);
  }
  return runtimes_;
}

std::vector<runtime::Reader*> ImageInspector::readers() {
  std::vector<runtime::Reader*> readers;
  for (const runtime::Runtime* runtime : runtimes()) {
    if (runtime->open_reader == nullptr) continue;
    auto& reader = readers_[runtime];
    if (!reader) reader = runtime->open_reader(target_);
    if (GeneratedCode* code = reader->generated_code()) image_.set_generated_code(code);
    readers.push_back(reader.get());
  }
  return readers;
}

Address ImageInspector::shared_identity(Address address) {
  const auto location = image_.shared_location(address);
  if (!location) return address;
  // The place within the page is kept, and with it the cache line and the word.
  constexpr Address kPage = 4096;
  constexpr Address kGolden = 0x9e3779b97f4a7c15;
  const Address file = (location->device * kGolden ^ location->inode) * kGolden;
  return kSharedObject | ((file & ~(kPage - 1)) + location->offset);
}

size_t ImageInspector::read(Address address, std::span<std::uint8_t> into) {
  return image_.read(address, into);
}

std::optional<Address> ImageInspector::function_start(Address address) {
  return image_.function_start(address);
}

bool ImageInspector::may_change(Address address) {
  return !image_.in_file(address);
}

}  // namespace conclevel
