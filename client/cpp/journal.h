#ifndef ROADLENS_CLIENT_CPP_JOURNAL_H_
#define ROADLENS_CLIENT_CPP_JOURNAL_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "roadlens/v1/world.pb.h"

namespace roadlens::client {

// A tick as it is sent, and kept for replay: copying a message of many actors
// costs several times as much as serializing it.
class WireTick {
 public:
  explicit WireTick(const v1::Tick& tick);

  size_t size() const { return bytes_->size(); }
  bool reset() const { return reset_; }
  // Whether the caller wants one.
  bool wants_checkpoint() const { return wants_checkpoint_; }

  // Makes it the `tick` of an UpdateRequest or a StreamRequest.
  void PutIn(google::protobuf::Message& request, bool ask_for_checkpoint) const;

 private:
  std::shared_ptr<const std::string> bytes_;
  bool reset_;
  bool wants_checkpoint_;
};

// What a client keeps of a world, so that it can build it again on any replica:
// a checkpoint, the ticks that were applied after it, and the asset edits in
// force. Edits change no history, so their order among the ticks does not
// matter.
class Journal {
 public:
  // A checkpoint is asked for once this much would have to be replayed.
  static constexpr size_t kMaxTicks = 64;
  static constexpr size_t kMaxTickBytes = 8 << 20;

  Journal(const v1::CreateWorldRequest& creation, bool ignore_fingerprint);

  bool WantsCheckpoint() const;
  void RecordTick(const WireTick& tick,
                  const v1::Acknowledgement& acknowledgement);
  void RecordEdits(const v1::AssetEdits& edits, bool restore_all);

  const v1::CreateWorldRequest& creation() const { return creation_; }
  const std::vector<WireTick>& ticks() const { return ticks_; }
  // In parts, as a world may hold more than fits in one request. Stops at an
  // error.
  absl::Status SendEdits(
      absl::FunctionRef<absl::Status(v1::AssetEdits)> send) const;

 private:
  void StartFrom(const v1::Checkpoint& checkpoint);

  bool ignore_fingerprint_;
  v1::CreateWorldRequest creation_;
  std::vector<WireTick> ticks_;
  size_t tick_bytes_ = 0;
  std::map<std::string, v1::TextureEdit> textures_;
  std::map<std::string, v1::MaterialEdit> materials_;
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_JOURNAL_H_
