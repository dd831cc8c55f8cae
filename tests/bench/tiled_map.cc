#include "tests/bench/tiled_map.h"

#include <pugixml.hpp>
#include <sstream>

namespace roadlens::bench {
namespace {

void MoveAndRename(pugi::xml_node node, const Vec2& shift_m,
                   const std::string& prefix) {
  const std::string_view element = node.name();
  const bool local_id = element == "lane" || element == "predecessor" ||
                        element == "successor" || element == "connection";
  for (pugi::xml_attribute attribute : node.attributes()) {
    const std::string_view name = attribute.name();
    const std::string value = attribute.value();
    if (name == "x" || name == "y") {
      attribute = attribute.as_double() + (name == "x" ? shift_m.x : shift_m.y);
    } else if ((name == "id" && !local_id) ||
               (name == "junction" && value != "-1") || name == "elementId" ||
               name == "signalId" || name.ends_with("Road")) {
      attribute = (prefix + value).c_str();
    }
  }
  for (const pugi::xml_node child : node.children())
    MoveAndRename(child, shift_m, prefix);
}

}  // namespace

std::string TileMap(const std::string& xodr, int columns, int rows,
                    const Vec2& pitch_m) {
  pugi::xml_document original;
  original.load_buffer(xodr.data(), xodr.size());
  pugi::xml_document tiled;
  tiled.reset(original);
  for (int copy = 1; copy < columns * rows; ++copy) {
    const int row = copy / columns;
    for (const pugi::xml_node node : original.document_element().children()) {
      if (std::string_view(node.name()) == "header") continue;
      MoveAndRename(tiled.document_element().append_copy(node),
                    pitch_m * Vec2(copy % columns, row),
                    std::to_string(copy) + "-");
    }
  }
  std::ostringstream text;
  tiled.save(text, "    ");
  return text.str();
}

}  // namespace roadlens::bench
