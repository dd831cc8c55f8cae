#ifndef ROADLENS_MAP_BUDGET_H_
#define ROADLENS_MAP_BUDGET_H_

// Work, as spent and as allowed. docs/lane-queries.md defines the units. In a
// budget, zero forbids the resource and a negative number is invalid.

#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/ledger.h"

namespace roadlens::map {

struct BuildWork {
  int64_t segments = 0;  // Lane index entries.
  int64_t steps = 0;     // Sampling, link scans, sorting, junctions and signs.
  int64_t terms = 0;     // Quadrature, evaluator and proof units.
  int64_t records = 0;   // Source roads, sections, lanes and their records.

  static constexpr Resource<BuildWork> kResources[] = {
      {&BuildWork::segments, "max_segments"},
      {&BuildWork::steps, "max_steps"},
      {&BuildWork::terms, "max_terms"},
      {&BuildWork::records, "max_records"}};

  bool operator==(const BuildWork&) const = default;
};

inline constexpr BuildWork kDefaultBuildBudget = {.segments = 1 << 20,
                                                  .steps = 1 << 25,
                                                  .terms = 1 << 29,
                                                  .records = 1 << 21};

// For one point.
struct QueryWork {
  int64_t candidates = 0;     // Lane candidates kept or refined.
  int64_t nodes = 0;          // Refinement, classification and pose nodes.
  int64_t terms = 0;          // Evaluator and quadrature units.
  int64_t index_pops = 0;     // Heap pops, rejected lane types included.
  int64_t queue_entries = 0;  // The most entries in the heap at once.
  int64_t steps = 0;          // Lookups and bookkeeping.

  static constexpr Resource<QueryWork> kResources[] = {
      {&QueryWork::candidates, "max_candidates"},
      {&QueryWork::nodes, "max_nodes"},
      {&QueryWork::terms, "max_terms"},
      {&QueryWork::index_pops, "max_index_pops"},
      {&QueryWork::queue_entries, "max_queue_entries"},
      {&QueryWork::steps, "max_steps"}};

  bool operator==(const QueryWork&) const = default;
};

inline constexpr QueryWork kDefaultQueryBudget = {.candidates = 1 << 12,
                                                  .nodes = 1 << 20,
                                                  .terms = 1 << 26,
                                                  .index_pops = 1 << 20,
                                                  .queue_entries = 1 << 18,
                                                  .steps = 1 << 22};

inline constexpr QueryWork kUnlimitedQuery = {INT64_MAX, INT64_MAX, INT64_MAX,
                                              INT64_MAX, INT64_MAX, INT64_MAX};

// One for each item on each level.
constexpr uint64_t SortSteps(size_t count) {
  return count * std::bit_width(count);
}

using BuildLedger = Ledger<BuildWork>;
using QueryLedger = Ledger<QueryWork>;

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_BUDGET_H_
