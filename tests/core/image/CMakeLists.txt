facespace_test(image facespace::image facespace::base opencv::core opencv::imgproc
  PkgConfig::codecs)
