#ifndef ROADLENS_MAP_HANDLES_H_
#define ROADLENS_MAP_HANDLES_H_

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace roadlens::map {

// Hands out "id", then "id#2" and so on, never the same twice.
class Handles {
 public:
  std::string Take(const std::string& id) {
    std::string handle = id;
    // A file may itself use "id#2".
    while (!uses_.try_emplace(handle, 1).second) {
      handle = absl::StrCat(id, "#", ++uses_[id]);
    }
    return handle;
  }

 private:
  absl::flat_hash_map<std::string, int> uses_;
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_HANDLES_H_
