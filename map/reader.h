#ifndef ROADLENS_MAP_READER_H_
#define ROADLENS_MAP_READER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "map/budget.h"
#include "map/network.h"

namespace roadlens::map {

// Reads and repairs an OpenDRIVE file. What needs the lane index is left to do:
// junction boxes and crossings, and signals' moves and feet.
absl::StatusOr<Network> ReadOpenDrive(absl::string_view xodr,
                                      BuildLedger& ledger,
                                      int64_t max_xml_depth = INT64_MAX);

// About the most memory that loading a file takes, judged by its markup. A
// short file of very long roads takes more.
int64_t EstimateLoadBytes(absl::string_view xodr);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_READER_H_
