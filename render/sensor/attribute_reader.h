#ifndef ROADLENS_RENDER_SENSOR_ATTRIBUTE_READER_H_
#define ROADLENS_RENDER_SENSOR_ATTRIBUTE_READER_H_

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "render/sensor/camera_attributes.h"

namespace roadlens::render {

// Reads typed values from attributes, and keeps the first error. An attribute
// that is absent or refused reads as nothing.
class AttributeReader {
 public:
  explicit AttributeReader(std::span<const CameraAttribute> attributes)
      : attributes_(attributes), read_(attributes.size()) {}

  bool Has(std::string_view name) const;
  std::optional<std::string_view> Text(std::string_view name);
  // Both limits are allowed.
  std::optional<double> Number(std::string_view name, double low, double high);
  std::optional<int> Integer(std::string_view name, int low, int high);
  std::optional<bool> Flag(std::string_view name);
  // The value's index in `choices`, ignoring case and reading '_' as '-'.
  std::optional<int> Choice(std::string_view name,
                            std::initializer_list<std::string_view> choices);

  // Records the error `attribute "NAME" is "VALUE"; REASON`.
  void Refuse(std::string_view name, std::string_view reason);

  // The first error, or else one for an attribute that nobody read.
  absl::Status Finish();

 private:
  std::span<const CameraAttribute> attributes_;
  std::vector<bool> read_;
  absl::Status status_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_ATTRIBUTE_READER_H_
