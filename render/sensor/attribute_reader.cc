#include "render/sensor/attribute_reader.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/check.h"

namespace roadlens::render {
namespace {

absl::string_view ToAbsl(std::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace

bool AttributeReader::Has(std::string_view name) const {
  return std::ranges::count(attributes_, name, &CameraAttribute::name) > 0;
}

std::optional<std::string_view> AttributeReader::Text(std::string_view name) {
  std::optional<std::string_view> value;
  for (size_t i = 0; i < attributes_.size(); ++i) {
    if (attributes_[i].name != name) continue;
    if (value) Refuse(name, "it is given more than once");
    value = attributes_[i].value;
    read_[i] = true;
  }
  return value;
}

std::optional<double> AttributeReader::Number(std::string_view name, double low,
                                              double high) {
  const std::optional<std::string_view> text = Text(name);
  if (!text) return std::nullopt;
  double value = 0;
  if (absl::SimpleAtod(ToAbsl(*text), &value) && value >= low &&
      value <= high) {
    return value;
  }
  Refuse(name, absl::StrFormat("expected a number from %g to %g", low, high));
  return std::nullopt;
}

std::optional<int> AttributeReader::Integer(std::string_view name, int low,
                                            int high) {
  const std::optional<std::string_view> text = Text(name);
  if (!text) return std::nullopt;
  // Scripts often compute sizes as floats, so "800.0" will do.
  double value = 0;
  if (absl::SimpleAtod(ToAbsl(*text), &value) && value >= low &&
      value <= high && value == std::floor(value)) {
    return static_cast<int>(value);
  }
  Refuse(name,
         absl::StrFormat("expected a whole number from %d to %d", low, high));
  return std::nullopt;
}

std::optional<bool> AttributeReader::Flag(std::string_view name) {
  const std::optional<std::string_view> text = Text(name);
  if (!text) return std::nullopt;
  bool value = false;
  if (absl::SimpleAtob(ToAbsl(*text), &value)) return value;
  Refuse(name, "expected true or false");
  return std::nullopt;
}

std::optional<int> AttributeReader::Choice(
    std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::optional<std::string_view> text = Text(name);
  if (!text) return std::nullopt;
  std::string plain = absl::AsciiStrToLower(ToAbsl(*text));
  std::ranges::replace(plain, '_', '-');
  const auto* match = std::ranges::find(choices, plain);
  if (match != choices.end()) return static_cast<int>(match - choices.begin());
  std::string reason = "expected one of:";
  for (const std::string_view choice : choices) {
    absl::StrAppendFormat(&reason, " %s", choice);
  }
  Refuse(name, reason);
  return std::nullopt;
}

void AttributeReader::Refuse(std::string_view name, std::string_view reason) {
  if (!status_.ok()) return;
  const auto given =
      std::ranges::find(attributes_, name, &CameraAttribute::name);
  const std::string value =
      given == attributes_.end() ? "unset" : Quoted(ToAbsl(given->value));
  status_ = absl::InvalidArgumentError(absl::StrFormat(
      "attribute %s is %s; %s", Quoted(ToAbsl(name)), value, reason));
}

absl::Status AttributeReader::Finish() {
  const auto unread = std::find(read_.begin(), read_.end(), false);
  if (unread != read_.end()) {
    Refuse(attributes_[unread - read_.begin()].name,
           "a camera has no such attribute");
  }
  return status_;
}

}  // namespace roadlens::render
