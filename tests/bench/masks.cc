#include "tests/bench/masks.h"

#include <fstream>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "render/edits/override_cache.h"
#include "render/scene/noise.h"
#include "render/sensor/capture.h"
#include "tests/bench/goals.h"

namespace roadlens::bench {
namespace {

// The same holes at every size, so that each size draws the same picture.
render::Edits Holes(int side, uint32_t seed) {
  const auto rgba = std::make_shared<std::vector<uint8_t>>();
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const bool leaf =
          render::CellValue(x * 32 / side, y * 32 / side, seed) < 0.5F;
      rgba->insert(rgba->end(),
                   {70, 110, 50, static_cast<uint8_t>(leaf ? 255 : 0)});
    }
  }
  const render::Pixels image{side, side, 4, false, true, rgba->data()};
  return {.textures = {
              {"foliage", render::kAlbedo, {image}, {.nearest = true}, rgba}}};
}

render::OverrideCache CacheFor(const render::Scene& town) {
  std::vector<render::MaterialPtr> materials;
  render::CollectMaterials(town, materials);
  return render::OverrideCache(materials);
}

// The most resident memory since the last call.
double TakePeakMiB() {
  std::ifstream status("/proc/self/status");
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  std::ofstream("/proc/self/clear_refs") << 5;
  return kib / 1024;
}

// One world with edited foliage, on a stage of its own.
class EditedWorld {
 public:
  EditedWorld(const Course& course, int side, bool rgb)
      : side_(side),
        edits_{Holes(side, 1), Holes(side, 2)},
        stage_(course.town),
        cache_(CacheFor(*course.town)),
        rgb_(rgb ? 3 * pixels_ : 0) {
    Edit();
    Capture(course.ticks[0]);
    copied_at_start_ = cache_.stats().bytes_copied;
  }

  void Measure(const Snapshot& tick, bool alternate) {
    TakePeakMiB();
    times_.Measure([&] {
      if (alternate) Edit();
      Capture(tick);
    });
    peak_mib_ = std::max(peak_mib_, TakePeakMiB());
    ++ticks_;
  }

  const Times& times() const { return times_; }
  void Print(const char* name, const std::string& remark) const {
    const render::OverrideStats& stats = cache_.stats();
    PrintRow(absl::StrFormat("%s, %dx%d", name, side_, side_), times_,
             absl::StrFormat("%d bytes copied a tick, %d held, peak %.0f MiB%s",
                             (stats.bytes_copied - copied_at_start_) / ticks_,
                             stats.bytes_held, peak_mib_, remark));
  }

 private:
  void Edit() {
    const absl::Status status =
        cache_.Apply(edits_[cache_.stats().version % 2]);
    if (!status.ok()) throw std::runtime_error(status.ToString());
  }
  void Capture(Snapshot snapshot) {
    snapshot.overrides = cache_.table();
    render::Frame(stage_, snapshot)
        .Render(Mounted(camera_, snapshot),
                {.rgb = rgb_, .tags = tags_, .depth_m = depth_m_});
  }

  int side_;
  std::array<render::Edits, 2> edits_;
  render::Stage stage_;
  render::OverrideCache cache_;
  render::Camera camera_ = MakeCamera();
  size_t pixels_ =
      static_cast<size_t>(camera_.lens->width()) * camera_.lens->height();
  std::vector<uint8_t> rgb_;
  std::vector<uint8_t> tags_ = std::vector<uint8_t>(pixels_);
  std::vector<float> depth_m_ = std::vector<float>(pixels_);
  Times times_;
  uint64_t copied_at_start_ = 0;
  uint64_t ticks_ = 0;
  double peak_mib_ = 0;
};

void Compare(const Course& course, const char* name, bool rgb, bool alternate) {
  EditedWorld small(course, 64, rgb);
  EditedWorld large(course, 1024, rgb);
  for (size_t i = 1; i < course.ticks.size(); ++i) {
    // The second to draw a tick finds its meshes in the processor's caches.
    (i % 2 == 0 ? small : large).Measure(course.ticks[i], alternate);
    (i % 2 == 0 ? large : small).Measure(course.ticks[i], alternate);
  }
  small.Print(name, "");
  large.Print(
      name, "; " + Cost(large.times(), small.times()) +
                (alternate ? ""
                           : AtMost("An unchanged 1024² mask, to a 64² one",
                                    course.name, large.times() / small.times(),
                                    1.1)));
}

}  // namespace

void RunMasks(const Course& course) {
  PrintHeading("Edited foliage masks");
  Compare(course, "unchanged, labels", false, false);
  Compare(course, "unchanged, with RGB", true, false);
  Compare(course, "edit and labels", false, true);
}

}  // namespace roadlens::bench
