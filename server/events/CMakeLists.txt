facespace_library(events DEPS facespace::state facespace::telemetry facespace::locate)
facespace_compile_protos(facespace_events ${PROJECT_SOURCE_DIR} server/events/event_records)
