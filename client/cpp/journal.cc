#include "client/cpp/journal.h"

#include <utility>

namespace roadlens::client {

WireTick::WireTick(const v1::Tick& tick)
    : bytes_(std::make_shared<std::string>(tick.SerializeAsString())),
      reset_(tick.reset()),
      wants_checkpoint_(tick.return_checkpoint()) {}

void WireTick::PutIn(google::protobuf::Message& request,
                     bool ask_for_checkpoint) const {
  // An unknown field is written out as it is.
  const int number = request.GetDescriptor()->FindFieldByName("tick")->number();
  std::string& field = *request.GetReflection()
                            ->MutableUnknownFields(&request)
                            ->AddLengthDelimited(number);
  v1::Tick more;
  more.set_return_checkpoint(ask_for_checkpoint);
  field.reserve(size() + more.ByteSizeLong());
  field = *bytes_;
  more.AppendToString(&field);  // Joining messages merges them.
}

Journal::Journal(const v1::CreateWorldRequest& creation,
                 bool ignore_fingerprint)
    : ignore_fingerprint_(ignore_fingerprint) {
  creation_.set_map_id(creation.map_id());
  *creation_.mutable_town() = creation.town();
  if (creation.has_checkpoint()) StartFrom(creation.checkpoint());
  RecordEdits(creation.edits(), false);
}

bool Journal::WantsCheckpoint() const {
  // The first one brings the fingerprint that another replica must match.
  return !creation_.has_checkpoint() || ticks_.size() >= kMaxTicks ||
         tick_bytes_ >= kMaxTickBytes;
}

void Journal::RecordTick(const WireTick& tick,
                         const v1::Acknowledgement& acknowledgement) {
  if (acknowledgement.has_checkpoint()) {
    return StartFrom(acknowledgement.checkpoint());
  }
  ticks_.push_back(tick);
  tick_bytes_ += tick.size();
}

void Journal::RecordEdits(const v1::AssetEdits& edits, bool restore_all) {
  if (restore_all) {
    textures_.clear();
    materials_.clear();
  }
  for (const v1::TextureEdit& texture : edits.textures()) {
    textures_.erase(texture.name());
    if (!texture.levels().empty()) textures_.emplace(texture.name(), texture);
  }
  const auto& reflection = *v1::MaterialEdit::GetReflection();
  for (const v1::MaterialEdit& material : edits.materials()) {
    if (material.restore()) materials_.erase(material.name());
    // A field is replaced whole, where MergeFrom alone would mix the two.
    v1::MaterialEdit& merged = materials_[material.name()];
    std::vector<const google::protobuf::FieldDescriptor*> given;
    reflection.ListFields(material, &given);
    for (const auto* field : given) reflection.ClearField(&merged, field);
    merged.MergeFrom(material);
  }
}

absl::Status Journal::SendEdits(
    absl::FunctionRef<absl::Status(v1::AssetEdits)> send) const {
  for (const auto& [name, texture] : textures_) {
    v1::AssetEdits one;
    *one.add_textures() = texture;
    if (absl::Status status = send(std::move(one)); !status.ok()) return status;
  }
  v1::AssetEdits rest;
  for (const auto& [name, edit] : materials_) *rest.add_materials() = edit;
  return materials_.empty() ? absl::OkStatus() : send(std::move(rest));
}

void Journal::StartFrom(const v1::Checkpoint& checkpoint) {
  v1::Checkpoint& kept = *creation_.mutable_checkpoint();
  kept = checkpoint;
  kept.clear_cameras();  // Each stream keeps its own.
  kept.set_ignore_edits_digest(true);
  if (ignore_fingerprint_) kept.set_ignore_fingerprint(true);
  ticks_.clear();
  tick_bytes_ = 0;
}

}  // namespace roadlens::client
