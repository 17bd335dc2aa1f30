// facespace-server: flags, start-up output and the order of shutdown.

#include <sys/resource.h>
#include <sys/stat.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/unicode.h"
#include "core/locate/find_faces.h"
#include "proto/errors.h"
#include "server/environment.h"
#include "server/server.h"
#include "server/stop_signals.h"
#include "server/store/restore.h"
#include "server/telemetry/log.h"

namespace facespace {
namespace {

struct Flags {
  ServerOptions server;
  int drain_seconds = 0;
  std::string log_level = "info";
  std::string log_format = "json";
  std::filesystem::path archive;
  bool overwrite = false;
};

std::map<std::string, LogLevel> GetLogLevelsByName() {
  return {{"debug", LogLevel::kDebug},
          {"info", LogLevel::kInfo},
          {"warning", LogLevel::kWarning},
          {"error", LogLevel::kError}};
}

void AddFlags(CLI::App& app, Flags& flags) {
  ServerOptions& server = flags.server;
  app.option_defaults()->always_capture_default();
  app.add_option("--model", server.model,
                 "For a store without faces. A new store otherwise gets sface if it is installed")
      ->type_name("stock|sface|FILE");
  app.add_option("--data", server.data, "The directory of the store")->type_name("DIR");
  app.add_option("--database", server.database,
                 "Keep the store in PostgreSQL, where replicas share it. FACESPACE_DATABASE_FILE "
                 "may name a file with the URL")
      ->type_name("URL");
  app.add_option("--mqtt", server.mqtt,
                 "Publish events to mqtt[s]://USER:PASSWORD@HOST:PORT, with Home Assistant's "
                 "discovery. FACESPACE_MQTT_FILE may name a file with the URL")
      ->type_name("URL");
  app.add_option("--listen", server.listen, "For gRPC. Port 0 takes any free one")
      ->type_name("HOST:PORT");
  app.add_option("--http-listen", server.http_listen, "For the console and JSON, or off")
      ->type_name("HOST:PORT");
  app.add_option("--http-timeout", server.http_timeout_seconds, "The time that an upload may take")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86'400));
  app.add_option("--idle-timeout", server.idle_timeout_seconds,
                 "End a gRPC call whose client neither sends nor reads a message for this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 31'536'000));
  app.add_option("--tls-cert", server.tls.certificate, "The certificate chain")->type_name("PEM");
  app.add_option("--tls-key", server.tls.key, "Its private key")->type_name("PEM");
  app.add_option("--tls-client-ca", server.tls.client_ca,
                 "Require client certificates from this CA")
      ->type_name("PEM");
  app.add_flag("--allow-plaintext", server.allow_plaintext, "Listen beyond loopback without TLS");
  app.add_option("--threads", server.thread_count, "For each transport and each worker pool")
      ->check(CLI::Range(1, 1024));
  app.add_option("--min-face-size", server.min_face_px,
                 "The smallest face to search for, unless a request sets it. By default 40, and "
                 "more in large images")
      ->type_name("PIXELS")
      ->default_str("")
      ->check(CLI::Range(kAbsoluteMinFacePx, 100'000));
  app.add_option("--drain-seconds", flags.drain_seconds,
                 "After SIGTERM, answer on the open connections for this long")
      ->check(CLI::Range(0, 3600));
  app.add_option("--log-level", flags.log_level, "debug logs every call")
      ->check(CLI::IsMember(GetLogLevelsByName()));
  app.add_option("--log-format", flags.log_format)->check(CLI::IsMember({"json", "text"}));
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const std::string name = absl::StrReplaceAll(option->get_single_name(), {{"-", "_"}});
    option->envname("FACESPACE_" + absl::AsciiStrToUpper(name));
  }
  // CLI11 reads the file before any variable, so `envname` cannot name it.
  const char* const config_variable = std::getenv("FACESPACE_CONFIG");
  const std::string config_file = config_variable != nullptr ? config_variable : "";
  app.set_config("--config", config_file,
                 "A TOML file of these flags, such as threads = 4. FACESPACE_CONFIG may name it",
                 /*config_required=*/!config_file.empty())
      ->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.set_version_flag("--version", "facespace-server " FACESPACE_VERSION);
  app.footer(
      "The admin key is FACESPACE_ADMIN_KEY, the file FACESPACE_ADMIN_KEY_FILE, or else admin.key\n"
      "in the data directory, which is created at the first start.");
}

// Not an error, since Kubernetes and Docker derive such variables from a service's name.
void WarnOfUnknownVariables(const CLI::App& app) {
  std::vector<std::string> flag_variables;
  for (const CLI::Option* option : app.get_options())
    flag_variables.push_back(option->get_envname());
  for (const std::string& name : FindUnknownVariables(flag_variables)) {
    Log(LogLevel::kWarning, "ignoring an unknown environment variable", {{"variable", name}});
  }
}

// A symbolic link by which a local `facespace` finds the admin key from the port. Failures, as in a
// read-only container, are ignored.
class AdminKeyLink {
 public:
  AdminKeyLink(const std::filesystem::path& key, int port) : link_(GetAdminKeyLinkPath(port)) {
    std::filesystem::create_directories(link_.parent_path(), ignored_);
    std::filesystem::remove(link_, ignored_);
    std::filesystem::create_symlink(std::filesystem::absolute(key), link_, ignored_);
  }
  ~AdminKeyLink() { std::filesystem::remove(link_, ignored_); }

 private:
  std::filesystem::path link_;
  std::error_code ignored_;
};

absl::Status Serve(ServerOptions options, std::chrono::seconds drain_time) {
  ReduceThreadStacksIfLimited();
  InstallStopSignalHandlers(drain_time);
  FS_ASSIGN_OR_RETURN(options.admin_key, ReadKeyFromEnvironment("FACESPACE_ADMIN_KEY"));
  FS_ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(options));
  std::optional<AdminKeyLink> link;
  if (options.admin_key.empty())
    link.emplace(GetAdminKeyPath(options.data), server->rpc_endpoint().port);
  Log(LogLevel::kInfo, "ready",
      {{"version", FACESPACE_VERSION},
       {"listen", server->rpc_endpoint().Address()},
       {"http", server->http_url()},
       {"model", server->model_id()},
       {"faces", Cat(server->face_count())},
       {"threads", Cat(options.thread_count)},
       {"available_memory_mib", Cat(server->available_memory_bytes() >> 20)}});
  std::cout << "facespace-server is ready, with " << server->face_count() << " faces.\n"
            << "  gRPC       " << server->rpc_endpoint().Address() << "\n"
            << "  console    " << (server->http_url().empty() ? "off" : server->http_url()) << "\n"
            << "  model      " << EscapeForTerminal(server->model_title()) << "\n"
            << "  admin key  "
            << (link ? GetAdminKeyPath(options.data).string() : "from the environment") << '\n'
            << std::flush;

  const int signal = WaitForStopSignal();
  Log(LogLevel::kInfo, "stopping");
  if (signal == SIGTERM && drain_time.count() > 0) server->Drain(drain_time);
  link.reset();
  server.reset();
  Log(LogLevel::kInfo, "stopped");
  return absl::OkStatus();
}

absl::Status RestoreOrServe(Flags& flags, bool restore) {
  ServerOptions& server = flags.server;
  if (server.database.empty()) {
    FS_ASSIGN_OR_RETURN(server.database, ReadKeyFromEnvironment("FACESPACE_DATABASE"));
  }
  if (server.mqtt.empty()) {
    FS_ASSIGN_OR_RETURN(server.mqtt, ReadKeyFromEnvironment("FACESPACE_MQTT"));
  }
  if (!restore) return Serve(server, std::chrono::seconds(flags.drain_seconds));
  const bool local = server.database.empty();
  FS_RETURN_IF_ERROR(local ? Restore(flags.archive, server.data, flags.overwrite)
                           : RestoreToDatabase(flags.archive, server.database, flags.overwrite));
  std::cout << "Restored to " << (local ? server.data.string() : "the database") << ".\n";
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  CLI::App app("Serves face recognition over gRPC and JSON, with a web console.",
               "facespace-server");
  Flags flags;
  AddFlags(app, flags);
  CLI::App& restore = *app.add_subcommand("restore", "Make the store from a backup");
  restore.fallthrough();
  restore.add_option("FILE", flags.archive, "From `facespace backup` or `export`")->required();
  restore.add_flag("--overwrite", flags.overwrite, "Replace a store that is there");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ConfigError& error) {
    std::cerr << "facespace-server: --config has an unknown key ("
              << EscapeForTerminal(error.what())
              << "). A key is a flag's name without --, as in log-level = \"debug\"\n";
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }

  umask(0077);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;  // Each connection takes a file descriptor.
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // Both would terminate the server, where a failed write should fail one call.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  ConfigureLog(GetLogLevelsByName().at(flags.log_level),
               flags.log_format == "json" ? LogFormat::kJson : LogFormat::kText);
  WarnOfUnknownVariables(app);
  const absl::Status status = RestoreOrServe(flags, restore.parsed());
  if (!status.ok()) {
    std::cerr << "facespace-server: " << EscapeForTerminal(FromAbsl(status.message())) << '\n';
    return 1;
  }
  return 0;
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) { return facespace::Main(argc, argv); }
