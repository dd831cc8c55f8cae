#include "server/shot_writer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/cancel.h"
#include "core/status.h"
#include "render/assets/manifest.h"
#include "render/raster/draw_list.h"
#include "render/sensor/encode.h"
#include "render/sensor/encode_files.h"
#include "server/errors.h"
#include "server/metrics.h"
#include "server/wire.h"

namespace roadlens::server {
namespace {

void WriteLens(const render::Intrinsics& lens, v1::Shot& shot) {
  shot.set_width(lens.width);
  shot.set_height(lens.height);
  for (const double value :
       {lens.fx, 0.0, lens.cx, 0.0, lens.fy, lens.cy, 0.0, 0.0, 1.0}) {
    shot.add_intrinsics(value);
  }
  shot.set_lens_model(lens.model);
  shot.mutable_distortion()->Add(lens.distortion.begin(),
                                 lens.distortion.end());
}

void WritePose(const Pose& pose, v1::Shot& shot) {
  ToProto(ToTransform(pose), *shot.mutable_transform());
  const Mat3 rotation = WorldToOptical(pose);
  const Vec3 translation_m = -(rotation * pose.position_m);
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      shot.add_world_to_optical(rotation[column][row]);
    }
    shot.add_world_to_optical(translation_m[row]);
  }
}

void WriteLabel(const render::ObjectLabel& label, v1::Label& out) {
  out.set_id(label.id);
  out.set_tag(static_cast<uint32_t>(label.tag));
  out.set_signal_id(ValidUtf8(label.signal_id));
  out.set_signal_type(ValidUtf8(label.signal_type));
  out.set_signal_subtype(ValidUtf8(label.signal_subtype));
  if (label.tag == Tag::kTrafficLight && label.id >= kFirstSceneryId) {
    out.set_signal_state(static_cast<v1::SignalState>(
        v1::SIGNAL_STATE_OFF + static_cast<int>(label.signal_state)));
  }
}

void WriteBox(const render::ObjectBox& box, v1::Box& out) {
  WriteLabel(box.label, *out.mutable_label());
  const render::Rect& visible = box.visible_box;
  for (const int edge : {visible.x0, visible.y0, visible.x1, visible.y1}) {
    out.add_visible_box(edge);
  }
  out.set_visible_pixels(box.visible_pixels);
  for (const Vec2& corner : {box.full_min_px, box.full_max_px}) {
    out.add_full_box(corner.x);
    out.add_full_box(corner.y);
  }
  ToProto(box.center_m, *out.mutable_center());
  for (int i = 0; i < 9; ++i) out.add_axes(box.axes[i % 3][i / 3]);
  ToProto(box.extent_m, *out.mutable_extent());
  out.set_occlusion(box.occlusion);
  out.set_truncation(box.truncation);
  out.set_fog_transmittance(box.fog_transmittance);
}

void WriteCredit(const render::Credit& credit, v1::Credit& out) {
  out.set_id(credit.id);
  out.set_title(credit.title);
  out.set_author(credit.author);
  out.set_source(credit.source);
  out.set_license(credit.license);
  out.set_changes(credit.changes);
}

template <class T>
void View(std::span<std::byte> memory, std::span<T>& buffer) {
  buffer = {reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T)};
}

void WriteRays(const render::Lens& lens, std::span<std::byte> memory) {
  std::span<Vec3f> rays;
  View(memory, rays);
  render::Plane<float> row(lens.width(), 3);
  for (int y = 0; y < lens.height(); ++y) {
    lens.UnprojectRow(0, y, lens.width(), {row.Row(0), row.Row(1), row.Row(2)});
    for (int x = 0; x < lens.width(); ++x) {
      rays[y * lens.width() + x] = {row.At(x, 0), row.At(x, 1), row.At(x, 2)};
    }
  }
}

void Bind(v1::Output output, std::span<std::byte> memory,
          render::ShotBuffers& buffers) {
  switch (output) {
    case v1::OUTPUT_RGB:
      return View(memory, buffers.rgb);
    case v1::OUTPUT_SEMANTIC:
      return View(memory, buffers.tags);
    case v1::OUTPUT_DEPTH:
      return View(memory, buffers.depth_m);
    case v1::OUTPUT_INSTANCE:
      return View(memory, buffers.instances);
    case v1::OUTPUT_NORMALS:
      return View(memory, buffers.normals);
    case v1::OUTPUT_FLOW:
      return View(memory, buffers.flow_px);
    case v1::OUTPUT_FLOW_VALID:
      return View(memory, buffers.flow_valid);
    default:
      return View(memory, buffers.valid);
  }
}

absl::StatusOr<std::string> EncodeImage(const ImageSpec& spec,
                                        const render::ShotBuffers& buffers,
                                        int width, int height) {
  const render::Encoding encoding = {
      .width = width,
      .height = height,
      .compression = static_cast<render::Compression>(spec.compression -
                                                      v1::COMPRESSION_NONE),
      .jpeg_quality = spec.jpeg_quality};
  switch (spec.output) {
    case v1::OUTPUT_RGB:
      return EncodeRgb(buffers.rgb, static_cast<render::RgbLayout>(spec.layout),
                       encoding);
    case v1::OUTPUT_SEMANTIC:
      return EncodeTags(buffers.tags,
                        static_cast<render::TagLayout>(spec.layout), encoding);
    case v1::OUTPUT_DEPTH:
      return EncodeDepth(buffers.depth_m,
                         static_cast<render::DepthLayout>(spec.layout),
                         encoding);
    case v1::OUTPUT_INSTANCE:
      return EncodeInstances(buffers.instances, buffers.tags,
                             static_cast<render::InstanceLayout>(spec.layout),
                             encoding);
    case v1::OUTPUT_FLOW_VALID:
      return render::WritePng(buffers.flow_valid, width, height);
    default:  // Normals, flow and rays are always as rendered.
      return render::WritePng(buffers.valid, width, height);
  }
}

}  // namespace

ShotWriter::ShotWriter(const Outputs& outputs,
                       const render::Intrinsics& intrinsics, v1::Shot& shot)
    : outputs_(outputs), shot_(shot) {
  WriteLens(intrinsics, shot);
}

std::span<std::byte> ShotWriter::Scratch(size_t bytes) {
  return {scratch_.emplace_back(render::AcquireBuffer(bytes)).get(), bytes};
}

absl::Status ShotWriter::Render(const render::Frame& frame,
                                const render::Camera& camera) {
  const size_t pixels = size_t{shot_.width()} * shot_.height();
  for (const ImageSpec& spec : outputs_.images) {
    v1::Image& image = *shot_.add_images();
    image.set_output(spec.output);
    image.set_format(spec.format);
    image.set_compression(spec.compression);
    const size_t bytes = pixels * spec.pixel_bytes;
    if (spec.IsAsRendered()) {
      std::string& data = *image.mutable_data();
      // Touching a 4K image's new pages takes longer than a cancel may.
      constexpr size_t kStepBytes = 8 << 20;
      data.reserve(bytes);
      while (data.size() < bytes) {
        CancellationPoint();
        data.resize(std::min(bytes, data.size() + kStepBytes));
      }
      const auto memory = std::as_writable_bytes(std::span(data));
      if (spec.output == v1::OUTPUT_RAYS) {
        WriteRays(*camera.lens, memory);
      } else {
        Bind(spec.output, memory, buffers_);
      }
    } else {
      Bind(spec.output, Scratch(bytes), buffers_);
    }
  }
  if (buffers_.tags.empty() &&
      std::ranges::count(outputs_.images, v1::FORMAT_INSTANCE_BGRA8,
                         &ImageSpec::format) > 0) {
    View(Scratch(pixels), buffers_.tags);
  }
  buffers_.boxes = outputs_.boxes;

  const render::ShotInfo info = frame.Render(camera, buffers_);
  if (info.is_overfull) {
    return WithReason(
        absl::ResourceExhaustedError(absl::StrCat(
            "more than ", render::kMaxMeshletsInView,
            " meshlets of triangles are in view; use fewer or simpler models")),
        "LIMIT_EXCEEDED");
  }
  RecordStageTimes(info.stage_times);
  WritePose(camera.pose, shot_);
  shot_.set_depth_along_ray(camera.depth_along_ray);
  if (!buffers_.rgb.empty()) shot_.set_exposure_ev100(info.exposure_ev100);
  for (const render::ObjectBox& box : info.boxes)
    WriteBox(box, *shot_.add_boxes());
  for (const render::ObjectLabel& label : info.scenery) {
    WriteLabel(label, *shot_.add_scenery());
  }
  for (const render::Credit* credit : info.credits)
    WriteCredit(*credit, *shot_.add_credits());
  return absl::OkStatus();
}

absl::Status ShotWriter::Encode(int image) const {
  const ImageSpec& spec = outputs_.images[image];
  if (spec.IsAsRendered()) return absl::OkStatus();
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(*shot_.mutable_images(image)->mutable_data(),
                   EncodeImage(spec, buffers_, shot_.width(), shot_.height()));
  RecordEncodeTime(stopwatch.seconds());
  return absl::OkStatus();
}

}  // namespace roadlens::server
