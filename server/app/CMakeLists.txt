facespace_library(app DEPS facespace::auth facespace::notify facespace::telemetry facespace::locate
  PRIVATE ICU::i18n ICU::uc)
target_compile_definitions(facespace_app PRIVATE FACESPACE_VERSION="${PROJECT_VERSION}")
