#ifndef ROADLENS_TESTS_MAP_XODR_H_
#define ROADLENS_TESTS_MAP_XODR_H_

// Writes small OpenDRIVE files for tests and benchmarks.

#include <string>

namespace roadlens::map {

// A <name> with a, b, c and d that starts at `s`.
std::string Poly(const std::string& name, double s, double a, double b = 0,
                 double c = 0, double d = 0);

std::string GeometryXml(const std::string& curve, double length, double s = 0,
                        double x = 0, double y = 0, double hdg = 0);

std::string LaneXml(int id, const std::string& content = Poly("width", 0, 4),
                    const std::string& type = "driving");

// `left` and `right` hold lanes.
std::string SectionXml(const std::string& left, const std::string& right,
                       double s = 0);

// By default, 100 m along x with a 4 m lane each way: in the world frame, lane
// -1's centre is at y = 2.
struct RoadXml {
  std::string id = "1";
  double length = 100;
  std::string attributes = R"(junction="-1")";
  std::string plan = GeometryXml("<line/>", length);
  std::string elevation;
  std::string lateral;
  std::string lanes = SectionXml(LaneXml(1), LaneXml(-1));
  std::string more;  // Links, objects, signals and so on.

  std::string Text() const;
};

std::string MapXml(const std::string& content,
                   const std::string& header = "<header/>");

// The whole file; empty if it cannot be read.
std::string ReadFile(const std::string& path);

}  // namespace roadlens::map

#endif  // ROADLENS_TESTS_MAP_XODR_H_
