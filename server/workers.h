#ifndef ROADLENS_SERVER_WORKERS_H_
#define ROADLENS_SERVER_WORKERS_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace roadlens::server {

// The one pool that builds, renders and queries, however many clients call.
class Workers {
 public:
  // 0 is one thread for each core that the process may use.
  explicit Workers(int threads);
  ~Workers();

  // Waits for a place in the pool and runs `work` there, with core/parallel.h
  // spreading over the rest. `work` must not wait for another call to Run.
  absl::Status Run(absl::FunctionRef<absl::Status()> work);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORKERS_H_
