#ifndef ROADLENS_CORE_DIGEST_H_
#define ROADLENS_CORE_DIGEST_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

#include "core/random.h"
#include "core/vector.h"

namespace roadlens {

// A 64-bit hash of a sequence of values that is the same in every process. It
// tells apart what differs by accident, not by design.
class Digest {
 public:
  template <typename... Values>
  Digest& Add(const Values&... values) {
    (AddOne(values), ...);
    return *this;
  }
  uint64_t value() const { return value_; }

 private:
  template <typename T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void AddOne(T number) { value_ = Mix(value_, static_cast<uint64_t>(number)); }
  void AddOne(double number) { AddOne(std::bit_cast<uint64_t>(number)); }
  void AddOne(const Vec3& vector) { Add(vector.x, vector.y, vector.z); }
  void AddOne(std::string_view bytes) {
    AddOne(bytes.size());
    uint64_t word = 0;
    // A copy of a fixed size is one load.
    for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      AddOne(word);
    }
    if (bytes.empty()) return;
    word = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
      word |= uint64_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
    }
    AddOne(word);
  }
  template <typename T>
  void AddOne(const std::optional<T>& maybe) {
    AddOne(maybe.has_value());
    if (maybe) AddOne(*maybe);
  }

  uint64_t value_ = 0;
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_DIGEST_H_
