# As a separate object, annotate.cc loads ICU's transliterator only into programs that draw, and
# brings no OpenCV into the `facespace` command.
facespace_library(locate DEPS facespace::image
  PRIVATE facespace::base opencv::core opencv::imgproc hwy::hwy ICU::i18n ICU::uc ${CSV_LIBRARY}
  ALONE annotate.cc gemm.cc)
target_include_directories(facespace_locate SYSTEM PRIVATE ${STB_INCLUDE_DIR})
foreach(cascade Upright Robust)
  foreach(stage Proposal Refinement Landmark)
    string(TOLOWER weights/${cascade}/${stage}.f32 weights_file)
    facespace_embed(facespace_locate ${cascade}${stage}Weights ${weights_file})
  endforeach()
endforeach()
