#include "tests/fuzz/mutator.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>

#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/fuzz/seeds.h"

namespace roadlens::server {
namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::TextFormat;

constexpr char kIntegers[] =
    "0 1 2 3 4 7 28 29 63 64 65 96 128 255 256 4096 4097 8192 65536 2147483647 "
    "2147483648 4294967295 9223372036854775807 18446744073709551615 -1 -2 "
    "-2147483648";
constexpr char kReals[] =
    "0 -0 1 -1 0.5 0.002 0.05 2 4 8 30 45 89.999 90 -90 100 179.9 180 360 500 "
    "1000 1e4 -1e4 1e6 1e8 -1e8 1e12 1e38 1e308 -1e308 1e-4 1e-9 1e-40 5e-324 "
    "nan inf -inf";

std::string AnyOf(absl::string_view words, Random& random) {
  const std::vector<std::string> list = absl::StrSplit(words, ' ');
  return list[random.Below(static_cast<int>(list.size()))];
}

std::string AnyReal(Random& random) {
  return random.Chance(0.3) ? absl::StrCat(random.Uniform(-20, 120))
                            : AnyOf(kReals, random);
}

std::string NewString(const Field& field, const std::string& old,
                      Random& random,
                      absl::FunctionRef<std::string(std::string)> mutate) {
  if (field.name() == "key") return AnyOf(kAttributeNames, random);
  if (field.type() == Field::TYPE_BYTES || random.Chance(0.2))
    return mutate(old);
  return field.name() == "value" && random.Chance(0.8) ? AnyReal(random)
                                                       : AnyOf(kWords, random);
}

// In Protobuf's text format.
std::string NewNumber(const Field& field, Random& random) {
  switch (field.cpp_type()) {
    case Field::CPPTYPE_BOOL:
      return AnyOf("true false", random);
    case Field::CPPTYPE_ENUM:
      return absl::StrCat(random.Below(field.enum_type()->value_count() + 2) -
                          1);
    case Field::CPPTYPE_DOUBLE:
    case Field::CPPTYPE_FLOAT:
      return AnyReal(random);
    default:
      return AnyOf(kIntegers, random);
  }
}

// Every message in `message`, and itself.
void Collect(Message& message, std::vector<Message*>& all) {
  all.push_back(&message);
  const auto& reflection = *message.GetReflection();
  std::vector<const Field*> fields;
  reflection.ListFields(message, &fields);
  for (const Field* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      Collect(*reflection.MutableMessage(&message, field), all);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      Collect(*reflection.MutableRepeatedMessage(&message, field, i), all);
  }
}

void MutateField(Message& message, Random& random,
                 absl::FunctionRef<std::string(std::string)> mutate_bytes) {
  const auto& type = *message.GetDescriptor();
  const auto& reflection = *message.GetReflection();
  const Field* field = type.field(random.Below(type.field_count()));
  if (random.Chance(0.05)) return reflection.ClearField(&message, field);
  const int size =
      field->is_repeated() ? reflection.FieldSize(message, field) : 0;
  if (field->message_type() != nullptr) {
    Message& part = field->is_repeated()
                        ? *reflection.AddMessage(&message, field)
                        : *reflection.MutableMessage(&message, field);
    if (size > 0) {
      part.CopyFrom(
          reflection.GetRepeatedMessage(message, field, random.Below(size)));
    }
    for (int i = field->is_map() ? 3 : 1; i > 0; --i)
      MutateField(part, random, mutate_bytes);
    return;
  }
  std::string text = NewNumber(*field, random);
  if (field->cpp_type() == Field::CPPTYPE_STRING) {
    std::string old;
    if (size > 0) old = reflection.GetRepeatedString(message, field, 0);
    if (!field->is_repeated()) old = reflection.GetString(message, field);
    text = absl::StrCat(
        "'", absl::CEscape(NewString(*field, old, random, mutate_bytes)), "'");
  }
  // A list grows by one; mostly, the new value then takes an old one's place.
  if (TextFormat::ParseFieldValueFromString(text, field, &message) &&
      size > 0 && random.Chance(0.8)) {
    reflection.SwapElements(&message, field, random.Below(size), size);
    reflection.RemoveLast(&message, field);
  }
}

}  // namespace

void MutateMessage(Message& message, Random& random,
                   absl::FunctionRef<std::string(std::string)> mutate_bytes) {
  std::vector<Message*> all;
  Collect(message, all);
  MutateField(*all[random.Below(static_cast<int>(all.size()))], random,
              mutate_bytes);
}

}  // namespace roadlens::server
