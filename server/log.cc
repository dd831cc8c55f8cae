#include "server/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "server/errors.h"

namespace roadlens::server {
namespace {

constexpr char kTextPattern[] = "%Y-%m-%dT%H:%M:%S.%eZ %l %v";
constexpr char kJsonPattern[] =
    R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})";

// Both by LogLevel.
constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};
constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info,
                                spdlog::level::warn, spdlog::level::err};

struct Settings {
  Settings() { SetJson(false); }

  void SetJson(bool wanted) {
    json = wanted;
    logger.set_pattern(json ? kJsonPattern : kTextPattern,
                       spdlog::pattern_time_type::utc);
  }

  spdlog::logger logger{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  bool json = false;
  std::vector<std::pair<std::string, std::string>> replacements;
};

// Never destroyed, since gRPC's threads may log while the process exits.
Settings& TheSettings() {
  static Settings* const settings = new Settings;
  return *settings;
}

std::string WithoutSecrets(absl::string_view text) {
  return absl::StrReplaceAll(text, TheSettings().replacements);
}

std::string Printable(absl::string_view text) {
  std::string printable;
  for (const char c : WithoutSecrets(text)) {
    if (absl::ascii_isprint(c)) {
      printable += c;
    } else {
      absl::StrAppendFormat(&printable, "\\x%02x", static_cast<uint8_t>(c));
    }
  }
  return printable;
}

// Both formats write values as JSON does.
std::string Literal(absl::string_view text) {
  return nlohmann::json(WithoutSecrets(text))
      .dump(-1, ' ', /*ensure_ascii=*/true,
            nlohmann::json::error_handler_t::replace);
}
std::string Literal(int64_t number) { return absl::StrCat(number); }
std::string Literal(double number) { return absl::StrCat(number); }

}  // namespace

bool Logs(LogLevel level) {
  return TheSettings().logger.should_log(kLevels[static_cast<int>(level)]);
}

void Log(LogLevel level, absl::string_view message,
         std::initializer_list<LogField> fields) {
  if (!Logs(level)) return;
  Settings& settings = TheSettings();
  std::string line =
      settings.json ? R"("message":)" + Literal(message) : Printable(message);
  for (const auto& [name, value] : fields) {
    absl::StrAppend(
        &line, settings.json ? ",\"" : " ", name, settings.json ? "\":" : "=",
        std::visit([](const auto& v) { return Literal(v); }, value));
  }
  settings.logger.log(kLevels[static_cast<int>(level)],
                      spdlog::string_view_t(line));
}

absl::Status ConfigureLog(const std::string& format, const std::string& level) {
  if (format != "text" && format != "json") {
    return BadField("--log_format", Quoted(format), "text or json");
  }
  TheSettings().SetJson(format == "json");
  const auto found = std::ranges::find(kLevelNames, level);
  if (found == kLevelNames.end()) {
    return BadField("--log_level", Quoted(level),
                    "debug, info, warning or error");
  }
  TheSettings().logger.set_level(kLevels[found - kLevelNames.begin()]);
  return absl::OkStatus();
}

void HideInLog(const std::vector<std::string>& secrets) {
  for (const std::string& secret : secrets) {
    TheSettings().replacements.emplace_back(secret, "[secret]");
  }
}

}  // namespace roadlens::server
