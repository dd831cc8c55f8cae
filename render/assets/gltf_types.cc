#include "render/assets/gltf_types.h"

#include <limits>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/check.h"
#include "core/status.h"

namespace roadlens::render {
namespace {

using Json = nlohmann::json;

// Each value shows its property's type: -1 an int, 0 a size and 0.5 any number.
// An array of one stands for any length, and "*" for any name.
constexpr char kExample[] = R"({
  "scene": -1,
  "scenes": [{"nodes": [-1]}],
  "nodes": [{
    "mesh": -1, "children": [-1], "translation": [0.5, 0.5, 0.5],
    "rotation": [0.5, 0.5, 0.5, 0.5], "scale": [0.5, 0.5, 0.5],
    "matrix": [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5,
               0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]}],
  "meshes": [{"primitives": [{
    "attributes": {"*": -1}, "indices": -1, "material": -1, "mode": -1}]}],
  "accessors": [{"bufferView": -1, "byteOffset": 0, "normalized": true}],
  "bufferViews": [{"byteOffset": 0, "byteStride": 0}],
  "textures": [{"source": -1, "sampler": -1}],
  "samplers": [{"wrapS": -1, "wrapT": -1, "magFilter": -1}],
  "materials": [{
    "alphaMode": "", "alphaCutoff": 0.5, "doubleSided": true,
    "emissiveFactor": [0.5, 0.5, 0.5],
    "normalTexture": {"index": -1, "texCoord": -1, "scale": 0.5},
    "pbrMetallicRoughness": {
      "baseColorFactor": [0.5, 0.5, 0.5, 0.5],
      "metallicFactor": 0.5, "roughnessFactor": 0.5,
      "baseColorTexture": {"index": -1, "texCoord": -1},
      "metallicRoughnessTexture": {"index": -1, "texCoord": -1}}}]
})";

// What `value` should be; empty if it is like `example`, members aside.
std::string UnmetType(const Json& value, const Json& example) {
  if (example.is_number_float()) return value.is_number() ? "" : "a number";
  if (example.is_number_unsigned())
    return value.is_number_unsigned() ? "" : "a whole number, with no point";
  if (example.is_number()) {
    const bool fits = value.is_number_integer() && value.get<double>() >= -1 &&
                      value.get<double>() <= std::numeric_limits<int>::max();
    return fits ? "" : "a whole number below 2^31, with no point";
  }
  if (example.is_array() && example.size() > 1) {
    return value.is_array() && value.size() == example.size()
               ? ""
               : absl::StrCat("an array of ", example.size(), " numbers");
  }
  if (value.type() == example.type()) return "";
  return absl::StrCat(example.is_structured() ? "an " : "a ",
                      example.type_name());
}

absl::Status Check(const Json& value, const Json& example,
                   const std::string& path) {
  if (const std::string type = UnmetType(value, example); !type.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        Quoted(path), " is ", Quoted(value.dump()), "; expected ", type));
  }
  if (!value.is_structured()) return absl::OkStatus();
  for (const auto& [name, member] : value.items()) {
    const auto like = example.is_array() || example.contains("*")
                          ? example.begin()
                          : example.find(name);
    // Some writers give null for what they leave out.
    if (like == example.end() || (member.is_null() && value.is_object()))
      continue;
    RETURN_IF_ERROR(Check(member, *like, absl::StrCat(path, "/", name)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckGltfTypes(const Json& root) {
  return Check(root, Json::parse(kExample), "");
}

}  // namespace roadlens::render
