// Runs code that may crash or hang in a child process.

#ifndef FACESPACE_CORE_TOOLS_IMPORT_ISOLATE_H_
#define FACESPACE_CORE_TOOLS_IMPORT_ISOLATE_H_

#include <functional>
#include <optional>
#include <string>

namespace facespace {

// Returns the result of `work`, or nullopt if it crashes, throws or exceeds `cpu_seconds`. `work`
// runs after fork(), so it must not wait for other threads.
std::optional<std::string> RunIsolated(const std::function<std::string()>& work, int cpu_seconds);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_IMPORT_ISOLATE_H_
