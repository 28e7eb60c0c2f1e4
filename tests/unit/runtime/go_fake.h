#pragma once

#include "conclevel/model/registers.h"
#include "src/runtime/go/reader.h"
#include "tests/unit/runtime/fake_target.h"

namespace conclevel::test {

// The memory of a small Go program, for either processor. Its structures have other offsets than
// any release, so a reader works only if it takes them from the descriptions.
class FakeGo {
 public:
  static constexpr Address kText = 0x400000, kTable = 0x500000, kTypes = 0x600000, kData = 0x700000;
  static constexpr Address kCount = kData + 0x400, kList = kData + 0x408;
  static constexpr Address kFunctionSize = 64, kFrameSize = 32;
  // Of a `g`, a `sudog` and a channel.
  static constexpr Address kSp = 24, kPc = 32, kLink = 40, kStatus = 64, kTurns = 69, kId = 72,
                           kStartedAt = 80, kWaiting = 88, kGoroutineSize = 96;
  static constexpr Address kOwner = 0, kNextCase = 8, kChannel = 16;
  static constexpr Address kCapacity = 0, kElementSize = 8, kElement = 16, kReceivers = 24;
  static constexpr std::uint32_t kRunnable = 1, kRunning = 2, kWaits = 4, kDead = 6;

  struct Call {
    std::string function;
    Address argument = 0;
  };
  using Calls = std::vector<Call>;  // innermost first

  explicit FakeGo(Arch arch = Arch::x86_64) : arm64_(arch == Arch::arm64) {
    FakeTarget::File& file = target.add_file("server", true);
    file.sections[".noptrdata"] = {kData, 0x400};
    file.segments = {{{kData, 0x500}, true}};
    target.map(kData, 0x500);
    write_functions();
    write_types();
    write_code();
    // The module's description, by word: the table, its names, the code and the types.
    for (const auto& [word, value] : std::map<Address, Address>{{0, kTable},
                                                                {1, kTable + 72},
                                                                {2, 1},
                                                                {3, 1},
                                                                {22, kText},
                                                                {37, kTypes},
                                                                {38, types_end_}}) {
      target.put(kData + 64 + 8 * word, value);
    }
    spawn(kWaits, {{"runtime.gopark"}, {"runtime.bgsweep"}});
  }

  static Calls locking(Address mutex, const std::string& caller = "main.update") {
    return {{"runtime.gopark"},
            {"runtime.semacquire1", mutex + 4},
            {"sync.(*Mutex).lockSlow", mutex},
            {caller}};
  }

  // A reader may join the reads of neighbours, so each region ends with a page that is not used.
  Address allocate(size_t size) {
    constexpr size_t kPage = 4096;
    size = (size + 15) / 16 * 16;
    if (size > free_.size) free_ = {target.allocate(size + 2 * kPage), size + kPage};
    const Address start = free_.start;
    free_ = {start + size, free_.size - size};
    return start;
  }

  // Returns its `g`.
  Address spawn(std::uint32_t status, const Calls& calls) {
    const Address g = allocate(kGoroutineSize);
    goroutines_.push_back(g);
    target.put(g + kStatus, status);
    target.put(g + kId, Address{goroutines_.size()});
    target.put(g + kStartedAt, pc_in(calls.back().function));
    stop_at(g, calls);
    if (goroutines_.size() > room_) {
      list_ = allocate((room_ = 2 * goroutines_.size()) * 8);
      target.write(list_,
                   {reinterpret_cast<const char*>(goroutines_.data()), goroutines_.size() * 8});
    }
    target.put(list_ + 8 * (goroutines_.size() - 1), g);
    target.put(kList, list_);
    target.put(kCount, Address{goroutines_.size()});
    return g;
  }

  // Gives the goroutine a new stack, laid out as its processor would.
  void stop_at(Address g, const Calls& calls) {
    const size_t size = (calls.size() + 1) * (kFrameSize + 16);
    const Address bottom = allocate(size);
    Address sp = bottom;
    Address return_slot = g + kPc;
    for (const Call& call : calls) {
      target.put(return_slot, pc_in(call.function));
      const Address above = sp + frame_size_of(call.function);
      if (call.argument != 0) target.put(above + 8, call.argument);
      if (!arm64_) {
        return_slot = above;
        sp = above + 8;
        continue;
      }
      // A function without a frame has its return address in the link register, which an
      // interruption saves below its stack.
      return_slot = above > sp ? sp : sp == bottom ? g + kLink : sp - 16;
      sp = above + (call.function == "runtime.asyncPreempt" ? 16 : 0);
    }
    target.put(return_slot, pc_in("runtime.goexit"));
    target.put(g, std::array{bottom, sp + 16});
    target.put(g + kSp, bottom);
  }

  Address make_channel(Address capacity) {
    const Address channel = allocate(64);
    target.put(channel + kCapacity, capacity);
    target.put(channel + kElementSize, std::uint16_t{8});
    target.put(channel + kElement, word_type_);
    target.put(channel + kReceivers, channel);
    return channel;
  }
  Address spawn_receiver(Address channel, const std::string& caller = "main.session") {
    const Address g = spawn(kWaits, {{"runtime.gopark"}, {"runtime.chanrecv"}, {caller}});
    const Address sudog = allocate(32);
    target.put(sudog + kOwner, g);
    target.put(sudog + kChannel, channel);
    target.put(g + kWaiting, sudog);
    return g;
  }

  // Looks are a tenth of a second apart.
  runtime::Look look() { return reader_->look(now_ += 0.1, {}, {}); }

  FakeTarget target;

 private:
  static inline const std::vector<std::string> kFunctions{
      "runtime.forEachGRace",
      "runtime.goexit",
      "runtime.gopark",
      "runtime.bgsweep",
      "runtime.asyncPreempt",
      "runtime.semacquire1",
      "runtime.chanrecv",
      "runtime.selectgo",
      "sync.(*Mutex).lockSlow",
      "golang.org/x/sync/semaphore.(*Weighted).Acquire",
      "main.update",
      "main.session",
      "main.leaf"};

  static Address pc_in(const std::string& function) {
    return kText + (std::ranges::find(kFunctions, function) - kFunctions.begin()) * kFunctionSize +
           8;
  }
  static Address frame_size_of(const std::string& function) {
    return function == "main.leaf" ? 0 : kFrameSize;
  }

  void write_functions() {
    constexpr Address kNames = 72, kValues = 512, kRows = 528, kRecords = 128, kRecordSize = 44;
    const auto count = static_cast<std::uint32_t>(kFunctions.size());
    target.map(kTable, kRows + kRecords + count * kRecordSize);
    const Address instruction_unit = arm64_ ? 4 : 1;
    target.put(kTable, std::array<Address, 9>{0x08000000fffffff1 | instruction_unit << 48, count, 0,
                                              0, kNames, kValues, kValues, kValues, kRows});
    // Two tables of the stack's use, each one run: none, and kFrameSize.
    target.put(kTable + kValues,
               std::array<std::uint8_t, 7>{0, 2, 64, 0, 2 * (kFrameSize + 1), 64, 0});
    std::uint32_t name = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::string& function = kFunctions[i];
      const std::uint32_t entry = i * kFunctionSize, record = kRecords + i * kRecordSize;
      target.write(kTable + kNames + name, function);
      target.put(kTable + kRows + 8 * i, std::array{entry, record});
      target.put(kTable + kRows + record,
                 std::array{entry, name, 0U, 0U, frame_size_of(function) == 0 ? 1U : 4U});
      name += function.size() + 1;
      target.frames[kText + entry] = {{.function = function,
                                       .library = !function.starts_with("main."),
                                       .language = Language::go}};
    }
    target.put(kTable + kRows + 8 * count, static_cast<std::uint32_t>(count * kFunctionSize));
  }

  Address take_type_bytes(size_t size) {
    return std::exchange(types_end_, types_end_ + (size + 7) / 8 * 8);
  }
  Address add_name(const std::string& name) {
    const Address at = take_type_bytes(name.size() + 2);
    target.write(at + 1, static_cast<char>(name.size()) + name);
    return at;
  }
  Address add_type(const std::string& name, Address size, std::uint8_t kind = 0) {
    const auto spelt = static_cast<std::uint32_t>(add_name("*" + name) - kTypes);
    const Address type = take_type_bytes(72);
    target.put(type, size);
    target.put(type + 20, std::array<std::uint8_t, 4>{2, 0, 0, kind});
    target.put(type + 40, spelt);
    return type;
  }
  // Each field is a name and a size, and follows the last without a gap.
  void add_struct(const std::string& name,
                  const std::vector<std::pair<std::string, Address>>& fields) {
    const Address table = take_type_bytes(24 * fields.size());
    Address offset = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto& [field, size] = fields[i];
      target.put(table + 24 * i, std::array{add_name(field), add_type("field", size), offset});
      offset += size;
    }
    target.put(add_type(name, offset, 25) + 56, std::array{table, Address{fields.size()}});
  }
  void write_types() {
    target.map(kTypes, 5120);
    word_type_ = add_type("int", 8);
    add_struct("runtime.gobuf", {{"sp", 8}, {"pc", 8}, {"lr", 8}});
    add_struct("runtime.g", {{"stack", 16},
                             {"m", 8},
                             {"sched", 24},
                             {"syscallsp", 8},
                             {"syscallpc", 8},
                             {"atomicstatus", 4},
                             {"waitreason", 1},
                             {"trackingSeq", 1},
                             {"_", 2},
                             {"goid", 8},
                             {"gopc", 8},
                             {"waiting", 8}});
    add_struct("runtime.sudog", {{"g", 8}, {"waitlink", 8}, {"c", 8}, {"elem", 8}});
    add_struct("runtime.hchan", {{"dataqsiz", 8},
                                 {"elemsize", 2},
                                 {"_", 6},
                                 {"elemtype", 8},
                                 {"recvq", 16},
                                 {"sendq", 16}});
    add_struct("runtime.m", {{"procid", 8}});
  }

  // runtime.forEachGRace, which loads the count and then the list.
  void write_code() {
    target.map(kText, kFunctionSize);
    Address at = kText;
    for (const Address global : {kCount, kList}) {
      const auto pages = static_cast<std::uint32_t>((global - kText) >> 12);
      const auto within = static_cast<std::uint32_t>(global & 0xfff);
      if (arm64_) {
        target.put(at, std::array{0x90000001 | (pages & 3) << 29 | pages >> 2 << 5,
                                  0x91000021 | within << 10});
      } else {
        target.write(at, "\x48\x8b\x0d");
        target.put(at + 3, static_cast<std::int32_t>(global - at - 7));
      }
      at += 12;
    }
  }

  bool arm64_;
  Address types_end_ = kTypes + 8;
  Address word_type_ = 0;
  std::vector<Address> goroutines_;
  Extent free_;
  Address list_ = 0;
  size_t room_ = 0;
  double now_ = 0;
  std::unique_ptr<runtime::Reader> reader_ = runtime::go::open_reader(target);
};

}  // namespace conclevel::test
