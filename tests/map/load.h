#ifndef ROADLENS_TESTS_MAP_LOAD_H_
#define ROADLENS_TESTS_MAP_LOAD_H_

#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "absl/strings/match.h"
#include "map/map.h"
#include "tests/map/xodr.h"

namespace roadlens::map {

// Throws, and so fails the test, on an error.
template <class T>
T Value(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

inline std::shared_ptr<const Map> Load(const std::string& content) {
  return Value(Map::Load(MapXml(content)));
}
inline std::shared_ptr<const Map> Load(const RoadXml& road) {
  return Load(road.Text());
}

inline testing::AssertionResult Near(const Vec3& actual, const Vec3& expected,
                                     double tolerance = 1e-9) {
  if (glm::distance(actual, expected) <= tolerance) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "(" << actual.x << ", " << actual.y << ", " << actual.z << ") is "
         << glm::distance(actual, expected) << " away";
}

inline testing::AssertionResult Fails(const absl::Status& status,
                                      absl::StatusCode code,
                                      const std::string& text) {
  if (status.code() == code && absl::StrContains(status.message(), text)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << status << " lacks " << text;
}

}  // namespace roadlens::map

#endif  // ROADLENS_TESTS_MAP_LOAD_H_
