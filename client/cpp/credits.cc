#include "client/cpp/credits.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace roadlens::client {
namespace {

std::string Line(const v1::Credit& credit) {
  std::string line = absl::StrCat(
      "\"", credit.title().empty() ? credit.id() : credit.title(), "\" by ",
      credit.author(), ", ", credit.source(), ", ", credit.license());
  if (!credit.changes().empty())
    absl::StrAppend(&line, ". Changes: ", credit.changes());
  std::replace_if(line.begin(), line.end(), absl::ascii_iscntrl, ' ');
  return line;
}

}  // namespace

absl::Status WriteCredits(const std::filesystem::path& folder,
                          const v1::Shot& shot) {
  if (shot.credits().empty()) return absl::OkStatus();
  const std::filesystem::path path = folder / "CREDITS.txt";
  std::set<std::string> lines;
  std::ifstream old(path);
  for (std::string line; std::getline(old, line);) lines.insert(line);
  const size_t known = lines.size();
  for (const v1::Credit& credit : shot.credits()) lines.insert(Line(credit));
  if (lines.size() == known) return absl::OkStatus();
  // A kill must not lose the lines that earlier pictures owe.
  const std::filesystem::path partial = path.string() + ".partial";
  std::ofstream file(partial);
  for (const std::string& line : lines) file << line << '\n';
  std::error_code error;
  if (file.flush()) std::filesystem::rename(partial, path, error);
  if (file && !error) return absl::OkStatus();
  return absl::PermissionDeniedError("cannot write " + path.string());
}

}  // namespace roadlens::client
