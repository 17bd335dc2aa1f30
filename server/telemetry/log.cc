#include "server/telemetry/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "core/base/unicode.h"
#include "google/protobuf/stubs/logging.h"

namespace facespace {
namespace {

LogFormat log_format = LogFormat::kText;

spdlog::logger& GetLogger() {
  static spdlog::logger logger("facespace", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return logger;
}

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

}  // namespace

void ConfigureLog(LogLevel level, LogFormat format) {
  log_format = format;
  GetLogger().set_level(ToSpdlog(level));
  GetLogger().set_pattern(format == LogFormat::kJson
                              ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)"
                              : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                          spdlog::pattern_time_type::utc);
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel, const char*, int, const std::string& message) {
        Log(LogLevel::kDebug, message);
      });
}

bool IsLogEnabled(LogLevel level) { return GetLogger().should_log(ToSpdlog(level)); }

void Log(LogLevel level, std::string_view message, const std::vector<LogField>& fields) {
  if (!IsLogEnabled(level)) return;
  std::string line;
  if (log_format == LogFormat::kJson) {
    nlohmann::ordered_json object = {{"message", message}};
    for (const auto& [name, value] : fields) object[name] = value;
    // The pattern supplies the opening brace.
    line = object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).substr(1);
  } else {
    line = message;
    for (const auto& [name, value] : fields) line += std::string(" ") + name + "=" + value;
    line = EscapeForTerminal(line);
  }
  GetLogger().log(ToSpdlog(level), spdlog::string_view_t(line));
}

}  // namespace facespace
