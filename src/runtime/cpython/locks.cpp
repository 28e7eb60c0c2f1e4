// Up to 3.12 each of these objects points to a POSIX semaphore, whose address is the futex word.
// From 3.13 more and more hold a one-byte PyMutex, whose waiters each sleep on a semaphore in their
// own stack, which follows the address that they wait for.
#include "src/runtime/cpython/locks.h"

namespace conclevel::runtime::cpython {
namespace {

struct LockType {
  std::string_view type;
  std::string_view kind;
  Activity activity = Activity::lock;
  Address field = 0;   // of its semaphore or PyMutex, from the end of the header
  bool owned = false;  // its holder is in the next word
};
constexpr Address kBufferLock = 88;
constexpr std::array<LockType, 6> kLockTypes{{
    {"_thread.lock", "threading.Lock"},
    {"_thread.RLock", "threading.RLock", Activity::lock, 0, true},
    {"_queue.SimpleQueue", "SimpleQueue", Activity::receive},
    {"_io.BufferedWriter", "buffered file's lock", Activity::lock, kBufferLock, true},
    {"_io.BufferedReader", "buffered file's lock", Activity::lock, kBufferLock, true},
    {"_io.BufferedRandom", "buffered file's lock", Activity::lock, kBufferLock, true},
}};

constexpr Address kOwnStackBytes = 4096;
constexpr size_t kSearchedWords = 192;
constexpr size_t kMostWords = 4096;
constexpr size_t kMostEnteredPerThread = 64;
constexpr size_t kMostNamingFrames = 8;

const LockType* lock_type(std::string_view name) {
  const auto found = std::ranges::find(kLockTypes, name, &LockType::type);
  return found != kLockTypes.end() ? &*found : nullptr;
}

NativeWait wait_on(const LockType& type, Address object, const Layout& layout) {
  return {type.activity, object, std::string(type.kind),
          type.owned ? object + layout.header + type.field + 8 : 0};
}

std::string key_of(Objects& objects, const std::vector<Objects::Entry>& entries, Address value) {
  const auto found = std::ranges::find(entries, value, &Objects::Entry::value);
  return found != entries.end() ? objects.text(found->key).value_or("") : "";
}

}  // namespace

std::optional<NativeWait> Locks::parked_at(Address address, const ThreadState& state) {
  const Layout& layout = objects_.layout();
  if (address % 8 == 0) {
    const Address object = address - layout.header;
    const LockType* type = lock_type(objects_.type_of(object));
    if (type != nullptr && type->field == 0) return wait_on(*type, object, layout);
  }
  if (!layout.free_threaded) return std::nullopt;
  // While the world is stopped, a thread waits for a change in its own state.
  constexpr Address kStateFields = 64;
  if (address - state.address < kStateFields) return NativeWait{Activity::paused};
  // Without a GIL, every object has a lock in its header.
  constexpr Address kObjectLock = 10;
  const Address object = address - kObjectLock;
  const std::string type = object % 8 == 0 ? objects_.type_of(object) : "";
  if (type.empty()) return std::nullopt;
  return NativeWait{Activity::lock, object, type + "'s own lock"};
}

std::optional<NativeWait> Locks::with_semaphore(Address object, Address semaphore) {
  const Layout& layout = objects_.layout();
  const LockType* type = lock_type(objects_.type_of(object));
  if (type == nullptr || objects_.word(object + layout.header + type->field) != semaphore) {
    return std::nullopt;
  }
  return wait_on(*type, object, layout);
}

// A semaphore does not lead to its object. But the method that waits will need the object again, so
// it is among the words near the top of the stack. 0 if none of them is it.
Address Locks::search_stack(Address stack_pointer, Address semaphore) {
  std::vector<Address> words(kSearchedWords);
  const std::span into(reinterpret_cast<std::uint8_t*>(words.data()), words.size() * 8);
  words.resize(objects_.target().read(stack_pointer, into) / 8);
  std::erase_if(words, [&](Address word) {
    constexpr Address kLowest = 1 << 16, kHighest = Address{1} << 56;
    return word % 8 != 0 || word < kLowest || word >= kHighest ||
           word - stack_pointer < kOwnStackBytes;
  });
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());

  using Fields = std::array<Address, kBufferLock / 8 + 1>;
  std::vector<Fields> fields(words.size());
  std::vector<MemoryRead> reads;
  reads.reserve(words.size());
  for (size_t i = 0; i < words.size(); ++i) {
    reads.push_back({words[i] + objects_.layout().header,
                     {reinterpret_cast<std::uint8_t*>(fields[i].data()), sizeof(Fields)}});
  }
  objects_.target().read_many(reads);
  for (size_t i = 0; i < words.size(); ++i) {
    const bool mentions = fields[i].front() == semaphore || fields[i].back() == semaphore;
    if (mentions && with_semaphore(words[i], semaphore)) return words[i];
  }
  return 0;
}

std::optional<NativeWait> Locks::awaited_by(const KernelThread& thread, const ThreadState& state) {
  if (!thread.wait || thread.wait->call != Call::futex) return std::nullopt;
  const Address word = thread.wait->object;
  const Address top = stack_pointer(thread.registers);
  if (word - top < kOwnStackBytes) {
    return objects_.layout().minor >= 13 ? parked_at(objects_.word(word - 8), state) : std::nullopt;
  }
  if (const auto known = by_word_.find(word); known != by_word_.end()) {
    if (auto wait = with_semaphore(known->second, word)) return wait;
  }
  const Address object = search_stack(top, word);
  if (object == 0) return std::nullopt;
  if (by_word_.size() == kMostWords) forget();
  by_word_[word] = object;
  return with_semaphore(object, word);
}

std::optional<NativeWait> Locks::approached_in(const Walk& walk) {
  if (walk.empty()) return std::nullopt;
  for (const Address operand : walk.front().operands) {
    const LockType* type = operand != 0 ? lock_type(objects_.type_of(operand)) : nullptr;
    if (type != nullptr && type->field == 0 && type->activity == Activity::lock)
      return wait_on(*type, operand, objects_.layout());
  }
  return std::nullopt;
}

// A `with` keeps the object's bound __exit__, or from 3.14 the object itself.
std::vector<Address> Locks::entered_in(const Walk& walk) {
  const Layout& layout = objects_.layout();
  std::vector<Address> found;
  size_t left = kMostEnteredPerThread;
  for (const PythonFrame& frame : walk) {
    for (const Address kept : frame.entered) {
      if (left-- == 0) return found;
      if (layout.minor >= 14) {
        found.push_back(kept);
      } else if (objects_.type_of(kept) == "builtin_function_or_method") {
        found.push_back(objects_.word(kept + layout.header + 8));
      }
    }
  }
  return found;
}

bool Locks::lent_to_condition(const Walk& walk, Address lock) {
  return !walk.empty() && walk.front().code->module == "threading" &&
         objects_.attribute(walk.front().self, "_lock") == lock;
}

std::string variable_name(Objects& objects, const Walk& walk, Address object) {
  // The user's own name for it is the best, so begin at their frame and go inwards.
  const auto own = std::ranges::find_if(
      walk, [](const PythonFrame& frame) { return frame.code->module.empty(); });
  const auto library_frames = static_cast<size_t>(own - walk.begin());
  for (size_t depth = std::min({library_frames + 1, walk.size(), kMostNamingFrames});
       depth-- > 0;) {
    const PythonFrame& frame = walk[depth];
    const Address self = objects.out_of_cell(frame.self);
    std::string name = key_of(objects, objects.attributes(self), object);
    if (!name.empty()) name.insert(0, objects.type_of(self) + ".");
    if (name.empty()) name = key_of(objects, objects.entries(frame.globals), object);
    if (name.empty()) continue;
    return frame.code->module.empty() ? name : name + " in " + frame.code->module;
  }
  return {};
}

}  // namespace conclevel::runtime::cpython
