#ifndef ROADLENS_TESTS_FUZZ_MUTATOR_H_
#define ROADLENS_TESTS_FUZZ_MUTATOR_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "core/random.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace roadlens::server {

// Sets, clears or repeats one field at any depth, favouring awkward values.
void MutateMessage(google::protobuf::Message& message, Random& random,
                   absl::FunctionRef<std::string(std::string)> mutate_bytes);

}  // namespace roadlens::server

#endif  // ROADLENS_TESTS_FUZZ_MUTATOR_H_
