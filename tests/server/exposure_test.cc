#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstdint>
#include <string>

#include "absl/strings/str_format.h"
#include "server/security.h"

namespace roadlens::server {
namespace {

bool MayListen(const std::string& text, const SecurityOptions& options = {}) {
  const absl::StatusOr<Address> address = Address::Parse("--listen", text);
  return address.ok() && CheckExposure(*address, options).ok();
}

TEST(ExposureTest, LoopbackNeedsNothing) {
  for (const char* text : {"127.0.0.1:1", "127.255.0.9:65535", "[::1]:0",
                           "[0:0:0:0:0:0:0:1]:0", "localhost:5", "LocalHost:5"})
    EXPECT_TRUE(MayListen(text)) << text;
}

TEST(ExposureTest, NothingElsePassesForLoopback) {
  for (const char* text : {"0.0.0.0:1",
                           "[::]:1",
                           "0:1",
                           ":1",
                           "1",
                           "",
                           "[::ffff:0.0.0.0]:1",
                           "[::2]:1",
                           "::1",
                           "::1:1",
                           "127.0.0.1.example:1",
                           "localhost.example:1",
                           "0127.0.0.1:1",
                           "127.0.0.1:1,0.0.0.0:1",
                           "dns:///0.0.0.0:1",
                           "[:1",
                           "127.0.0.1",
                           "127.0.0.1:",
                           "127.0.0.1:-1",
                           "127.0.0.1:65536"})
    EXPECT_FALSE(MayListen(text)) << text;
}

RC_GTEST_PROP(ExposureTest, AnIpv4AddressIsLoopbackIfItStartsWith127,
              (bool loopback, uint8_t a, uint8_t b, uint8_t c, uint8_t d)) {
  if (loopback) a = 127;
  RC_ASSERT(MayListen(absl::StrFormat("%d.%d.%d.%d:1", a, b, c, d)) ==
            (a == 127));
}

TEST(ExposureTest, OtherAddressesNeedTlsWithAuthenticationOrInsecure) {
  const std::string any = "0.0.0.0:1";
  const SecurityOptions tls = {.tls_cert = "c", .tls_key = "k"};
  EXPECT_FALSE(MayListen(any, tls));
  EXPECT_FALSE(MayListen(any, {.token_file = "t"}));
  EXPECT_FALSE(MayListen(any, {.tls_client_ca = "a"}));
  EXPECT_FALSE(MayListen(any, {.tls_cert = "c", .token_file = "t"}));
  EXPECT_TRUE(MayListen(any, {"c", "k", "a"}));
  EXPECT_TRUE(MayListen(any, {"c", "k", "", "t"}));
  EXPECT_TRUE(MayListen(any, {.insecure = true}));
}

}  // namespace
}  // namespace roadlens::server
