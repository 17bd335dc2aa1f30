// The commands for models, keys, the audit trail, status and metrics.

#include <iostream>

#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/times.h"
#include "proto/api/wire.h"

namespace facespace {
namespace {

std::vector<std::string> FormatModelColumns(const v1::ModelInfo& model) {
  return {model.model_id(), model.title(), model.takes_photos() ? "photos" : "aligned images",
          FormatCount(model.dimensions(), "weight"), model.active() ? "active" : "stored"};
}

}  // namespace

absl::Status RunModelList(Session& session) {
  FS_ASSIGN_OR_RETURN(const v1::ListModelsResponse list, session.client.ListModels());
  for (const v1::ModelInfo& model : list.models()) session.Print(model, FormatModelColumns(model));
  return absl::OkStatus();
}

absl::Status RunModelDelete(Session& session) {
  v1::DeleteModelRequest request;
  request.set_model_id(session.args.name);
  return session.PrintConfirmation(session.client.DeleteModel(request),
                                   Cat("Erased model ", session.args.name, "."));
}

absl::Status RunKeyList(Session& session) {
  FS_ASSIGN_OR_RETURN(const v1::ListKeysResponse list, session.client.ListKeys());
  for (const v1::KeyInfo& key : list.keys()) {
    session.Print(key,
                  {Cat(key.key_id()), key.name(), GetRoleName(key.role()),
                   key.all_galleries() ? "all galleries" : absl::StrJoin(key.galleries(), ", "),
                   key.calls_per_second() > 0 ? Cat(key.calls_per_second(), " calls a second")
                                              : "no rate limit"});
  }
  return absl::OkStatus();
}

absl::Status RunKeyCreate(Session& session) {
  const Arguments& args = session.args;
  v1::CreateKeyRequest request;
  request.set_name(args.name);
  for (const v1::Role role : {v1::ROLE_RECOGNISE, v1::ROLE_ENROL, v1::ROLE_ADMIN}) {
    if (args.role == GetRoleName(role)) request.set_role(role);
  }
  for (const std::string& gallery : args.names) request.add_galleries(gallery);
  // The global --gallery limits the key too. The parser rejects an empty one.
  if (!args.gallery.empty()) request.add_galleries(args.gallery);
  request.set_calls_per_second(args.calls_per_second);
  FS_ASSIGN_OR_RETURN(const v1::CreateKeyResponse response, session.client.CreateKey(request));
  session.PrintNote(Cat("Created key ", response.key_id(), ". It is shown only this once."));
  session.Print(response, {response.key()});
  return absl::OkStatus();
}

absl::Status RunKeyRevoke(Session& session) {
  v1::RevokeKeyRequest request;
  request.set_key_id(session.args.id);
  return session.PrintConfirmation(session.client.RevokeKey(request),
                                   Cat("Revoked key ", session.args.id, "."));
}

absl::Status RunAudit(Session& session) {
  return session.ForEachPage(session.client.ListAudit, {}, [&](const auto& page) {
    for (const v1::AuditEntry& entry : page.entries()) {
      session.Print(entry, {FormatTimestamp(entry.time()), Cat("key ", entry.key_id()),
                            entry.action(), Cat("gallery ", entry.gallery_id()),
                            Cat("subject ", entry.subject_id()), Cat("item ", entry.item_id())});
    }
  });
}

absl::Status RunStatus(Session& session) {
  FS_ASSIGN_OR_RETURN(const v1::GetStatusResponse status, session.client.GetStatus());
  session.Print(status, {Cat("facespace ", status.version(), " at revision ", status.revision(),
                             "; model ", absl::StrJoin(FormatModelColumns(status.model()), ", "),
                             "; this key's role is ", GetRoleName(status.role()))});
  return absl::OkStatus();
}

absl::Status RunMetrics(Session& session) {
  FS_ASSIGN_OR_RETURN(const v1::GetMetricsResponse metrics, session.client.GetMetrics());
  std::cout << (session.args.json ? ToJson(metrics) + "\n" : metrics.text());
  return absl::OkStatus();
}

}  // namespace facespace
