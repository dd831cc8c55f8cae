#include "tests/map/xodr.h"

#include <fstream>
#include <sstream>

#include "absl/strings/str_format.h"

namespace roadlens::map {

std::string Poly(const std::string& name, double s, double a, double b,
                 double c, double d) {
  return absl::StrFormat(
      R"(<%s %s="%.17g" a="%.17g" b="%.17g" c="%.17g" d="%.17g"/>)", name,
      name == "width" || name == "border" ? "sOffset" : "s", s, a, b, c, d);
}

std::string GeometryXml(const std::string& curve, double length, double s,
                        double x, double y, double hdg) {
  return absl::StrFormat(
      R"(<geometry s="%.17g" x="%.17g" y="%.17g" hdg="%.17g" length="%.17g">)"
      "%s</geometry>\n",
      s, x, y, hdg, length, curve);
}

std::string LaneXml(int id, const std::string& content,
                    const std::string& type) {
  return absl::StrFormat("<lane id=\"%d\" type=\"%s\">%s</lane>\n", id, type,
                         content);
}

std::string SectionXml(const std::string& left, const std::string& right,
                       double s) {
  return absl::StrFormat(
      "<laneSection s=\"%.17g\"><left>%s</left><center><lane "
      "id=\"0\"/></center>"
      "<right>%s</right></laneSection>\n",
      s, left, right);
}

std::string RoadXml::Text() const {
  return absl::StrFormat(
      "<road id=\"%s\" length=\"%.17g\" %s>\n<planView>%s</planView>"
      "<elevationProfile>%s</elevationProfile><lateralProfile>%s</"
      "lateralProfile>"
      "<lanes>%s</lanes>%s</road>\n",
      id, length, attributes, plan, elevation, lateral, lanes, more);
}

std::string MapXml(const std::string& content, const std::string& header) {
  return "<OpenDRIVE>" + header + "\n" + content + "</OpenDRIVE>\n";
}

std::string ReadFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

}  // namespace roadlens::map
