#ifndef ROADLENS_RENDER_ACTORS_LAZY_H_
#define ROADLENS_RENDER_ACTORS_LAZY_H_

#include <mutex>
#include <optional>

#include "core/cancel.h"

namespace roadlens::render {

// A value made on first use, for tables of shared models. Thread-safe.
template <typename Value>
class Lazy {
 public:
  template <typename Make>
  const Value& Get(Make make) {
    std::call_once(once_, [&] {
      const Uninterrupted whole;
      value_.emplace(make());
    });
    return *value_;
  }

 private:
  std::once_flag once_;
  std::optional<Value> value_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_LAZY_H_
