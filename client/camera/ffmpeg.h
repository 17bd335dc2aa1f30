// FFmpeg's headers, and owning pointers to its objects.

#ifndef FACESPACE_CLIENT_CAMERA_FFMPEG_H_
#define FACESPACE_CLIENT_CAMERA_FFMPEG_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>
}

namespace facespace {

struct AvDeleter {
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVDictionary* dictionary) const { av_dict_free(&dictionary); }
  void operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }
  void operator()(AVFilterInOut* pads) const { avfilter_inout_free(&pads); }
  void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
};

template <typename T>
using AvPointer = std::unique_ptr<T, AvDeleter>;

// Converts the return value of an FFmpeg function. `action` completes "cannot ...". The reason is
// KEY_INVALID if a camera refused the credentials, FILE_NOT_FOUND, or else DATA_INVALID.
absl::Status CheckAvResult(int result, std::string_view action);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_FFMPEG_H_
