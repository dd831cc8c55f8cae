// Flattens a glTF document's nodes and meshes.

#include <algorithm>
#include <cstring>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/check.h"
#include "core/status.h"
#include "render/assets/gltf_document.h"

namespace roadlens::render {
namespace {

constexpr double kMaxReachM = 1e7;
constexpr double kMaxUv = 1e6;
constexpr glm::dmat4 kSwapYz(1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1);

// The type that `use`, an attribute's name or "indices", calls for. Null if the
// accessor has it.
const char* UnmetType(const tinygltf::Accessor& accessor,
                      const std::string& use) {
  const int type = accessor.type;
  if (use == "indices") {
    const int part = accessor.componentType;
    const bool is_whole = part == TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE ||
                          part == TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT ||
                          part == TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT;
    return type == TINYGLTF_TYPE_SCALAR && is_whole && !accessor.normalized
               ? nullptr
               : "a SCALAR of unsigned integers, not normalized";
  }
  if (use.starts_with("TEXCOORD"))
    return type == TINYGLTF_TYPE_VEC2 ? nullptr : "a VEC2";
  if (type == TINYGLTF_TYPE_VEC3) return nullptr;
  if (!use.starts_with("COLOR")) return "a VEC3";
  return type == TINYGLTF_TYPE_VEC4 ? nullptr : "a VEC3 or a VEC4";
}

// The elements of an accessor, all of which lie inside their buffer.
class Elements {
 public:
  Elements() = default;
  static absl::StatusOr<Elements> Open(const tinygltf::Model& document,
                                       int index, const std::string& use) {
    RETURN_IF_ERROR(CheckIndex("accessor", index, document.accessors.size()));
    const tinygltf::Accessor& accessor = document.accessors[index];
    if (const char* expected = UnmetType(accessor, use)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("accessor %d has the wrong type for %s; expected %s",
                          index, use, expected));
    }
    if (accessor.sparse.isSparse) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "accessor %d is sparse, which is not supported", index));
    }
    ASSIGN_OR_RETURN(const auto bytes,
                     ViewBytes(document, accessor.bufferView));
    Elements elements;
    elements.accessor_ = &accessor;
    elements.width_ = tinygltf::GetNumComponentsInType(accessor.type);
    const int stride =
        accessor.ByteStride(document.bufferViews[accessor.bufferView]);
    const int size = tinygltf::GetComponentSizeInBytes(accessor.componentType);
    if (stride <= 0 || size <= 0 || size > 4) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "accessor %d has a type or stride that no mesh may have", index));
    }
    if (accessor.count == 0 || accessor.count > bytes.size() ||
        accessor.byteOffset > bytes.size() ||
        accessor.byteOffset + (accessor.count - 1) * stride +
                static_cast<size_t>(size * elements.width_) >
            bytes.size()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "accessor %d is empty or runs past its buffer view", index));
    }
    elements.first_ = bytes.data() + accessor.byteOffset;
    elements.stride_ = stride;
    return elements;
  }

  size_t size() const { return accessor_ ? accessor_->count : 0; }

  // Components that it lacks are zero.
  glm::dvec4 operator[](size_t i) const {
    switch (accessor_->componentType) {
      case TINYGLTF_COMPONENT_TYPE_BYTE:
        return Read<int8_t>(i);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
        return Read<uint8_t>(i);
      case TINYGLTF_COMPONENT_TYPE_SHORT:
        return Read<int16_t>(i);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
        return Read<uint16_t>(i);
      case TINYGLTF_COMPONENT_TYPE_FLOAT:
        return Read<float>(i);
      default:
        return Read<uint32_t>(i);
    }
  }

 private:
  template <typename T>
  glm::dvec4 Read(size_t i) const {
    glm::vec<4, T> stored(0);
    std::memcpy(&stored.x, first_ + i * stride_, sizeof(T) * width_);
    const glm::dvec4 value(stored);
    if (!accessor_->normalized) return value;
    return glm::max(value / static_cast<double>(std::numeric_limits<T>::max()),
                    -1.0);
  }

  const tinygltf::Accessor* accessor_ = nullptr;
  const uint8_t* first_ = nullptr;
  size_t stride_ = 0;
  int width_ = 0;
};

glm::dmat4 LocalMatrix(const tinygltf::Node& node) {
  if (node.matrix.size() == 16) return glm::make_mat4(node.matrix.data());
  glm::dmat4 matrix(1);
  if (const std::vector<double>& q = node.rotation; q.size() == 4)
    matrix = glm::mat4_cast(glm::normalize(glm::dquat(q[3], q[0], q[1], q[2])));
  for (int axis = 0; axis < 3; ++axis) {
    if (node.scale.size() == 3) matrix[axis] *= node.scale[axis];
    if (node.translation.size() == 3) matrix[3][axis] = node.translation[axis];
  }
  return matrix;
}

// False for a NaN.
bool Within(const Vec3& value, double limit) {
  return glm::all(glm::lessThanEqual(glm::abs(value), Vec3(limit)));
}

Vec3f UnitOrUp(const Vec3& direction) {
  const Vec3 unit = glm::normalize(direction);
  return Within(unit, 2) ? Vec3f(unit) : Vec3f(0, 0, 1);
}

std::vector<uint32_t> ListTriangles(int mode, std::vector<uint32_t> indices) {
  if (mode == TINYGLTF_MODE_TRIANGLES) {
    indices.resize(indices.size() / 3 * 3);
    return indices;
  }
  std::vector<uint32_t> list;
  for (size_t i = 2; i < indices.size(); ++i) {
    const bool fan = mode == TINYGLTF_MODE_TRIANGLE_FAN;
    const size_t odd = fan ? 0 : i % 2;
    list.insert(list.end(), {indices[fan ? 0 : i - 2], indices[i - 1 + odd],
                             indices[i - odd]});
  }
  return list;
}

// A mirror image turns the winding over.
void ShadeFlat(bool mirrored, Gltf::Part& part) {
  std::vector<Vertex> corners;
  corners.reserve(part.indices.size());
  for (const uint32_t index : part.indices)
    corners.push_back(part.vertices[index]);
  for (size_t i = 0; i < corners.size(); i += 3) {
    Vertex* c = &corners[i];
    const Vec3 area = glm::cross(c[1].position_m - c[0].position_m,
                                 c[2].position_m - c[0].position_m);
    c[0].normal = c[1].normal = c[2].normal = UnitOrUp(mirrored ? -area : area);
  }
  part.vertices = std::move(corners);
  std::iota(part.indices.begin(), part.indices.end(), 0);
}

class Flattener {
 public:
  Flattener(const tinygltf::Model& document,
            std::span<const UvMapping> mappings, Gltf& gltf)
      : document_(document), mappings_(mappings), gltf_(gltf) {}

  absl::Status AddTrees(const std::vector<int>& roots) {
    std::vector<bool> seen(document_.nodes.size());
    std::vector<Visit> visits;
    visits.reserve(roots.size());
    for (const int root : roots) visits.push_back({root, kSwapYz});
    for (size_t i = 0; i < visits.size(); ++i) {
      Visit visit = visits[i];
      RETURN_IF_ERROR(CheckIndex("node", visit.node, seen.size()));
      if (seen[visit.node]) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "node %d is in a cycle, or has two parents", visit.node));
      }
      seen[visit.node] = true;
      const tinygltf::Node& node = document_.nodes[visit.node];
      visit.matrix *= LocalMatrix(node);
      if (node.extras.Has("carla_kind") || node.extras.Has("carla_lod"))
        visit.labelled = &node;
      if (node.mesh != -1) RETURN_IF_ERROR(AddMesh(node.mesh, visit));
      for (const int child : node.children)
        visits.push_back({child, visit.matrix, visit.labelled});
    }
    return absl::OkStatus();
  }

 private:
  struct Visit {
    int node;
    glm::dmat4 matrix;
    const tinygltf::Node* labelled = nullptr;
  };

  absl::Status AddMesh(int mesh, const Visit& visit) {
    RETURN_IF_ERROR(CheckIndex("mesh", mesh, document_.meshes.size()));
    for (const auto& primitive : document_.meshes[mesh].primitives) {
      const absl::Status status = AddPrimitive(primitive, visit);
      if (status.ok()) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("mesh ", mesh, ": ", status.message()));
    }
    return absl::OkStatus();
  }

  absl::Status AddPrimitive(const tinygltf::Primitive& primitive,
                            const Visit& visit) {
    Gltf::Part part{.surface = static_cast<int>(document_.materials.size())};
    if (primitive.material != -1) {
      RETURN_IF_ERROR(CheckIndex("material", primitive.material,
                                 document_.materials.size()));
      part.surface = primitive.material;
    }
    const UvMapping& mapping = mappings_[part.surface];
    RETURN_IF_ERROR(
        CheckIndex("mode", primitive.mode, TINYGLTF_MODE_TRIANGLE_FAN + 1));
    // Points and lines have no area to draw.
    if (primitive.mode < TINYGLTF_MODE_TRIANGLES || mapping.hidden)
      return absl::OkStatus();
    RETURN_IF_ERROR(ReadVertices(primitive, visit.matrix, mapping, part));
    if (part.vertices.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(ReadIndices(primitive, part));
    if (!primitive.attributes.contains("NORMAL")) {
      RETURN_IF_ERROR(ChargeVertices(part.indices.size()));
      ShadeFlat(glm::determinant(Mat3(visit.matrix)) < 0, part);
    }
    if (const tinygltf::Node* node = visit.labelled) {
      part.node = node->name;
      part.kind = TextOf(MemberOf(node->extras, "carla_kind"));
      const tinygltf::Value& lod = MemberOf(node->extras, "carla_lod");
      if (lod.IsNumber()) part.lod = lod.GetNumberAsDouble() > 0 ? 1 : 0;
    }
    gltf_.parts.push_back(std::move(part));
    return absl::OkStatus();
  }

  absl::Status ChargeVertices(size_t count) {
    vertices_ += static_cast<double>(count);
    return CheckRange("the number of vertices", vertices_, 0, kMaxGltfVertices);
  }

  // Empty if the primitive lacks it.
  absl::StatusOr<Elements> Attribute(const tinygltf::Primitive& primitive,
                                     const std::string& name,
                                     size_t least) const {
    const auto found = primitive.attributes.find(name);
    if (found == primitive.attributes.end()) return Elements();
    ASSIGN_OR_RETURN(Elements elements,
                     Elements::Open(document_, found->second, name));
    if (elements.size() >= least) return elements;
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s has %d values; expected %d", name, elements.size(), least));
  }

  absl::Status ReadVertices(const tinygltf::Primitive& primitive,
                            const glm::dmat4& matrix, const UvMapping& mapping,
                            Gltf::Part& part) {
    ASSIGN_OR_RETURN(const auto points, Attribute(primitive, "POSITION", 0));
    const size_t count = points.size();
    ASSIGN_OR_RETURN(const auto normals, Attribute(primitive, "NORMAL", count));
    ASSIGN_OR_RETURN(const auto colors, Attribute(primitive, "COLOR_0", count));
    ASSIGN_OR_RETURN(
        const auto uvs,
        Attribute(primitive, absl::StrCat("TEXCOORD_", mapping.set), count));
    RETURN_IF_ERROR(ChargeVertices(count));
    const Mat3 turn_normal = glm::transpose(glm::inverse(Mat3(matrix)));
    part.vertices.resize(count);
    for (size_t i = 0; i < count; ++i) {
      Vertex& vertex = part.vertices[i];
      vertex.position_m = matrix * glm::dvec4(Vec3(points[i]), 1);
      if (normals.size() > 0)
        vertex.normal = UnitOrUp(turn_normal * Vec3(normals[i]));
      if (colors.size() > 0) vertex.color = colors[i];
      if (uvs.size() > 0)
        vertex.uv = mapping.transform * Vec3f(Vec2(uvs[i]), 1);
      if (!Within(vertex.position_m, kMaxReachM) ||
          !Within(Vec3(vertex.uv, 0), kMaxUv) ||
          !Within(vertex.color, kMaxUv)) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "vertex %d has a value that is huge or not a number", i));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadIndices(const tinygltf::Primitive& primitive,
                           Gltf::Part& part) {
    Elements given;
    if (primitive.indices != -1) {
      ASSIGN_OR_RETURN(given,
                       Elements::Open(document_, primitive.indices, "indices"));
    }
    const size_t vertices = part.vertices.size();
    const size_t count = given.size() > 0 ? given.size() : vertices;
    triangles_ += static_cast<double>(
        primitive.mode == TINYGLTF_MODE_TRIANGLES ? count / 3 : count);
    RETURN_IF_ERROR(CheckRange("the number of triangles", triangles_, 0,
                               kMaxGltfTriangles));
    std::vector<uint32_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    for (size_t i = 0; i < given.size(); ++i) {
      const double index = given[i].x;
      if (!(index >= 0 && index < static_cast<double>(vertices))) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "vertex %.0f is out of range; there are %d", index, vertices));
      }
      indices[i] = static_cast<uint32_t>(index);
    }
    part.indices = ListTriangles(primitive.mode, std::move(indices));
    return absl::OkStatus();
  }

  const tinygltf::Model& document_;
  std::span<const UvMapping> mappings_;
  Gltf& gltf_;
  double vertices_ = 0;
  double triangles_ = 0;
};

// Arrays within arrays are read as one.
void CollectNumbers(const tinygltf::Value& value,
                    std::vector<double>& numbers) {
  if (value.IsNumber()) numbers.push_back(value.GetNumberAsDouble());
  for (size_t i = 0; i < value.ArrayLen(); ++i)
    CollectNumbers(value.Get(static_cast<int>(i)), numbers);
}

absl::Status ReadLamps(const tinygltf::Scene& scene, Gltf& gltf) {
  std::vector<double> numbers;
  CollectNumbers(MemberOf(scene.extras, "carla_lamps"), numbers);
  if (numbers.size() % 3 != 0) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "carla_lamps has %d numbers; expected three a lamp", numbers.size()));
  }
  for (size_t i = 0; i < numbers.size(); i += 3) {
    gltf.lamps_m.emplace_back(numbers[i], numbers[i + 2], numbers[i + 1]);
    RETURN_IF_ERROR(CheckRange("carla_lamps", gltf.lamps_m.back(), -kMaxReachM,
                               kMaxReachM));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadScene(const tinygltf::Model& document,
                       std::span<const UvMapping> mappings, Gltf& gltf) {
  const int index = std::max(document.defaultScene, 0);
  RETURN_IF_ERROR(CheckIndex("scene", index, document.scenes.size()));
  const tinygltf::Scene& scene = document.scenes[index];
  RETURN_IF_ERROR(Flattener(document, mappings, gltf).AddTrees(scene.nodes));
  return ReadLamps(scene, gltf);
}

}  // namespace roadlens::render
