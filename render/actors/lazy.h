#ifndef ROADLENS_RENDER_ACTORS_LAZY_H_
#define ROADLENS_RENDER_ACTORS_LAZY_H_

#include <optional>

#include "absl/base/call_once.h"
#include "core/cancel.h"

namespace roadlens::render {

// A value made on first use, for tables of shared models. Thread-safe.
template <typename Value>
class Lazy {
 public:
  template <typename Make>
  const Value& Get(Make make) {
    absl::call_once(once_, [&] {
      const Uninterrupted whole;
      value_.emplace(make());
    });
    return *value_;
  }

 private:
  absl::once_flag once_;
  std::optional<Value> value_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_LAZY_H_
