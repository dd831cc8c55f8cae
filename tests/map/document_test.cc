// Files that are large enough to be parsed in pieces.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "map/document.h"
#include "tests/map/load.h"

namespace roadlens::map {
namespace {

constexpr int kRoads = 600;

// Roads "`first`" to "`last` - 1".
std::string Roads(int first, int last) {
  std::string roads;
  for (int i = first; i < last; ++i)
    roads += RoadXml{.id = absl::StrCat(i)}.Text();
  return roads;
}

// "line N", for the first `word` in `text`.
std::string LineWith(const std::string& text, const std::string& word) {
  const auto end = text.begin() + static_cast<ptrdiff_t>(text.find(word));
  return absl::StrCat("line ", 1 + std::count(text.begin(), end, '\n'));
}

TEST(LargeFileTest, EveryRoadIsReadInOrderWhereverTheHeaderIs) {
  const std::string text =
      MapXml(Roads(0, kRoads) +
                 R"(<header><offset x="0" y="0" z="5" hdg="0"/></header>)",
             "");
  ASSERT_GT(Document(text, 64).Roots().size(), 3);
  const auto map = Value(Map::Load(text));
  ASSERT_EQ(map->roads().size(), kRoads);
  for (int i = 0; i < kRoads; ++i)
    EXPECT_EQ(map->roads()[i].id, absl::StrCat(i));
  EXPECT_EQ(map->GroundAt({50, 2, 0})->z_m, 5);
  EXPECT_TRUE(map->repairs().empty());
}

TEST(LargeFileTest, RoadsThatAreNotTheRootsChildrenAreNotRead) {
  const std::string real = Roads(0, 2);
  const std::string other = Roads(2, kRoads);
  for (const std::string& text :
       {MapXml(absl::StrCat("<!--", other, "-->", real)),
        MapXml(absl::StrCat("<![CDATA[", other, "]]>", real)),
        MapXml(absl::StrCat("<userData>", other, "</userData>", real)),
        MapXml(real) + MapXml(other),
        absl::StrCat(MapXml(real), std::string(1, '\0'), other,
                     "</OpenDRIVE>")}) {
    EXPECT_EQ(Value(Map::Load(text))->roads().size(), 2) << text.substr(0, 99);
  }
}

TEST(LargeFileTest, AFaultFarIntoItNamesItsLine) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  const auto with = [](const std::string& more) {
    return MapXml(Roads(0, kRoads / 2) +
                  RoadXml{.id = "x", .more = more}.Text() +
                  Roads(kRoads / 2, kRoads));
  };
  const std::string number = with(R"(<type s="here"/>)");
  EXPECT_TRUE(Fails(Map::Load(number).status(), kInvalid,
                    LineWith(number, "here") + R"(, road "x": type.s)"));
  const std::string markup = with("</here>");
  EXPECT_TRUE(Fails(Map::Load(markup).status(), kInvalid,
                    LineWith(markup, "here") + ": the map is not well-formed"));
  const std::string deep =
      with("<a><a><a><a><a><a><here/></a></a></a></a></a></a>");
  EXPECT_TRUE(Map::Load(deep, kDefaultBuildBudget, 9).ok());
  EXPECT_TRUE(Fails(Map::Load(deep, kDefaultBuildBudget, 8).status(),
                    absl::StatusCode::kResourceExhausted,
                    LineWith(deep, "here")));
}

TEST(LargeFileTest, ADeclaredEncodingHoldsToTheEnd) {
  const auto map =
      Value(Map::Load(R"(<?xml version="1.0" encoding="ISO-8859-1"?>)" +
                      MapXml(Roads(0, kRoads) + RoadXml{.id = "\xdf"}.Text())));
  EXPECT_EQ(map->roads().back().id, "ß");
}

}  // namespace

}  // namespace roadlens::map
