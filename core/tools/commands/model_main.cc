#include "core/tools/commands/model_tool.h"

int main(int argc, char** argv) { return facespace::RunModelTool(argc, argv, FACESPACE_VERSION); }
