facespace_test(locate facespace::locate facespace::detector_training facespace::dataset hwy::hwy
  opencv::core opencv::imgproc)
