#ifndef ROADLENS_CORE_VECTOR_H_
#define ROADLENS_CORE_VECTOR_H_

// The light part of GLM: vectors, 3x3 matrices and their basic functions.

#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/matrix.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <numbers>

namespace roadlens {

using Vec2 = glm::dvec2;
using Vec3 = glm::dvec3;
using Mat3 = glm::dmat3;  // m[i] is column i.
using Vec2f = glm::vec2;
using Vec3f = glm::vec3;
using Vec4f = glm::vec4;
using Mat3f = glm::mat3;

inline constexpr double kPi = std::numbers::pi;
inline constexpr float kPiF = std::numbers::pi_v<float>;

constexpr double DegToRad(double deg) { return deg * (kPi / 180); }
constexpr double RadToDeg(double rad) { return rad * (180 / kPi); }

}  // namespace roadlens

#endif  // ROADLENS_CORE_VECTOR_H_
