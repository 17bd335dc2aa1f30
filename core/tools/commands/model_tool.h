// The facespace-model program. It works on files, and never talks to a server.

#ifndef FACESPACE_CORE_TOOLS_COMMANDS_MODEL_TOOL_H_
#define FACESPACE_CORE_TOOLS_COMMANDS_MODEL_TOOL_H_

namespace facespace {

// The exit status: 0, 1 if the command failed, or 2 if the command line is wrong.
int RunModelTool(int argc, const char* const* argv, const char* version);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_COMMANDS_MODEL_TOOL_H_
