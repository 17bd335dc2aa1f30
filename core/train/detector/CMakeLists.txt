facespace_library(detector_training DEPS facespace::locate facespace::synthetic
  PRIVATE facespace::base facespace::dataset opencv::core opencv::imgproc)
target_compile_options(facespace_detector_training PRIVATE -O3 -Wno-psabi)

# Only needed to retrain the detector, so it is not part of the default build.
facespace_program(facespace-train-detector train_detector_main.cc
  facespace::detector_training facespace::base CLI11::CLI11)
set_target_properties(facespace-train-detector PROPERTIES EXCLUDE_FROM_ALL ON)
set_source_files_properties(train_detector_main.cc PROPERTIES COMPILE_OPTIONS -O0)
