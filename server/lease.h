#ifndef ROADLENS_SERVER_LEASE_H_
#define ROADLENS_SERVER_LEASE_H_

#include <functional>
#include <utility>

namespace roadlens::server {

// A share of something limited, which goes back when the lease is destroyed.
class [[nodiscard]] Lease {
 public:
  Lease() = default;
  explicit Lease(std::function<void()> give_back)
      : give_back_(std::move(give_back)) {}
  Lease(Lease&& other) noexcept { give_back_.swap(other.give_back_); }
  Lease& operator=(Lease other) noexcept {
    give_back_.swap(other.give_back_);
    return *this;
  }
  ~Lease() {
    if (give_back_) give_back_();
  }

 private:
  std::function<void()> give_back_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_LEASE_H_
