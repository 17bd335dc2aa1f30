// The RPCs of facespace.v1.FaceSpace: who may call each, where it runs, and its handler.

#ifndef FACESPACE_SERVER_DISPATCH_METHOD_TABLE_H_
#define FACESPACE_SERVER_DISPATCH_METHOD_TABLE_H_

#include <span>
#include <string_view>

#include "facespace/v1/recognition.pb.h"
#include "server/dispatch/method_spec.h"

namespace facespace {

// Returns `pool`, or a slower one if `input` is costly to process.
WorkerPoolKind SelectPoolForInput(WorkerPoolKind pool, const Snapshot& snapshot,
                                  const v1::Input& input);

std::span<const MethodSpec> GetApiMethodSpecs();

// Takes a name such as "Identify". Returns null if there is no such method.
const MethodSpec* FindMethodSpec(std::string_view name);

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_METHOD_TABLE_H_
