#include "server/shot_writer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "render/sensor/encode.h"
#include "server/errors.h"
#include "server/wire.h"

namespace roadlens::server {
namespace {

struct OutputKind {
  v1::Output output;
  // Its formats are a run of the enumeration, in the order of encode.h's
  // layouts. The first is the renderer's own.
  v1::Format first_format;
  v1::Format last_format;
  int pixel_bytes;      // In the first format.
  bool first_is_bytes;  // So that PNG can hold it.
};

constexpr OutputKind kKinds[] = {
    {v1::OUTPUT_RGB, v1::FORMAT_RGB8, v1::FORMAT_BGRA8, 3, true},
    {v1::OUTPUT_SEMANTIC, v1::FORMAT_TAG8, v1::FORMAT_CITYSCAPES_RGB8, 1, true},
    {v1::OUTPUT_DEPTH, v1::FORMAT_DEPTH_F32, v1::FORMAT_LOG_DEPTH8, 4, false},
    {v1::OUTPUT_INSTANCE, v1::FORMAT_INSTANCE_U32, v1::FORMAT_INSTANCE_BGRA8, 4,
     false},
};

const OutputKind* FindKind(v1::Output output) {
  const auto* kind = std::ranges::find(kKinds, output, &OutputKind::output);
  return kind == std::end(kKinds) ? nullptr : kind;
}

std::string NameOrNumber(const std::string& name, int number) {
  return name.empty() ? absl::StrCat(number) : name;
}

absl::Status CheckEncoding(const OutputSpec& spec, const OutputKind& kind) {
  const std::string& output = v1::Output_Name(spec.output);
  if (spec.format < kind.first_format || spec.format > kind.last_format) {
    std::vector<std::string> names;
    for (int i = kind.first_format; i <= kind.last_format; ++i) {
      names.push_back(v1::Format_Name(i));
    }
    return BadField(
        "format", NameOrNumber(v1::Format_Name(spec.format), spec.format),
        absl::StrCat(absl::StrJoin(names, " or "), " for ", output));
  }
  const bool bytes = kind.first_is_bytes || spec.format != kind.first_format;
  const bool rgb = spec.output == v1::OUTPUT_RGB;
  if (!(spec.compression == v1::COMPRESSION_NONE ||
        (spec.compression == v1::COMPRESSION_PNG && bytes) ||
        (spec.compression == v1::COMPRESSION_JPEG && rgb))) {
    return BadField(
        "compression",
        NameOrNumber(v1::Compression_Name(spec.compression), spec.compression),
        absl::StrCat(rgb     ? "NONE, PNG or JPEG"
                     : bytes ? "NONE or PNG"
                             : "NONE",
                     " for ", v1::Format_Name(spec.format)));
  }
  return CheckRange("jpeg_quality", spec.jpeg_quality, 1, 100);
}

absl::StatusOr<OutputSpec> ReadOutput(const v1::OutputRequest& request) {
  const OutputKind* kind = FindKind(request.output());
  if (!kind) return BadField("output", request.output(), "an Output");
  const v1::Encoding& given = request.encoding();
  const OutputSpec spec = {
      .output = request.output(),
      .format = given.format() == v1::FORMAT_UNSPECIFIED ? kind->first_format
                                                         : given.format(),
      .compression = given.compression() == v1::COMPRESSION_UNSPECIFIED
                         ? v1::COMPRESSION_NONE
                         : given.compression(),
      .jpeg_quality = given.has_jpeg_quality()
                          ? given.jpeg_quality()
                          : render::Encoding().jpeg_quality};
  RETURN_IF_ERROR(CheckEncoding(spec, *kind));
  return spec;
}

int LayoutOf(const OutputSpec& spec) {
  return spec.format - FindKind(spec.output)->first_format;
}

bool IsAsRendered(const OutputSpec& spec) {
  return LayoutOf(spec) == 0 && spec.compression == v1::COMPRESSION_NONE;
}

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

}  // namespace

absl::StatusOr<std::vector<OutputSpec>> ReadOutputs(
    const google::protobuf::RepeatedPtrField<v1::OutputRequest>& requests) {
  if (requests.empty()) return BadField("outputs", "empty", "at least one");
  std::vector<OutputSpec> specs;
  for (const v1::OutputRequest& request : requests) {
    ASSIGN_OR_RETURN(const OutputSpec spec, ReadOutput(request));
    if (std::ranges::count(specs, spec.output, &OutputSpec::output) > 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "outputs has ", v1::Output_Name(spec.output), " more than once"));
    }
    specs.push_back(spec);
  }
  return specs;
}

ShotWriter::ShotWriter(std::span<const OutputSpec> outputs,
                       const render::Intrinsics& intrinsics, v1::Shot& shot)
    : outputs_(outputs),
      shot_(shot),
      pixels_(static_cast<size_t>(intrinsics.width) * intrinsics.height) {
  WriteLens(intrinsics, shot);
}

void ShotWriter::Bind(v1::Output output, void* memory) {
  if (!memory) {
    const size_t bytes = pixels_ * FindKind(output)->pixel_bytes;
    memory = scratch_.emplace_back(render::AcquireBuffer(bytes)).get();
  }
  switch (output) {
    case v1::OUTPUT_RGB:
      buffers_.rgb = {static_cast<uint8_t*>(memory), 3 * pixels_};
      break;
    case v1::OUTPUT_SEMANTIC:
      buffers_.tags = {static_cast<uint8_t*>(memory), pixels_};
      break;
    case v1::OUTPUT_DEPTH:
      buffers_.depth_m = {static_cast<float*>(memory), pixels_};
      break;
    default:
      buffers_.instances = {static_cast<uint32_t*>(memory), pixels_};
  }
}

void ShotWriter::Render(const render::Frame& frame,
                        const render::Camera& camera) {
  for (const OutputSpec& spec : outputs_) {
    v1::Image& image = *shot_.add_images();
    image.set_output(spec.output);
    image.set_format(spec.format);
    image.set_compression(spec.compression);
    std::string& data = *image.mutable_data();
    if (IsAsRendered(spec)) {
      data.resize(pixels_ * FindKind(spec.output)->pixel_bytes);
    }
    Bind(spec.output, data.empty() ? nullptr : data.data());
  }
  if (buffers_.tags.empty() &&
      std::ranges::count(outputs_, v1::FORMAT_INSTANCE_BGRA8,
                         &OutputSpec::format) > 0) {
    Bind(v1::OUTPUT_SEMANTIC, nullptr);
  }

  const render::ShotInfo info = frame.Render(camera, buffers_);
  WritePose(camera.pose, shot_);
  shot_.set_depth_along_ray(camera.depth_along_ray);
  if (!buffers_.rgb.empty()) shot_.set_exposure_ev100(info.exposure_ev100);
}

absl::Status ShotWriter::Encode(int image) const {
  const OutputSpec& spec = outputs_[image];
  if (IsAsRendered(spec)) return absl::OkStatus();
  const render::Encoding encoding = {
      .width = static_cast<int>(shot_.width()),
      .height = static_cast<int>(shot_.height()),
      .compression = static_cast<render::Compression>(spec.compression -
                                                      v1::COMPRESSION_NONE),
      .jpeg_quality = spec.jpeg_quality};
  const int layout = LayoutOf(spec);
  absl::StatusOr<std::string> data;
  switch (spec.output) {
    case v1::OUTPUT_RGB:
      data = EncodeRgb(buffers_.rgb, static_cast<render::RgbLayout>(layout),
                       encoding);
      break;
    case v1::OUTPUT_SEMANTIC:
      data = EncodeTags(buffers_.tags, static_cast<render::TagLayout>(layout),
                        encoding);
      break;
    case v1::OUTPUT_DEPTH:
      data = EncodeDepth(buffers_.depth_m,
                         static_cast<render::DepthLayout>(layout), encoding);
      break;
    default:
      data = EncodeInstances(buffers_.instances, buffers_.tags,
                             static_cast<render::InstanceLayout>(layout),
                             encoding);
  }
  if (data.ok()) shot_.mutable_images(image)->set_data(*std::move(data));
  return data.status();
}

}  // namespace roadlens::server
