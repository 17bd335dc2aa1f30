// The commands of `facespace` and their flags. All in the header, so that CLI11 is compiled once.

#ifndef FACESPACE_CLIENT_CLI_PARSER_H_
#define FACESPACE_CLIENT_CLI_PARSER_H_

#include <CLI/CLI.hpp>

#include "client/cli/commands.h"
#include "client/flags/connection_flags.h"

namespace facespace {

class Parser {
 public:
  explicit Parser(CLI::App& app) {
    AddConnectionFlags(app, args.connection);
    app.add_option("--gallery", args.gallery, "Instead of the gallery \"default\"")
        ->type_name("NAME")
        ->envname("FACESPACE_GALLERY");
    app.add_flag("--json", args.json, "Print one JSON object a line");
    app.require_subcommand(0, 1)->fallthrough();
    app.group("Faces");
    AddEnroll(app);
    AddRecognition(app);
    AddAnalysis(app);
    AddPhotoLibrary(app);
    app.group("Subjects");
    AddSubjects(app);
    app.group("Events");
    AddEvents(app);
    app.group("Server");
    AddGalleriesAndModels(app);
    AddKeys(app);
    AddArchives(app);
  }

  Arguments args;
  CommandFunction* command = nullptr;  // The selected subcommand.

 private:
  CLI::App& Add(CLI::App& parent, const char* name, const char* help, CommandFunction* function) {
    return *parent.add_subcommand(name, help)->preparse_callback([this, function](size_t) {
      command = function;
    });
  }

  // Takes one literal value per occurrence. By default CLI11 would split "[a,b]".
  static CLI::Option* AddRepeatable(CLI::App& app, const char* name,
                                    std::vector<std::string>& values, const char* type,
                                    const char* help) {
    return app.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  void AddSubject(CLI::App& app) { app.add_option("SUBJECT", args.subject)->required(); }

  CLI::Option* AddImages(CLI::App& app) {
    app.add_option("--face", args.face, "Which face of a photo to take")
        ->check(CLI::IsMember({"largest", "central"}));
    app.add_option("--min-face-size", args.min_face_px,
                   "The smallest face to search for, from 16 up")
        ->type_name("PIXELS");
    CLI::Option* const box = app.add_option("--box", args.box, "Take the face here");
    CLI::Option* const eyes = app.add_option("--eyes", args.eyes, "Take the face with these eyes");
    for (CLI::Option* option : {box, eyes}) option->delimiter(',')->allow_extra_args(false);
    box->type_name("X,Y,W,H");
    eyes->type_name("X,Y,X,Y")->excludes(box);
    return app.add_option("IMAGE", args.images, "Image files, or - for standard input")->required();
  }

  void AddFaceDistance(CLI::App& app) {
    app.add_option("--max-face-distance", args.max_face_distance,
                   "Further than this from face space is not a face");
  }

  void AddThresholds(CLI::App& app) {
    app.add_option("--false-match-rate", args.false_match_rate,
                   "The share of strangers that may match")
        ->excludes(app.add_option("--max-distance", args.max_distance, "Match only this near"));
    AddFaceDistance(app);
  }

  void AddAnnotate(CLI::App& app) {
    app.add_option("--annotate", args.file, "Write the image with boxes and names")
        ->type_name("FILE.png|DIR");
  }

  void AddSource(CLI::App& app) {
    app.add_option("--source", args.source, "Store this with each face instead of the file's path");
  }

  void AddExpire(CLI::App& app) {
    app.add_option("--expire", args.expire,
                   "Erase the subject after a period such as 30d, at a date or time, or never")
        ->type_name("WHEN");
  }

  void AddRetention(CLI::App& app) {
    app.add_option("--keep-events", args.keep_events, "Such as 12h, 30d (the default) or forever")
        ->type_name("PERIOD");
    app.add_option("--keep-learned", args.keep_learned,
                   "The same for learned subjects, from their last sighting")
        ->type_name("PERIOD");
    app.add_flag("--event-crops,!--no-event-crops", args.keep_event_crops,
                 "Whether new events keep a picture");
  }

  void AddListColumns(CLI::App& app, CLI::Option* from) {
    ListOptions& options = args.list_options;
    app.add_option("--subject-column", options.subject_column,
                   "The column of a list that identifies each person")
        ->type_name("NAME")
        ->check(RequireNonEmpty())
        ->needs(from);
    app.add_option("--image-column", options.image_column,
                   "The column of a list with the image paths")
        ->type_name("NAME")
        ->check(RequireNonEmpty())
        ->needs(from);
    AddRepeatable(app, "--ignore-column", options.ignored_columns, "NAME",
                  "Leave out a column of a list")
        ->needs(from);
  }

  void AddEnroll(CLI::App& app) {
    CLI::App& enroll = Add(app, "enroll", "Add faces to a subject", RunEnroll);
    CLI::Option* const subject = enroll.add_option("SUBJECT", args.subject, "Any text");
    AddImages(enroll)->required(false);
    CLI::Option* const from = enroll.add_option(
        "--from", args.from, "A directory with a subdirectory for each person, or a list");
    from->type_name("DATA")->excludes(subject);
    AddListColumns(enroll, from);
    enroll.final_callback([this] { args.list_options.read_metadata = true; });
    enroll.add_option("--weights", args.weights, "A weights file, as import-opencv writes")
        ->type_name("FILE")
        ->excludes(subject, from);
    AddRepeatable(enroll, "--metadata", args.entries, "KEY=VALUE", "Set on the subject");
    enroll.add_flag("--new", args.only_new, "Fail if the subject exists")
        ->needs(subject)
        ->excludes(enroll.add_flag("--replace", args.replace, "Erase the subject's other faces")
                       ->needs(subject));
    AddFaceDistance(enroll);
    AddSource(enroll);
    AddExpire(enroll);
  }

  void AddRecognition(CLI::App& app) {
    CLI::App& identify = Add(app, "identify", "Say who is in each image", RunIdentify);
    identify.add_option("--top-k", args.top_k, "List this many candidates")
        ->type_name("N")
        ->check(CLI::Range(0, 1000));
    AddRepeatable(identify, "--filter", args.entries, "KEY=VALUE", "Search only such subjects");
    identify.add_flag("--learn", args.learn, "Keep each unknown face as \"Unknown person N\"");
    AddSource(identify);
    CLI::App& verify = Add(app, "verify", "Say whether each image shows a subject", RunVerify);
    AddSubject(verify);
    CLI::App& compare = Add(app, "compare", "Say whether two images show one person", RunCompare);
    CLI::App& track = Add(app, "track", "Follow and name faces across frames", RunTrack);
    track
        .add_option("--fps", args.frames_per_second,
                    "Send at this pace, even if frames are dropped")
        ->check(CLI::PositiveNumber);
    AddCamera(track, "Store each track as an event of this camera");
    for (CLI::App* subcommand : {&identify, &verify, &compare, &track}) {
      AddImages(*subcommand);
      AddThresholds(*subcommand);
    }
    compare.get_option("IMAGE")->expected(2);
    track.get_option("IMAGE")->description(
        "Image files or streams of images, such as MJPEG; - for standard input");
    identify
        .add_option("--from", args.from, "Take the images of DATA; --json adds each one's label")
        ->type_name("DATA")
        ->excludes(identify.get_option("IMAGE")->required(false));
    AddListColumns(identify, identify.get_option("--from"));
    AddAnnotate(identify);
    AddAnnotate(track);
  }

  void AddAnalysis(CLI::App& app) {
    CLI::App& score = Add(app, "score", "Say how like a face each image is", RunScore);
    AddImages(score);
    AddFaceDistance(score);
    CLI::App& detect = Add(app, "detect", "Find the faces in photos", RunDetect);
    AddImages(detect);
    AddAnnotate(detect);
    AddImages(Add(app, "project", "Print each face's weights", RunProject));
    CLI::App& reconstruct =
        Add(app, "reconstruct", "Rebuild each face from eigenfaces", RunReconstruct);
    AddImages(reconstruct);
    reconstruct.add_option("--components", args.components, "Use this many, not all")
        ->type_name("N");
    reconstruct
        .add_option("--out", args.file, "Write the face, its reconstruction and the residual")
        ->type_name("FILE.png|DIR");
  }

  void AddPhotoLibrary(CLI::App& app) {
    CLI::App& cluster = Add(app, "cluster", "Group unlabelled faces by person", RunCluster);
    AddImages(cluster)->required(false)->description("Image files, or directories of them");
    CLI::Option* const stored = cluster.add_flag(
        "--stored", args.include_stored, "Group the gallery's learned faces and unknown events");
    cluster
        .add_flag("--enroll", args.enroll_groups,
                  "Store every group, with the subject it matches or as \"Group N\"")
        ->excludes(stored);
    AddRepeatable(
        cluster, "--name", args.entries, "GROUP=NAME",
        "Enrol a group under a name. GROUP is its number, or one of its images or subjects");
    AddSource(cluster);
    AddFaceDistance(cluster);
    CLI::App& search =
        Add(app, "search", "List the stored faces of the person in a photo", RunSearch);
    AddImages(search)->expected(1)->description("An image file, or - for standard input");
    AddThresholds(search);
  }

  void AddSubjects(CLI::App& app) {
    CLI::App& list = Add(app, "subjects", "List the subjects", RunSubjects);
    list.add_option("--search", args.search, "Only those whose text contains this");
    AddRepeatable(list, "--filter", args.entries, "KEY=VALUE", "Only those with this metadata");
    CLI::App& subject = Add(app, "subject", "Show, change or create a subject", RunMetadata);
    AddRepeatable(subject, "--set", args.entries, "KEY=VALUE", "Set a metadata entry");
    AddRepeatable(subject, "--unset", args.names, "KEY", "Erase one");
    AddExpire(subject);
    subject.add_flag("--create", args.create, "Add the subject, without faces");
    CLI::App& rename = Add(app, "rename", "Rename a subject, or name a learned one", RunRename);
    CLI::App& merge = Add(app, "merge", "Move a subject's faces to another", RunMerge);
    CLI::App& erase = Add(app, "delete", "Erase a subject and their faces", RunDelete);
    CLI::App& face = *app.add_subcommand("face", "List, fetch, move or erase single faces");
    face.require_subcommand(1);
    CLI::App& faces = Add(face, "list", "List a subject's faces", RunFaces);
    CLI::App& get = Add(face, "get", "Fetch a face's crop and weights", RunFaceGet);
    CLI::App& move = Add(face, "move", "Give faces to another subject, or a new one", RunFaceMove);
    move.add_option("INTO", args.subject)->required();
    move.add_option("FACE_ID", args.face_ids)->required();
    CLI::App& erase_face = Add(face, "delete", "Erase a face", RunFaceDelete);
    for (CLI::App* subcommand : {&subject, &rename, &merge, &erase, &faces, &get, &erase_face}) {
      AddSubject(*subcommand);
    }
    faces.add_flag("--all", args.all_subjects, "Of every subject")
        ->excludes(faces.get_option("SUBJECT")->required(false));
    rename.add_option("NEW", args.name)->required();
    merge.add_option("INTO", args.name)->required();
    for (CLI::App* subcommand : {&get, &erase_face})
      subcommand->add_option("FACE_ID", args.id)->required();
    get.add_option("--out", args.file, "Write the crop")->type_name("FILE.png");
  }

  void AddCamera(CLI::App& app, const char* help) {
    app.add_option("--camera", args.camera, help)->type_name("NAME")->check(RequireNonEmpty());
  }

  void AddEvents(CLI::App& app) {
    EventArguments& flags = args.events;
    CLI::App& events = Add(app, "events", "List or follow who the cameras saw", RunEvents);
    events
        .add_option("--since", flags.since, "Such as today, 2h, 7d, 2027-01-31 or 2027-01-31T08:00")
        ->type_name("TIME");
    events.add_option("--until", flags.until, "Only events that started before this")
        ->type_name("TIME")
        ->excludes(events.add_flag("--follow,-f", flags.follows, "Wait for new events"));
    events.add_option("--subject", args.subject, "Only this subject's events")
        ->type_name("NAME")
        ->check(RequireNonEmpty());
    events.add_flag("--csv", flags.writes_csv, "Write CSV for a spreadsheet");
    events.add_option("--crops", args.crops, "Also write each crop as EVENT_ID.png")
        ->type_name("DIR");

    CLI::App& camera = *app.add_subcommand("camera", "List or erase cameras");
    Add(*camera.require_subcommand(1), "list", "List the cameras and their state", RunCameraList);
    Add(camera, "delete", "Erase a camera and its events", RunCameraDelete)
        .add_option("NAME", args.camera)
        ->required();

    CLI::App& webhook = *app.add_subcommand("webhook", "List, create or delete webhooks");
    Add(*webhook.require_subcommand(1), "list", "List the webhooks and their state",
        RunWebhookList);
    CLI::App& create =
        Add(webhook, "create", "Post events to a URL, and print the secret", RunWebhookCreate);
    create.add_option("URL", args.name)->required();
    create.footer("Without --gallery, it gets the events of all galleries.");
    Add(webhook, "delete", "Delete a webhook", RunWebhookDelete)
        .add_option("ID", args.id)
        ->required();
    for (CLI::App* subcommand : {&events, &create}) {
      AddCamera(*subcommand, "Only this camera's events");
      subcommand->add_option("--verdict", flags.verdict, "Only events with this verdict")
          ->check(CLI::IsMember({"match", "unknown"}));
      subcommand->add_flag("--ended", flags.when_ended, "Report each event only once it has ended");
    }
  }

  void AddGalleriesAndModels(CLI::App& app) {
    CLI::App& gallery = *app.add_subcommand("gallery", "List, create, change or erase galleries");
    Add(*gallery.require_subcommand(1), "list", "List the galleries", RunGalleryList);
    CLI::App& create = Add(gallery, "create", "Create a gallery", RunGalleryCreate);
    create.add_flag("--weights-only", args.weights_only, "Keep no crops; bars a change of model");
    AddRetention(create);
    CLI::App& set = Add(gallery, "set", "Change a gallery's retention", RunGallerySet);
    AddRetention(set);
    CLI::App& erase = Add(gallery, "delete", "Erase a gallery", RunGalleryDelete);
    erase.add_flag("--force", args.force, "Even if it has subjects");
    for (CLI::App* subcommand : {&create, &set, &erase})
      subcommand->add_option("NAME", args.name)->required();

    CLI::App& model = *app.add_subcommand("model", "List, activate or erase models");
    Add(*model.require_subcommand(1), "list", "List the stored models", RunModelList);
    CLI::App& activate = Add(model, "activate", "Carry every face over to a model, then swap to it",
                             RunModelActivate);
    activate.add_option("MODEL", args.name, "A file, a stored model's id, stock or sface")
        ->required();
    activate.add_flag("--dry-run", args.dry_run, "Only estimate how many members each model names");
    activate.add_flag("--force", args.force, "Do not ask before activating a worse model");
    Add(model, "delete", "Erase a model that is not active", RunModelDelete)
        .add_option("ID", args.name)
        ->required();
  }

  void AddKeys(CLI::App& app) {
    CLI::App& key = *app.add_subcommand("key", "List, create or revoke keys");
    Add(*key.require_subcommand(1), "list", "List the keys", RunKeyList);
    CLI::App& create = Add(key, "create", "Create a key and print it", RunKeyCreate);
    create.add_option("NAME", args.name, "What the key is for")->required();
    create.add_option("--role", args.role)
        ->capture_default_str()
        ->check(CLI::IsMember({"recognise", "enrol", "admin"}));
    CLI::Option* const galleries =
        AddRepeatable(create, "--gallery", args.names, "NAME", "Limit the key to these galleries");
    // An unset shell variable must not yield a key for all galleries.
    create.final_callback([this, &app, galleries] {
      args.names = galleries->results();
      const bool is_given =
          app.count("--gallery") > 0 || std::getenv("FACESPACE_GALLERY") != nullptr;
      if (std::ranges::contains(args.names, "") ||
          (is_given && args.gallery.empty() && args.names.empty())) {
        throw CLI::ValidationError(
            "--gallery or FACESPACE_GALLERY",
            "is empty. Name a gallery, or leave it out to create a key for all galleries");
      }
    });
    create.add_option("--rate", args.calls_per_second, "Limit its calls a second");
    Add(key, "revoke", "Revoke a key at once", RunKeyRevoke).add_option("ID", args.id)->required();
    Add(app, "audit", "List every write", RunAudit);
    Add(app, "status", "Show the version, the model and this key's role", RunStatus);
    Add(app, "metrics", "Print the Prometheus metrics", RunMetrics);
  }

  void AddArchives(CLI::App& app) {
    CLI::App& backup =
        Add(app, "backup", "Save the whole store, for `facespace-server restore`", RunBackup);
    backup.add_option("FILE", args.file)->required();
    CLI::App& save = Add(app, "export", "Save one gallery with the model", RunExport);
    save.add_option("FILE", args.file);
    save.add_option("--crops", args.crops, "Write its crops as DATA instead")->type_name("DIR");
    for (CLI::App* subcommand : {&backup, &save}) {
      subcommand->add_flag("--overwrite", args.overwrite,
                           "Replace FILE even if it is not an earlier version of this archive");
    }
    CLI::App& import = Add(app, "import", "Enrol the faces of an export or a backup", RunImport);
    import.add_option("FILE", args.file)->required();
    import.add_flag("--merge-by-name", args.merge_by_name,
                    "Treat subjects of one name as one person, even if they share no face");
    Add(app, "import-compreface", "Copy the subjects and pictures of a running CompreFace",
        RunImportCompreFace)
        .footer(
            "COMPREFACE_API_KEY is the key of its recognition service. An interrupted import\n"
            "goes on if it is run again.")
        ->add_option("URL", args.name, "Such as http://localhost:8000")
        ->required();
  }
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_PARSER_H_
