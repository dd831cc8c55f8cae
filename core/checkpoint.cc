#include "core/checkpoint.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "core/digest.h"
#include "core/gait.h"
#include "core/status.h"
#include "core/weather_presets.h"

namespace roadlens {
namespace {

static_assert(std::endian::native == std::endian::little);

// Raise the last character when the layout changes.
constexpr uint32_t kMagic = 'R' | 'L' << 8 | 'C' << 16 | '2' << 24;

// Writer and Reader copy values that have no padding, so that one list of
// fields serves both.
class Writer {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (bytes_.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  }
  void Flag(bool flag) { (*this)(static_cast<uint8_t>(flag)); }
  template <typename T>
  void Optional(const std::optional<T>& maybe) {
    Flag(maybe.has_value());
    (*this)(maybe.value_or(0));
  }
  template <typename T>
  void Size(const std::vector<T>& list) {
    (*this)(static_cast<uint32_t>(list.size()));
  }
  void Text(const std::string& text) {
    (*this)(static_cast<uint32_t>(text.size()));
    bytes_ += text;
  }
  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(absl::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (Read(&values, sizeof values), ...);
  }
  void Flag(bool& flag) {
    uint8_t byte = 0;
    (*this)(byte);
    flag = byte != 0;
  }
  template <typename T>
  void Optional(std::optional<T>& maybe) {
    bool present = false;
    T value = 0;
    Flag(present);
    (*this)(value);
    if (present) maybe = value;
  }
  template <typename T>
  void Size(std::vector<T>& list) {
    uint32_t size = 0;
    (*this)(size);
    // No entry takes less than half its size in memory.
    fits_ = fits_ && size <= rest_.size() * 2 / sizeof(T);
    if (fits_) list.resize(size);
  }
  void Text(std::string& text) {
    uint32_t size = 0;
    (*this)(size);
    text.resize(std::min<size_t>(size, rest_.size()));
    Read(text.data(), size);
  }
  bool ReadExactlyAll() const { return fits_ && rest_.empty(); }

 private:
  void Read(void* to, size_t size) {
    fits_ = fits_ && size <= rest_.size();
    if (!fits_) return;
    std::memcpy(to, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  absl::string_view rest_;
  bool fits_ = true;
};

void CopyFields(auto& copy, auto& tick_digest, auto& snapshot, auto& signals) {
  copy.Optional(tick_digest);
  copy(snapshot.frame, snapshot.time_s, snapshot.step_s, snapshot.weather);
  copy.Size(snapshot.actors);
  for (auto& actor : snapshot.actors) {
    copy(actor.id, actor.actor_class, actor.tag, actor.pose,
         actor.previous_pose, actor.box_center_m, actor.box_extent_m,
         actor.gait, actor.previous_gait);
    copy.Optional(actor.color_srgb);
    copy.Optional(actor.light_state);
    copy.Flag(actor.is_new);
    copy.Text(actor.blueprint);
  }
  copy.Size(signals);
  for (auto& signal : signals) copy(signal);
}

uint64_t Checksum(absl::string_view bytes) {
  return Digest()
      .Add(kMagic, std::string_view(bytes.data(), bytes.size()))
      .value();
}

bool Within(const Vec3& value, double low, double high) {
  return CheckRange("", value, low, high).ok();
}

bool IsValid(const Pose& pose) {
  constexpr double kTolerance = 1e-9;
  const Mat3 error = glm::transpose(pose.rotation) * pose.rotation - Mat3(1.0);
  for (int axis = 0; axis < 3; ++axis) {
    if (!Within(error[axis], -kTolerance, kTolerance)) return false;
  }
  return glm::determinant(pose.rotation) > 0 &&
         Within(pose.position_m, -kMaxCoordinateM, kMaxCoordinateM);
}

bool IsValid(const Gait& gait) {
  return gait.phase >= 0 && gait.phase < 1 && gait.amplitude_deg >= 0 &&
         gait.amplitude_deg <= kMaxSwingDeg;
}

bool IsValid(const ActorState& actor) {
  return actor.id < kFirstSceneryId && actor.actor_class <= ActorClass::kProp &&
         static_cast<int>(actor.tag) < kTagCount && IsValid(actor.pose) &&
         IsValid(actor.previous_pose) && IsValid(actor.gait) &&
         IsValid(actor.previous_gait) &&
         Within(actor.box_center_m, -kMaxExtentM, kMaxExtentM) &&
         Within(actor.box_extent_m, static_cast<float>(kMinExtentM),
                kMaxExtentM) &&
         actor.color_srgb.value_or(0) <= 0xFFFFFF;
}

bool IsValid(const Snapshot& snapshot, std::span<const SignalState> signals) {
  uint32_t last_id = 0;
  for (const ActorState& actor : snapshot.actors) {
    if (actor.id <= last_id || !IsValid(actor)) return false;
    last_id = actor.id;
  }
  return snapshot.actors.size() <= kMaxActors &&
         std::abs(snapshot.time_s) <= kMaxTimeS && snapshot.step_s >= 0 &&
         snapshot.step_s <= 2 * kMaxTimeS &&
         CheckWeather(snapshot.weather).ok() &&
         std::ranges::all_of(signals, [](SignalState signal) {
           return signal <= SignalState::kGreen;
         });
}

}  // namespace

std::string SaveCheckpoint(const WorldState& state) {
  const Snapshot& snapshot = *state.snapshot;
  const std::vector<SignalState> none;
  Writer writer;
  CopyFields(writer, state.tick_digest, snapshot,
             snapshot.signals ? *snapshot.signals : none);
  writer(Checksum(writer.bytes()));
  return std::move(writer.bytes());
}

absl::StatusOr<WorldState> LoadCheckpoint(absl::string_view bytes,
                                          int signal_count) {
  WorldState state;
  Snapshot snapshot;
  std::vector<SignalState> signals;
  uint64_t checksum = 0;
  Reader reader(bytes);
  CopyFields(reader, state.tick_digest, snapshot, signals);
  reader(checksum);
  if (!reader.ReadExactlyAll() ||
      checksum != Checksum(bytes.substr(0, bytes.size() - sizeof checksum)) ||
      !IsValid(snapshot, signals)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "checkpoint (%d bytes) is damaged or from another version; expected "
        "the bytes of an acknowledgement, unchanged",
        bytes.size()));
  }
  if (!signals.empty()) {
    if (std::ssize(signals) != signal_count) {
      return absl::InvalidArgumentError(
          absl::StrFormat("checkpoint has %d signals; expected this map's %d",
                          signals.size(), signal_count));
    }
    snapshot.signals =
        std::make_shared<const std::vector<SignalState>>(std::move(signals));
  }
  state.snapshot = std::make_shared<const Snapshot>(std::move(snapshot));
  return state;
}

}  // namespace roadlens
