facespace_library(dataset DEPS facespace::base PRIVATE ICU::uc ${CSV_LIBRARY})
facespace_proto(facespace_dataset weights)
