// One handler for each route of CompreFace's API, built on those of server/app. docs/compreface.md
// documents their behaviour. A handler may move data out of its request.

#ifndef FACESPACE_SERVER_COMPREFACE_HANDLERS_H_
#define FACESPACE_SERVER_COMPREFACE_HANDLERS_H_

#include "absl/status/statusor.h"
#include "server/app/result.h"
#include "server/compreface/messages.pb.h"

namespace facespace::compreface {

template <typename Result>
using RouteHandler = absl::StatusOr<Result>(const Context& context, Request& request);

// recognition.cc
RouteHandler<PendingSearch<Response>> Recognize;
RouteHandler<Response> DetectFaces, VerifyStoredFace, VerifyImages;

// collection_reads.cc
RouteHandler<Response> ListFaces, GetFaceImage, ListSubjects;

// collection_writes.cc
RouteHandler<PendingWrite<Response>> AddFace, DeleteFace, DeleteListedFaces, DeleteFacesOfSubject;
RouteHandler<PendingWrite<Response>> AddSubject, RenameSubject, DeleteSubject, DeleteAllSubjects;

}  // namespace facespace::compreface

#endif  // FACESPACE_SERVER_COMPREFACE_HANDLERS_H_
