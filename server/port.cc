#include "server/port.h"

#include <google/protobuf/wrappers.pb.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <chrono>
#include <climits>
#include <functional>
#include <future>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/health.h"
#include "server/keepalive.h"
#include "server/log.h"

namespace roadlens::server {
namespace {

namespace experimental = grpc::experimental;

using Rule = std::function<absl::Status(const grpc::ServerContextBase&)>;

class Guard final : public experimental::Interceptor {
 public:
  Guard(const Rule& rule, grpc::ServerContextBase& call)
      : rule_(rule), call_(call) {}

  void Intercept(experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            experimental::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      const absl::Status status = rule_(call_);
      if (!status.ok()) EndCall(call_, status);
    }
    batch->Proceed();
  }

 private:
  const Rule& rule_;
  grpc::ServerContextBase& call_;
};

// Applies a rule to the services that gRPC adds by itself, other than health.
class GuardFactory final
    : public experimental::ServerInterceptorFactoryInterface {
 public:
  explicit GuardFactory(Rule rule) : rule_(std::move(rule)) {}

  experimental::Interceptor* CreateServerInterceptor(
      experimental::ServerRpcInfo* info) override {
    for (const char* service : {kSensorService, kHealthService}) {
      if (absl::StartsWith(info->method(), absl::StrCat("/", service, "/"))) {
        return nullptr;
      }
    }
    return new Guard(rule_, *info->server_context());
  }

 private:
  const Rule rule_;
};

std::shared_ptr<grpc::ServerCredentials> Credentials(
    const SecurityOptions& security) {
  if (security.tls_cert.empty()) return grpc::InsecureServerCredentials();
  constexpr int kRereadSeconds = 5;
  experimental::TlsServerCredentialsOptions tls(
      std::make_shared<experimental::FileWatcherCertificateProvider>(
          security.tls_key, security.tls_cert, security.tls_client_ca,
          kRereadSeconds));
  tls.watch_identity_key_cert_pairs();
  if (!security.tls_client_ca.empty()) {
    tls.watch_root_certs();
    // Access refuses a caller without one, so that health needs none.
    tls.set_cert_request_type(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return experimental::TlsServerCredentials(tls);
}

}  // namespace

class Port::Builder : public grpc::ServerBuilder {
 public:
  using Port = server::Port;  // The base class has a Port of its own.

  // Reflection is added to the builders that are made after this.
  static Builder Make() {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    return {};
  }

  absl::StatusOr<std::unique_ptr<Port>> Open(const Address& address,
                                             const SecurityOptions& security,
                                             Rule rule) {
    // By default a second server would share the port and take half the calls.
    AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // A new connection would take in its first map in hundreds of small reads.
    AddChannelArgument(GRPC_ARG_TCP_MIN_READ_CHUNK_SIZE, 128 << 10);
    // A client that is stopped in a debugger answers no ping and empties no
    // buffer. This turns off both our pings and TCP_USER_TIMEOUT.
    AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, INT_MAX);
    AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);  // Any number.
    // gRPC inflates a whole message before it checks the size.
    SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
    SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
    std::vector<
        std::unique_ptr<experimental::ServerInterceptorFactoryInterface>>
        guards;
    guards.push_back(std::make_unique<GuardFactory>(std::move(rule)));
    experimental().SetInterceptorCreators(std::move(guards));

    int number = 0;
    AddListeningPort(address.ToString(), Credentials(security), &number);
    std::unique_ptr<grpc::Server> server = BuildAndStart();
    if (!server) return CannotListen(address);
    std::unique_ptr<Port> port(
        new Port(std::move(server), {address.host, number}));
    port->SetReady(false);
    port->server_->GetHealthCheckService()->SetServingStatus("liveness", true);
    RETURN_IF_ERROR(EnableTcpKeepalive(number));
    return port;
  }
};

absl::StatusOr<std::unique_ptr<Port>> Port::OpenForSensors(
    const Address& address, const SecurityOptions& security,
    const Access& access, grpc::Service& sensors, const Limits& limits) {
  Builder builder = Builder::Make();
  // gRPC holds a whole message before it checks the size, so ParseRequest can
  // do that as well, and name the flag. The quota bounds what gRPC holds.
  builder.SetMaxReceiveMessageSize(INT_MAX);
  constexpr int kThreadsForOtherCalls = 2048;
  grpc::ResourceQuota quota;
  quota.Resize(limits.memory_bytes() / 2);
  quota.SetMaxThreads(static_cast<int>(limits.streams.value +
                                       limits.queued_calls.value +
                                       kThreadsForOtherCalls));
  builder.SetResourceQuota(quota);
  builder.RegisterService(&sensors);
  AddGuardedHealth(builder, [&access](const auto& call) {
    return CheckAccess(access, call).ok();
  });
  return builder.Open(address, security, [&access](const auto& call) {
    return CheckAccess(access, call);
  });
}

absl::StatusOr<std::unique_ptr<Port>> Port::OpenForHealth(
    const Address& address) {
  Builder builder = Builder::Make();
  builder.SetMaxReceiveMessageSize(1024);
  // That is checked once a message has arrived, which only a quota cuts short.
  constexpr size_t kQuotaBytes = 16 << 20;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(kQuotaBytes));
  return builder.Open(address, {}, [](const auto&) {
    return absl::UnimplementedError("this port serves only health checks");
  });
}

Port::Port(std::unique_ptr<grpc::Server> server, Address address)
    : server_(std::move(server)), address_(std::move(address)) {}

Port::~Port() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now());
}

void Port::SetReady(bool ready) {
  for (const char* service : {"", kSensorService}) {
    server_->GetHealthCheckService()->SetServingStatus(service, ready);
  }
}

void Port::Close(absl::FunctionRef<void()> finish_calls) {
  // Shutdown alone would also wait for health watchers and for idle clients.
  auto shutdown = std::async(std::launch::async, [&] { server_->Shutdown(); });
  finish_calls();
  constexpr std::chrono::milliseconds kForLastStatuses(200);
  while (shutdown.wait_for(kForLastStatuses) != std::future_status::ready) {
    grpc_server_cancel_all_calls(server_->c_server());
  }
  server_.reset();
}

absl::Status CheckAccess(const Access& access,
                         const grpc::ServerContextBase& call) {
  absl::string_view authorization;
  const auto header = call.client_metadata().find("authorization");
  if (header != call.client_metadata().end()) {
    authorization = {header->second.data(), header->second.size()};
  }
  const auto peer = call.auth_context();
  return access.Check(
      authorization,
      peer &&
          !peer->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty());
}

void EndCall(grpc::ServerContextBase& call, const absl::Status& status) {
  const std::string message(status.message());
  // TryCancel does the same, but only with the code CANCELLED.
  grpc_call_cancel_with_status(call.c_call(),
                               static_cast<grpc_status_code>(status.code()),
                               message.c_str(), nullptr);
}

absl::Status Probe(const Address& address) {
  google::protobuf::StringValue service;
  // gRPC has "" serving for a moment as a port opens.
  service.set_value(kSensorService);
  google::protobuf::Int32Value answer;

  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel = grpc::CreateCustomChannel(
      address.ToString(), grpc::InsecureChannelCredentials(), arguments);
  grpc::ClientContext call;
  call.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(3));
  const std::string method = absl::StrCat("/", kHealthService, "/Check");
  const grpc::Status status = grpc::internal::BlockingUnaryCall(
      channel.get(), {method.c_str(), grpc::internal::RpcMethod::NORMAL_RPC},
      &call, service, &answer);
  if (status.ok() && answer.value() == kServing) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      address.ToString(), status.ok() ? " is not ready" : " does not answer: ",
      status.error_message()));
}

void LogLibraryErrors() {
  gpr_set_log_function([](gpr_log_func_args* line) {
    if (line->severity != GPR_LOG_SEVERITY_ERROR) return;
    Log(LogLevel::kWarning, absl::StrCat("gRPC: ", line->message));
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*,
                                     int, const std::string& message) {
    Log(LogLevel::kWarning, absl::StrCat("Protobuf: ", message));
  });
}

}  // namespace roadlens::server
