#include "server/fingerprint.h"

#include <gnu/libc-version.h>
#include <link.h>

#include <span>
#include <tuple>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "render/assets/registry.h"
#include "roadlens/v1/world.pb.h"
#include "server/errors.h"
#include "server/simd.h"

namespace roadlens::server {
namespace {

// The GNU build id among an ELF segment's notes, or nothing. See elf(5).
absl::string_view FindBuildId(absl::string_view notes, size_t alignment) {
  const auto padded = [&](size_t bytes) {
    return (bytes + alignment - 1) / alignment * alignment;
  };
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.size();) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(&notes[at]);
    const size_t text_at = padded(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) {
      return notes.substr(text_at, note.n_descsz);
    }
    at = padded(text_at + note.n_descsz);
  }
  return {};
}

// Appends the id of the first loaded object, which is the program.
int AppendProgramId(dl_phdr_info* program, size_t /*size*/, void* id) {
  for (const ElfW(Phdr) & segment :
       std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const ElfW(Addr) address = program->dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number.
    const auto* notes = reinterpret_cast<const char*>(address);
    *static_cast<std::string*>(id) += absl::BytesToHexString(
        FindBuildId({notes, segment.p_memsz}, segment.p_align).substr(0, 8));
  }
  return 1;
}

}  // namespace

const std::string& BuildId() {
  static const std::string id = [] {
    std::string program;
    dl_iterate_phdr(AppendProgramId, &program);
    return absl::StrCat(program, "-glibc", gnu_get_libc_version());
  }();
  return id;
}

v1::Fingerprint OwnFingerprint(const render::Registry* assets) {
  v1::Fingerprint own;
  own.set_build(BuildId());
  own.set_simd(SimdTargetName());
  own.set_assets(assets == nullptr ? "none"
                                   : absl::StrCat(absl::Hex(assets->digest())));
  return own;
}

absl::Status CheckFingerprint(const v1::Fingerprint& given,
                              const render::Registry* assets) {
  const v1::Fingerprint own = OwnFingerprint(assets);
  const std::tuple<const char*, absl::string_view, absl::string_view,
                   const char*>
      parts[] = {{"build", given.build(), own.build(), "run the same build"},
                 {"simd", given.simd(), own.simd(), "pin it with --simd"},
                 {"assets", given.assets(), own.assets(), "load the same"}};
  for (const auto& [name, theirs, ours, remedy] : parts) {
    if (theirs == ours) continue;
    return WithReason(absl::FailedPreconditionError(absl::StrCat(
                          "the checkpoint is from a server whose ", name,
                          " is ", Quoted(theirs), ", and this one's is ",
                          Quoted(ours), ", so images could differ; ", remedy,
                          " on every replica, or set ignore_fingerprint")),
                      "FINGERPRINT_MISMATCH");
  }
  return absl::OkStatus();
}

}  // namespace roadlens::server
