#include "server/outputs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "render/sensor/encode.h"
#include "server/errors.h"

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
    {v1::OUTPUT_NORMALS, v1::FORMAT_NORMALS_F32, v1::FORMAT_NORMALS_F32, 12,
     false},
    {v1::OUTPUT_FLOW, v1::FORMAT_FLOW_F32, v1::FORMAT_FLOW_F32, 8, false},
    {v1::OUTPUT_FLOW_VALID, v1::FORMAT_MASK8, v1::FORMAT_MASK8, 1, true},
    {v1::OUTPUT_VALID, v1::FORMAT_MASK8, v1::FORMAT_MASK8, 1, true},
    {v1::OUTPUT_RAYS, v1::FORMAT_RAYS_F32, v1::FORMAT_RAYS_F32, 12, false},
};

const OutputKind* FindKind(v1::Output output) {
  const auto* kind = std::ranges::find(kKinds, output, &OutputKind::output);
  return kind == std::end(kKinds) ? nullptr : kind;
}

std::string NameOrNumber(const std::string& name, int number) {
  return name.empty() ? absl::StrCat(number) : name;
}

absl::Status CheckEncoding(const ImageSpec& spec, const OutputKind& kind) {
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

absl::StatusOr<ImageSpec> ReadImage(const v1::OutputRequest& request) {
  const OutputKind* kind = FindKind(request.output());
  if (!kind) return BadField("output", request.output(), "an Output");
  const v1::Encoding& given = request.encoding();
  ImageSpec spec = {
      .output = request.output(),
      .format = given.format() == v1::FORMAT_UNSPECIFIED ? kind->first_format
                                                         : given.format(),
      .compression = given.compression() == v1::COMPRESSION_UNSPECIFIED
                         ? v1::COMPRESSION_NONE
                         : given.compression(),
      .jpeg_quality = given.has_jpeg_quality()
                          ? given.jpeg_quality()
                          : render::Encoding().jpeg_quality};
  spec.pixel_bytes = kind->pixel_bytes;
  RETURN_IF_ERROR(CheckEncoding(spec, *kind));
  spec.layout = spec.format - kind->first_format;
  return spec;
}

}  // namespace

int Outputs::MostPixelBytes() const {
  constexpr int kBgraBytes = 4;
  int bytes = 0;
  for (const ImageSpec& image : images) {
    bytes += image.layout == 0 ? image.pixel_bytes : kBgraBytes;
  }
  return bytes;
}

absl::StatusOr<Outputs> ReadOutputs(
    const google::protobuf::RepeatedPtrField<v1::OutputRequest>& requests) {
  if (requests.empty()) return BadField("outputs", "empty", "at least one");
  Outputs outputs;
  for (const v1::OutputRequest& request : requests) {
    if (request.output() != v1::OUTPUT_BOXES) {
      ASSIGN_OR_RETURN(outputs.images.emplace_back(), ReadImage(request));
    } else if (request.encoding().ByteSizeLong() == 0) {
      outputs.boxes = true;
    } else {
      return BadField("encoding", "set", "none for OUTPUT_BOXES");
    }
    if (std::ranges::count(requests, request.output(),
                           &v1::OutputRequest::output) > 1) {
      return absl::InvalidArgumentError(
          absl::StrCat("outputs has ", v1::Output_Name(request.output()),
                       " more than once"));
    }
  }
  return outputs;
}

}  // namespace roadlens::server
