#ifndef ROADLENS_MAP_SOURCE_H_
#define ROADLENS_MAP_SOURCE_H_

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "map/attributes.h"
#include "map/budget.h"
#include "map/document.h"
#include "map/network.h"

namespace roadlens::map {

// No coordinate, length or height may be larger.
inline constexpr double kMaxDistanceM = 1e8;
// A smaller difference of s is the writer's rounding, and not worth a repair.
inline constexpr double kRoundingM = 1e-9;

// Reads attributes, pays for records and lists repairs, for all the parts of
// the OpenDRIVE reader. A value at fault reads as zero. The first fault is kept
// and makes every later payment fail, so callers check only where they pay.
class Source {
 public:
  Source(const Document& document, BuildLedger& ledger,
         std::vector<Repair>& repairs)
      : document_(document), ledger_(ledger), repairs_(repairs) {}

  bool ok() const { return status_.ok() && ledger_.ok(); }
  absl::Status status() const {
    return status_.ok() ? ledger_.status() : status_;
  }
  BuildLedger& ledger() { return ledger_; }
  [[nodiscard]] bool Record(uint64_t count = 1) {
    return ok() && ledger_.Charge(&BuildWork::records, count);
  }
  [[nodiscard]] bool Steps(uint64_t count) {
    return ok() && ledger_.Charge(&BuildWork::steps, count);
  }

  // Pays for one evaluation of the reference line.
  [[nodiscard]] bool PayForFrame(const Road& road, double s_m) {
    return ok() && ledger_.Charge(&BuildWork::terms,
                                  FrameTerms(RecordAt(road.geometries, s_m)));
  }

  // Say where later faults and repairs are.
  void EnterRoad(absl::string_view id);
  void EnterLane(int section, int lane);
  void LeaveLane() { lane_.reset(); }

  // Fails with "PLACE: element.field is VALUE; expected EXPECTED".
  void Refuse(Node node, const char* field, absl::string_view expected);
  void Fail(Node node, absl::string_view message);
  void NoteRepair(absl::string_view message);

  // Each refuses an attribute that is unreadable, or required and missing.
  double Number(Node node, const char* field);
  double Distance(Node node, const char* field);  // At most kMaxDistanceM.
  double Distance(Node node, const char* field, double fallback);
  int Integer(Node node, const char* field);
  absl::string_view Id(Node node, const char* field);
  // Reads a, b, c and d.
  Cubic Coefficients(Node node, double s_m);
  // Reads an s, and moves it onto `road` if it is outside.
  double RoadS(Node node, const Road& road);

  // Puts records in order and keeps those in force somewhere in
  // [from_m, to_m]. `shared` records also serve other ranges.
  template <class Entry>
  void Tidy(std::vector<Entry>& records, const char* name, double from_m,
            double to_m, bool shared = false);
  template <class Entry>
  void Sort(std::vector<Entry>& records, const char* name);

  // Reads the children `name` of `parent` as a profile on [from_m, to_m].
  struct ProfileSpec {
    const char* name;
    const char* start_field = "s";
    double base_s_m = 0;  // What the start field counts from.
    double from_m = 0;
    double to_m = 0;
    bool zero_before = false;  // Otherwise the first value holds before it.
    bool shared = false;
  };
  Profile ReadProfile(Node parent, const ProfileSpec& spec);

 private:
  // Like Text, but searches on from the attribute that it last found, as
  // numbers are mostly read in the order in which they are written.
  absl::string_view NextText(Node node, const char* field);
  double ToNumber(Node node, const char* field, absl::string_view text);
  double ToDistance(Node node, const char* field, absl::string_view text);
  std::string LanePlace() const;
  void NoteRecord(const char* name, double s_m, const char* what);

  const Document& document_;
  BuildLedger& ledger_;
  std::vector<Repair>& repairs_;

  absl::Status status_;
  std::string road_id_;
  std::optional<std::pair<int, int>> lane_;  // Section and lane.
  Node last_node_;
  pugi::xml_attribute next_attribute_;  // Of `last_node_`.
};

template <class Entry>
void Source::Sort(std::vector<Entry>& records, const char* name) {
  const auto earlier = [](const Entry& a, const Entry& b) {
    return a.s_m < b.s_m;
  };
  const auto late =
      std::is_sorted_until(records.begin(), records.end(), earlier);
  if (late == records.end()) return;
  NoteRecord(name, late->s_m, "is out of order; sorted");
  if (Steps(SortSteps(records.size()))) {
    std::stable_sort(records.begin(), records.end(), earlier);
  }
}

template <class Entry>
void Source::Tidy(std::vector<Entry>& records, const char* name, double from_m,
                  double to_m, bool shared) {
  Sort(records, name);
  size_t kept = 0;
  for (size_t i = 0; i < records.size(); ++i) {
    const double s_m = records[i].s_m;
    if (!shared && s_m < from_m - kRoundingM) {
      NoteRecord(name, s_m, "starts too early; used from the start");
    } else if (!shared && s_m > to_m + kRoundingM) {
      NoteRecord(name, s_m, "starts past the end");
    }
    if (kept > 0 && s_m == records[kept - 1].s_m) {
      NoteRecord(name, s_m, "is given twice; the last is used");
      --kept;
    } else if (s_m <= from_m) {
      kept = 0;
    } else if (kept > 0 && s_m >= to_m) {
      continue;
    }
    if (kept != i) records[kept] = std::move(records[i]);
    ++kept;
  }
  records.resize(kept);
}

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_SOURCE_H_
