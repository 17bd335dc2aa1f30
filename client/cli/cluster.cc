// The command `cluster`.

#include <optional>
#include <variant>

#include "client/cli/cluster_store.h"
#include "client/cli/commands.h"
#include "client/cli/images.h"
#include "core/train/dataset/dataset.h"

namespace facespace {
namespace {

// Replaces each directory of the arguments with the images in it.
std::vector<std::string> ExpandDirectories(Session& session) {
  std::vector<std::string> images;
  size_t skipped_count = 0;
  for (const std::string& path : session.args.images) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
      images.push_back(path);
      continue;
    }
    const Dataset dataset = ListUnlabelledImages(path);
    for (const LabelledImage& image : dataset.images) images.push_back(image.path);
    for (const SkippedFile& file : dataset.skipped) {
      if (std::error_code ignored; std::filesystem::is_directory(file.path, ignored)) {
        session.PrintNote(Cat("skipped ", file.path.string(), ": ", file.reason));
      } else {
        ++skipped_count;
      }
    }
  }
  if (skipped_count > 0)
    session.PrintNote(
        Cat("Skipped ", FormatCount(skipped_count, "file"), ": hidden, or not images."));
  return images;
}

using ClusterStream = Stream<v1::ClusterRequest, v1::ClusterResponse>;

absl::StatusOr<v1::ClusterResponse> ExchangeMessage(ClusterStream& stream,
                                                    const v1::ClusterRequest& request) {
  std::optional<v1::ClusterResponse> response;
  if (stream.Write(request)) response = stream.Read();
  if (response) return *std::move(response);
  FS_RETURN_IF_ERROR(stream.Finish());
  return absl::InternalError("the server ended the stream without a response");
}

absl::StatusOr<Clustering> ClusterImages(Session& session, const std::vector<std::string>& images) {
  const Arguments& args = session.args;
  ClusterStream stream = session.client.ClusterStream();
  v1::ClusterRequest base;
  base.set_gallery(args.gallery);
  if (args.max_face_distance) base.set_max_face_distance(*args.max_face_distance);

  using InputBatcher = Batcher<v1::Input, std::monostate>;
  int sent_count = 0;
  const auto send = [&](std::span<v1::Input> inputs) -> absl::StatusOr<InputBatcher::Results> {
    v1::ClusterRequest request = base;
    request.set_more(true);
    for (v1::Input& input : inputs) *request.add_items() = std::move(input);
    FS_ASSIGN_OR_RETURN(const v1::ClusterResponse response, ExchangeMessage(stream, request));
    InputBatcher::Results results(inputs.size(), std::monostate());
    for (const v1::ClusterResponse::Failure& failure : response.failures()) {
      results.at(failure.item() - sent_count) =
          MakeError(failure.error().reason(), failure.error().message());
    }
    sent_count += request.items_size();
    return results;
  };
  InputBatcher batcher(session, images.size(), kImagesPerBatch, send, [](const auto&, auto) {});
  Clustering clustering;
  for (const std::string& image : images) {
    absl::StatusOr<v1::Input> input = ReadInput(args, image);
    if (input.ok()) clustering.images.push_back(image);
    FS_RETURN_IF_ERROR(batcher.Add(image, std::move(input)));
  }
  FS_RETURN_IF_ERROR(batcher.Flush());

  base.set_include_learned(args.include_stored);
  base.set_include_events(args.include_stored);
  base.set_include_sources(true);
  FS_ASSIGN_OR_RETURN(clustering.response, ExchangeMessage(stream, base));
  stream.Close();
  FS_RETURN_IF_ERROR(stream.Finish());
  return clustering;
}

void PrintGroups(Session& session, const Clustering& clustering) {
  for (const v1::FaceGroup& group : clustering.response.groups()) {
    for (v1::ClusteredFace face : group.faces()) {
      const std::string label = clustering.GetLabel(face);
      if (face.has_item()) face.clear_origin();
      if (group.has_learned_as()) face.set_subject(group.learned_as());
      if (group.has_subject()) face.set_subject(group.subject());
      if (session.args.json) {
        session.Print(label, face, {});
        continue;
      }
      std::vector<std::string> columns = {label, face.has_box() ? FormatBox(face.box()) : "",
                                          Cat(face.cluster())};
      if (face.has_subject()) columns.push_back(face.subject());
      session.Print(face, columns);
    }
  }
}

}  // namespace

absl::Status RunCluster(Session& session) {
  const Arguments& args = session.args;
  if (args.images.empty() && !args.include_stored)
    return Error(v1::INVALID_REQUEST, "cluster takes IMAGE|DIRECTORY... or --stored");
  const std::vector<std::string> images = ExpandDirectories(session);
  if (images.empty() && !args.images.empty())
    return Error(v1::DATA_INVALID, "there are no images in ", args.images[0]);
  FS_RETURN_IF_ERROR(CheckGroupNames(args, images));
  if (!images.empty() && (args.enroll_groups || !args.entries.empty())) {
    v1::CreateGalleryRequest gallery;
    gallery.set_gallery(args.gallery);
    FS_RETURN_IF_ERROR(CreateGalleryIfAbsent(session, gallery));
  }
  FS_ASSIGN_OR_RETURN(Clustering clustering, ClusterImages(session, images));
  session.PrintNote(Cat("Found ", FormatCount(clustering.response.face_count(), "face"), " in ",
                        FormatCount(clustering.response.group_count(), "group"), "."));
  // The groups are printed even if they could not be stored.
  absl::Status stored = StoreGroups(session, clustering);
  PrintGroups(session, clustering);
  return stored;
}

}  // namespace facespace
