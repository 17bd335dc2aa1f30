#include "client/camera/frame_filter.h"

#include <cerrno>
#include <memory>

#include "proto/errors.h"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace facespace {

int FrameFilter::BuildGraph(const std::string& source_arguments) {
  graph_.reset(avfilter_graph_alloc());
  graph_->nb_threads = 1;
  const std::string text =
      Cat("buffer@source=", source_arguments, ",", description_, ",buffersink@sink");
  AvPointer<AVFilterInOut> open_inputs;
  AvPointer<AVFilterInOut> open_outputs;
  const int result = avfilter_graph_parse2(graph_.get(), text.c_str(), std::out_ptr(open_inputs),
                                           std::out_ptr(open_outputs));
  if (result < 0) return result;
  source_ = avfilter_graph_get_filter(graph_.get(), "buffer@source");
  sink_ = avfilter_graph_get_filter(graph_.get(), "buffersink@sink");
  return avfilter_graph_config(graph_.get(), nullptr);
}

absl::StatusOr<AvPointer<AVFrame>> FrameFilter::Apply(AVFrame& frame) {
  const AVRational aspect =
      frame.sample_aspect_ratio.num > 0 ? frame.sample_aspect_ratio : AVRational{1, 1};
  std::string arguments =
      Cat("video_size=", frame.width, "x", frame.height, ":pix_fmt=", frame.format, ":time_base=1/",
          AV_TIME_BASE, ":pixel_aspect=", aspect.num, "/", aspect.den);
  if (arguments != source_arguments_) {
    source_arguments_.clear();
    if (BuildGraph(arguments) < 0) {
      return Error(v1::INVALID_REQUEST, "the filters \"", description_,
                   "\" are invalid, or do not fit a frame of ", frame.width, "x", frame.height);
    }
    source_arguments_ = std::move(arguments);
  }
  FS_RETURN_IF_ERROR(CheckAvResult(
      av_buffersrc_add_frame_flags(source_, &frame, AV_BUFFERSRC_FLAG_KEEP_REF), "filter a frame"));
  AvPointer<AVFrame> newest;
  while (true) {
    AvPointer<AVFrame> output(av_frame_alloc());
    const int result = av_buffersink_get_frame(sink_, output.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return newest;
    FS_RETURN_IF_ERROR(CheckAvResult(result, "filter a frame"));
    newest = std::move(output);
  }
}

}  // namespace facespace
