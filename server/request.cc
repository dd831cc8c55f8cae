#include "server/request.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/backend.h"
#include "server/errors.h"

namespace roadlens::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

// Bounds on what parsing allocates.
constexpr int kBytesPerMessage = 512;
constexpr int kBytesPerField = 64;
constexpr int kBytesPerFlatByte = 32;  // It may be all unknown fields.

// Whether it has no list, at any depth. No request type contains itself.
bool IsFlat(const Descriptor& type) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (field.is_repeated() || field.type() == FieldDescriptor::TYPE_BYTES ||
        (field.message_type() != nullptr && !IsFlat(*field.message_type()))) {
      return false;
    }
  }
  return true;
}

// Counts what a request holds, without parsing it.
class Census {
 public:
  explicit Census(CodedInputStream& in) : in_(in) {}

  // Reads to the stream's limit. Returns false if the bytes are malformed.
  bool Count(const Descriptor& type) {
    while (in_.BytesUntilLimit() > 0 && ++entries_ <= kMaxRequestEntries) {
      const uint32_t tag = in_.ReadTag();
      const Wire::WireType wire_type = Wire::GetTagWireType(tag);
      memory_bytes_ += kBytesPerField;
      if (wire_type == Wire::WIRETYPE_LENGTH_DELIMITED) {
        if (!CountSized(type.FindFieldByNumber(Wire::GetTagFieldNumber(tag))))
          return false;
      } else if (wire_type == Wire::WIRETYPE_START_GROUP ||
                 !Wire::SkipField(&in_, tag)) {
        return false;
      }
    }
    return true;
  }

  absl::Status Check(const Limits& limits) const {
    RETURN_IF_ERROR(CheckSize("bytes of opendrive", Largest("opendrive").bytes,
                              limits.map_bytes));
    RETURN_IF_ERROR(
        CheckSize("actors", Largest("actors").entries, limits.actors));
    RETURN_IF_ERROR(
        CheckSize("cameras", Largest("cameras").entries, limits.cameras));
    RETURN_IF_ERROR(CheckSize("points",
                              Largest("points").bytes / (3 * sizeof(double)),
                              limits.points));
    return CheckSize("or more fields", entries_, kMaxRequestEntries);
  }

  int64_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Tally {
    int64_t entries = 0;
    int64_t bytes = 0;
    bool is_flat = false;
  };

  // Of the fields with this name.
  Tally Largest(absl::string_view name) const {
    Tally largest;
    for (const auto& [field, tally] : tallies_) {
      if (field->name() != name) continue;
      largest.entries = std::max(largest.entries, tally.entries);
      largest.bytes = std::max(largest.bytes, tally.bytes);
    }
    return largest;
  }

  // `field` is null if it is unknown.
  bool CountSized(const FieldDescriptor* field) {
    int size = 0;
    if (!in_.ReadVarintSizeAsInt(&size) || size > in_.BytesUntilLimit())
      return false;
    const Descriptor* type = field ? field->message_type() : nullptr;
    Tally unknown;
    Tally& tally = field ? tallies_[field] : unknown;
    if (tally.entries++ == 0 && type != nullptr) tally.is_flat = IsFlat(*type);
    tally.bytes += size;
    if (type == nullptr) {
      memory_bytes_ += 2 * int64_t{size};  // It grows by doubling.
      return in_.Skip(size);
    }
    memory_bytes_ += kBytesPerMessage;
    if (tally.is_flat) {
      memory_bytes_ += kBytesPerFlatByte * int64_t{size};
      return in_.Skip(size);
    }
    const CodedInputStream::Limit outer = in_.PushLimit(size);
    const bool well_formed = Count(*type);
    in_.PopLimit(outer);
    return well_formed;
  }

  CodedInputStream& in_;
  std::map<const FieldDescriptor*, Tally> tallies_;
  int64_t entries_ = 0;
  int64_t memory_bytes_ = 0;
};

absl::Status Malformed(const Descriptor& type) {
  return absl::InvalidArgumentError(
      absl::StrCat("the request is not a well-formed ", type.full_name()));
}

// Returns a bound on the size of the parsed message.
absl::StatusOr<int64_t> Measure(grpc::ByteBuffer& bytes, const Descriptor& type,
                                const Limits& limits) {
  RETURN_IF_ERROR(CheckSize("bytes of request", bytes.Length(), INT32_MAX - 1));
  grpc::ProtoBufferReader reader(&bytes);
  CodedInputStream in(&reader);
  in.PushLimit(static_cast<int>(bytes.Length()));
  Census census(in);
  if (!census.Count(type)) return Malformed(type);
  RETURN_IF_ERROR(census.Check(limits));
  return census.memory_bytes();
}

}  // namespace

absl::Status ParseRequest(Backend& backend, grpc::ByteBuffer& bytes,
                          google::protobuf::Message& request) {
  const Lease free_bytes([&] { bytes.Clear(); });
  const Descriptor& type = *request.GetDescriptor();
  if (!bytes.Valid()) return Malformed(type);
  ASSIGN_OR_RETURN(const int64_t memory_bytes,
                   Measure(bytes, type, backend.limits));
  ASSIGN_OR_RETURN(const Lease memory,
                   backend.memory.ReserveIfLarge(memory_bytes, "the request"));
  grpc::ProtoBufferReader reader(&bytes);
  return request.ParseFromZeroCopyStream(&reader) ? absl::OkStatus()
                                                  : Malformed(type);
}

}  // namespace roadlens::server
