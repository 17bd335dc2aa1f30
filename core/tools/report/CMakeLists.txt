facespace_library(report DEPS facespace::eval PRIVATE facespace::chart facespace::image)
target_compile_options(facespace_report PRIVATE -Og)
facespace_embed(facespace_report ReportTemplate report.html)
facespace_embed(facespace_report PictureTemplate picture.html)
