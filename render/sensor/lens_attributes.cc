#include "render/sensor/lens_attributes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"

namespace roadlens::render {
namespace {

using Names = std::initializer_list<std::string_view>;

// In the order of camera_model's choices.
enum class CameraModel : uint8_t {
  kPinhole,
  kOpenCvFisheye,
  kPerspective,
  kStereographic,
  kEquidistant,
  kEquisolid,
  kOrthographic,
  kKannalaBrandt,
};

const Names kPinholeNames = {"k5", "k6", "p1", "p2"};
constexpr double kMinFocalPx = 0.01;
constexpr double kMaxFocalPx = 1e7;
constexpr double kMaxCoefficient = 1e6;

void RefuseAny(AttributeReader& reader, Names names, std::string_view reason) {
  for (const std::string_view name : names) {
    if (reader.Has(name)) reader.Refuse(name, reason);
  }
}

// An attribute that asks for what only a wide-angle camera does.
std::optional<std::string_view> FindWideAngleRequest(AttributeReader& reader) {
  if (reader.Has("k0")) return "k0";
  for (const char* name : {"perspective", "equirectangular", "fov_mask"}) {
    if (reader.Flag(name).value_or(false)) return name;
  }
  for (const char* name :
       {"focal_length", "fov_fade_size", "longitude_offset"}) {
    if (reader.Number(name, -kMaxFocalPx, kMaxFocalPx).value_or(0) != 0)
      return name;
  }
  return std::nullopt;
}

CameraModel ReadModel(AttributeReader& reader) {
  const std::optional<int> choice = reader.Choice(
      "camera_model",
      {"pinhole", "opencv-fisheye", "perspective", "stereographic",
       "equidistant", "equisolid", "orthographic", "kannala-brandt"});
  if (choice) return static_cast<CameraModel>(*choice);
  return FindWideAngleRequest(reader) ? CameraModel::kPerspective
                                      : CameraModel::kPinhole;
}

double ReadCoefficient(AttributeReader& reader, std::string_view name,
                       double unset = 0) {
  return reader.Number(name, -kMaxCoefficient, kMaxCoefficient).value_or(unset);
}

// Overrides what the caller calibrated. A lone focal length serves both axes.
void ReadCameraMatrix(AttributeReader& reader, Pinhole& frame) {
  const auto fx = reader.Number("fx", kMinFocalPx, kMaxFocalPx);
  const auto fy = reader.Number("fy", kMinFocalPx, kMaxFocalPx);
  frame.fx = fx.value_or(fy.value_or(frame.fx));
  frame.fy = fy.value_or(frame.fx);
  // OpenCV puts pixel centres at whole numbers.
  constexpr double kLimit = 4 * kMaxImageSide;
  if (const auto cx = reader.Number("cx", -kLimit, kLimit))
    frame.cx = *cx + 0.5;
  if (const auto cy = reader.Number("cy", -kLimit, kLimit))
    frame.cy = *cy + 0.5;
}

// CARLA's radial distortion, as OpenCV's k1 and k2 with a focal length that
// keeps the farthest corner where it was.
void AddCircleDistortion(double square, double fourth, AttributeReader& reader,
                         Calibration& lens) {
  if (square == 0 && fourth == 0) return;
  if (lens != Calibration{.frame = lens.frame}) {
    reader.Refuse("lens_circle_multiplier",
                  "expected 0 beside OpenCV's distortion coefficients, unless "
                  "lens_k and lens_kcube are 0");
  }
  // The slope of r + square r^3 + fourth r^5 is least at r = 1 or at its dip.
  const double dip =
      fourth > 0 ? std::clamp(-0.3 * square / fourth, 0.0, 1.0) : 1;
  if (1 + dip * (3 * square + 5 * fourth * dip) <= 0) {
    reader.Refuse("lens_circle_multiplier",
                  "with this lens_k and lens_kcube the image folds over itself "
                  "and cannot be inverted");
  }
  Pinhole& frame = lens.frame;
  const Vec2 corner =
      glm::max(glm::abs(frame.FromPixel({0, 0})),
               glm::abs(frame.FromPixel({frame.width, frame.height})));
  const double corner2 = glm::dot(corner, corner);
  lens.k = {square / corner2, fourth / (corner2 * corner2)};
  frame.fx /= 1 + square + fourth;
  frame.fy /= 1 + square + fourth;
}

void ReadPinhole(AttributeReader& reader, Calibration& lens) {
  if (const auto name = FindWideAngleRequest(reader)) {
    reader.Refuse(*name, "it needs a wide-angle camera_model");
  }
  const double fov_deg = reader.Number("fov", 0.1, 179).value_or(90);
  lens.frame.fx = lens.frame.width / (2 * std::tan(DegToRad(fov_deg) / 2));
  ReadCameraMatrix(reader, lens.frame);
  int i = 0;
  for (const char* name : {"k1", "k2", "k3", "k4", "k5", "k6"}) {
    lens.k[i++] = ReadCoefficient(reader, name);
  }
  lens.p = {ReadCoefficient(reader, "p1"), ReadCoefficient(reader, "p2")};
}

// Reads fov_mask and its fade. `fov_deg` is the width of the circle.
void ReadMask(AttributeReader& reader, double fov_deg, LensAttributes& out) {
  const double fade_deg = reader.Number("fov_fade_size", 0, 360).value_or(0);
  if (!reader.Flag("fov_mask").value_or(false)) return;
  out.calibration.max_angle_rad = DegToRad(fov_deg) / 2;
  out.fade_rad = DegToRad(std::min(fade_deg, fov_deg)) / 2;
}

void ReadOpenCvFisheye(AttributeReader& reader, LensAttributes& out) {
  constexpr char kReason[] = "an opencv-fisheye takes fx, fy, cx, cy, k1 to k4";
  RefuseAny(reader, kPinholeNames, kReason);
  RefuseAny(reader,
            {"k0", "focal_length", "perspective", "equirectangular",
             "longitude_offset"},
            kReason);
  if (!reader.Has("fx") && !reader.Has("fy")) reader.Refuse("fx", kReason);
  Calibration& lens = out.calibration;
  lens.model = LensModel::kKannalaBrandt;
  ReadCameraMatrix(reader, lens.frame);
  lens.k = {ReadCoefficient(reader, "k1"), ReadCoefficient(reader, "k2"),
            ReadCoefficient(reader, "k3"), ReadCoefficient(reader, "k4")};
  ReadMask(reader, reader.Number("fov", 0.1, 360).value_or(180), out);
}

LensModel ToLensModel(CameraModel model) {
  constexpr std::array kModels = {
      LensModel::kPinhole,      LensModel::kKannalaBrandt,
      LensModel::kPinhole,      LensModel::kStereographic,
      LensModel::kEquidistant,  LensModel::kEquisolid,
      LensModel::kOrthographic, LensModel::kKannalaBrandt};
  return kModels[static_cast<int>(model)];
}

double MaxFovDeg(LensModel model) {
  if (model == LensModel::kPinhole) return 179;
  if (model == LensModel::kOrthographic) return 180;
  return model == LensModel::kStereographic ? 359 : 360;
}

void ReadWideAngle(AttributeReader& reader, CameraModel model,
                   LensAttributes& out) {
  constexpr char kReason[] = "it needs the pinhole or opencv-fisheye model";
  RefuseAny(reader, kPinholeNames, kReason);
  RefuseAny(reader, {"k4"}, kReason);
  Calibration& lens = out.calibration;
  Pinhole& frame = lens.frame;
  const std::array<double, 6> k = {ReadCoefficient(reader, "k0", 0.0830922164),
                                   ReadCoefficient(reader, "k1", 0.0111212663),
                                   ReadCoefficient(reader, "k2", 0.0085872610),
                                   ReadCoefficient(reader, "k3", 0.0008542189)};
  const bool perspective = reader.Flag("perspective").value_or(false);
  const bool panorama = reader.Flag("equirectangular").value_or(false);
  lens.model = panorama      ? LensModel::kEquirectangular
               : perspective ? LensModel::kPinhole
                             : ToLensModel(model);
  const double fov_deg =
      reader.Number("fov", 0.1, MaxFovDeg(lens.model)).value_or(90);
  const double focal_px =
      reader.Number("focal_length", 0, kMaxFocalPx).value_or(0);
  const double offset_deg =
      reader.Number("longitude_offset", -360, 360).value_or(0);
  ReadMask(reader, fov_deg, out);
  if (panorama) {
    RefuseAny(reader, {"fx", "fy", "cx", "cy"},
              "an equirectangular image always holds the whole sphere");
    // As in CARLA, the middle of the image looks to the right.
    lens.longitude_rad = DegToRad(90 + offset_deg);
    frame.fx = frame.width / (2 * kPi);
    frame.fy = frame.height / kPi;
    return;
  }
  if (lens.model == LensModel::kKannalaBrandt) lens.k = k;
  frame.fx = focal_px > 0
                 ? focal_px
                 : frame.height / (2 * lens.Radius(DegToRad(fov_deg) / 2));
  ReadCameraMatrix(reader, frame);
  if (frame.fx < kMinFocalPx || frame.fx > kMaxFocalPx) {
    reader.Refuse(focal_px > 0 ? "focal_length" : "fov",
                  absl::StrFormat("that makes the focal length %g pixels; "
                                  "expected %g to %g",
                                  frame.fx, kMinFocalPx, kMaxFocalPx));
  }
}

}  // namespace

LensAttributes ReadLensAttributes(AttributeReader& reader,
                                  double circle_multiplier) {
  LensAttributes out;
  Pinhole& frame = out.calibration.frame;
  frame.width = reader.Integer("image_size_x", 1, kMaxImageSide).value_or(800);
  frame.height = reader.Integer("image_size_y", 1, kMaxImageSide).value_or(600);
  frame.cx = frame.width / 2.0;
  frame.cy = frame.height / 2.0;
  // Small enough that the default lens_k is invertible at any multiplier.
  const double strength = 0.03 * circle_multiplier;
  const double square =
      strength * reader.Number("lens_k", -10, 10).value_or(-1);
  const double fourth =
      strength * reader.Number("lens_kcube", -10, 10).value_or(0);

  const CameraModel model = ReadModel(reader);
  out.wide_angle = model != CameraModel::kPinhole;
  if (model == CameraModel::kPinhole) {
    ReadPinhole(reader, out.calibration);
    AddCircleDistortion(square, fourth, reader, out.calibration);
  } else if (model == CameraModel::kOpenCvFisheye) {
    ReadOpenCvFisheye(reader, out);
  } else {
    ReadWideAngle(reader, model, out);
  }
  return out;
}

Intrinsics ToIntrinsics(const Calibration& calibration) {
  constexpr std::array kModels = {
      "pinhole",      "stereographic",  "opencv-fisheye", "equisolid",
      "orthographic", "opencv-fisheye", "equirectangular"};
  const auto& [model, frame, k, p, max_angle_rad, longitude_rad] = calibration;
  Intrinsics out{
      .width = frame.width,
      .height = frame.height,
      .model = kModels[static_cast<int>(model)],
      .fx = frame.fx,
      .fy = frame.fy,
      // The pixel that the optical axis lands on.
      .cx = frame.cx - 0.5 - frame.fx * std::remainder(longitude_rad, 2 * kPi),
      .cy = frame.cy - 0.5};
  if (model == LensModel::kPinhole) {
    out.distortion = {k[0], k[1], p[0], p[1], k[2], k[3], k[4], k[5]};
  } else if (out.model == "opencv-fisheye") {
    out.distortion = {k[0], k[1], k[2], k[3]};
  }
  return out;
}

}  // namespace roadlens::render
