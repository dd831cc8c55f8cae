#ifndef ROADLENS_SERVER_LOG_H_
#define ROADLENS_SERVER_LOG_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

// The server's log, on standard error.

namespace roadlens::server {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

struct LogField {
  const char* name;
  std::variant<std::string, int64_t, double> value;
};

// Writes one line of printable ASCII, whatever bytes `message` and the values
// hold, so they may come from a client. Thread-safe.
void Log(LogLevel level, absl::string_view message,
         std::initializer_list<LogField> fields = {});

// Whether Log would write at `level`.
bool Logs(LogLevel level);

// Takes the values of --log_format and --log_level. Call it before any thread
// starts.
absl::Status ConfigureLog(const std::string& format, const std::string& level);

// From now on, "[secret]" stands for each of these. Call it before any thread
// starts.
void HideInLog(const std::vector<std::string>& secrets);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_LOG_H_
