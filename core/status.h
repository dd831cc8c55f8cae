#ifndef ROADLENS_CORE_STATUS_H_
#define ROADLENS_CORE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                               \
  do {                                                            \
    if (absl::Status rl_status = (expression); !rl_status.ok()) { \
      return rl_status;                                           \
    }                                                             \
  } while (false)

#define ROADLENS_JOIN_TOKENS(a, b) a##b
#define ROADLENS_JOIN(a, b) ROADLENS_JOIN_TOKENS(a, b)
#define ROADLENS_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                 \
  if (!result.ok()) return std::move(result).status();        \
  target = *std::move(result)

// ASSIGN_OR_RETURN(const int value, Parse(text));
#define ASSIGN_OR_RETURN(target, expression)                             \
  ROADLENS_ASSIGN_OR_RETURN(ROADLENS_JOIN(rl_result_, __LINE__), target, \
                            expression)

#endif  // ROADLENS_CORE_STATUS_H_
