// The command line of `facespace`. Each command reads the part that its parser fills.

#ifndef FACESPACE_CLIENT_CLI_ARGUMENTS_H_
#define FACESPACE_CLIENT_CLI_ARGUMENTS_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/flags/connection.h"
#include "core/train/dataset/list.h"

namespace facespace {

struct EventArguments {
  std::string since;
  std::string until;
  std::string verdict;  // "match", "unknown" or empty.
  bool follows = false;
  bool when_ended = false;
  bool writes_csv = false;
};

struct Arguments {
  ConnectionFlags connection;
  std::string gallery;  // Empty for the default.
  bool json = false;

  std::string subject;
  std::string name;  // Of a second subject, a gallery, a key or a model.
  int64_t id = 0;    // Of a face or a key.
  std::vector<std::string> images;
  std::vector<std::string> labels;  // One for each image, if they come from DATA.
  std::map<std::string, SubjectMetadata> subject_metadata;  // By label, from the columns of a list.
  std::vector<std::string> distinguishing_columns;          // As in ImageList.
  std::filesystem::path file;
  std::filesystem::path from;
  ListOptions list_options;
  std::filesystem::path weights;
  std::filesystem::path crops;
  std::vector<int64_t> face_ids;
  std::optional<std::string> source;  // Replaces each image's path.
  std::optional<std::string> expire;
  std::optional<std::string> keep_events;
  std::optional<std::string> keep_learned;
  std::optional<bool> keep_event_crops;

  std::string face;  // "largest", "central" or empty.
  std::vector<int> box;
  std::vector<float> eyes;
  int min_face_px = 0;
  std::optional<double> false_match_rate;
  std::optional<float> max_distance;
  std::optional<float> max_face_distance;
  int top_k = 0;
  std::optional<int> components;
  double frames_per_second = 0;
  std::string camera;
  EventArguments events;

  std::vector<std::string> entries;  // KEY=VALUE, to set or to filter by.
  std::vector<std::string> names;    // Metadata keys to remove, or a key's galleries.
  std::string search;
  std::string role = "recognise";
  double calls_per_second = 0;

  bool learn = false;
  bool only_new = false;
  bool replace = false;
  bool weights_only = false;
  bool force = false;
  bool dry_run = false;
  bool overwrite = false;
  bool merge_by_name = false;
  bool create = false;
  bool all_subjects = false;
  bool include_stored = false;
  bool enroll_groups = false;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_ARGUMENTS_H_
