#include "core/inference/network.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "core/inference/plan.h"
#include "proto/errors.h"

namespace facespace::inference {
namespace {

template <typename Value>
using Buffer = hwy::AlignedFreeUniquePtr<Value[]>;

template <typename Value>
Buffer<Value> AllocateZeros(size_t count) {
  Buffer<Value> buffer = hwy::AllocateAligned<Value>(std::max<size_t>(count, 1));
  if (!buffer) throw std::bad_alloc();
  std::fill_n(buffer.get(), count, 0);
  return buffer;
}

void FillPadding(const TensorLayout& tensor, uint8_t* data) {
  if (tensor.padding_row.empty()) return;
  const size_t row_bytes = tensor.GetRowBytes();
  const size_t left_bytes = tensor.left * tensor.GetPixelBytes();
  const size_t right_offset = left_bytes + tensor.shape.width * tensor.GetPixelBytes();
  for (int y = 0; y < tensor.padded_height; ++y, data += row_bytes) {
    const bool is_padding = y < tensor.top || y >= tensor.top + tensor.shape.height;
    std::copy_n(tensor.padding_row.data(), is_padding ? row_bytes : left_bytes, data);
    std::copy_n(tensor.padding_row.data(), row_bytes - right_offset, data + right_offset);
  }
}

TensorRanges MeasureTensor(const TensorLayout& tensor, const uint8_t* data) {
  const Shape& shape = tensor.shape;
  const float pixel_count = shape.height * shape.width;
  TensorRanges ranges(shape.channels);
  for (int y = 0; y < shape.height; ++y) {
    const auto* value = reinterpret_cast<const float*>(data + tensor.GetOffset(y));
    for (int x = 0; x < shape.width; ++x) {
      for (ChannelRange& range : ranges) {
        range = {std::min(range.minimum, *value), range.mean + *value / pixel_count,
                 std::max(range.maximum, *value)};
        ++value;
      }
    }
  }
  return ranges;
}

}  // namespace

// The memory of one call.
class Network::Workspace {
 public:
  explicit Workspace(const Plan& plan) : plan_(plan), image_(plan.input_shape.GetSize()) {
    size_t scratch_bytes = 0;
    size_t band_size = 0;
    size_t history_size = 0;
    for (const PlanStep& step : plan.steps) {
      if (step.primitive) {
        scratch_bytes = std::max(scratch_bytes, step.primitive->GetScratchBytes());
        band_size = std::max(band_size, GetRowSize(step) * step.band_height);
      }
      if (!step.depthwise.empty()) history_size = std::max(history_size, 2 * GetRowSize(step));
    }
    scratch_ = AllocateZeros<uint8_t>(scratch_bytes);
    band_ = AllocateZeros<float>(band_size);
    history_ = AllocateZeros<float>(history_size);
    for (const size_t size : plan.buffer_sizes) buffers_.push_back(AllocateZeros<uint8_t>(size));
    for (const PlanStep& step : plan.steps) {
      arguments_.push_back(step.primitive
                               ? step.primitive->MakeArguments(scratch_.get(), band_.get())
                               : Primitive::Arguments());
    }
  }

  void SetImage(std::span<const uint8_t> pixels) { std::ranges::copy(pixels, image_.begin()); }

  uint8_t* GetOutput(int step_index) {
    if (step_index < 0) return reinterpret_cast<uint8_t*>(image_.data());
    return buffers_[plan_.steps[step_index].output.buffer].get();
  }

  void RunStep(int index) {
    const PlanStep& step = plan_.steps[index];
    FillPadding(step.output, GetOutput(index));
    for (int first_row = 0; first_row < step.shape.height; first_row += step.band_height) {
      const auto* band = reinterpret_cast<const float*>(GetOutput(step.input));
      if (step.primitive) {
        const size_t offset =
            plan_.steps[step.input].output.GetRowBytes() * first_row * step.input_stride;
        step.primitive->Run(GetOutput(step.input) + offset, GetOutput(step.second_input),
                            arguments_[index]);
        band = band_.get();
      }
      uint8_t* const output = GetOutput(index) + step.output.GetOffset(0);
      if (step.output.is_quantized) {
        FinishBand(step, band, first_row, output);
      } else {
        FinishBand(step, band, first_row, reinterpret_cast<float*>(output));
      }
    }
  }

 private:
  static size_t GetRowSize(const PlanStep& step) { return step.shape.width * step.shape.channels; }

  // Applies the step's activation and depthwise convolution. `output` is the address of row 0.
  template <typename Output>
  void FinishBand(const PlanStep& step, const float* band, int first_row, Output* output) {
    const size_t output_row_size = step.output.GetRowBytes() / sizeof(Output);
    if (!step.depthwise.empty()) {
      ConvolveDepthwise(step.activation, step.depthwise,
                        {band, first_row, step.band_height, step.shape, step.depthwise_stride,
                         history_.get(), output_row_size},
                        output);
      return;
    }
    for (int i = 0; i < step.band_height; ++i) {
      Activate(step.activation, {band + i * GetRowSize(step), GetRowSize(step)},
               output + (first_row + i) * output_row_size);
    }
  }

  const Plan& plan_;
  std::vector<float> image_;
  std::vector<Buffer<uint8_t>> buffers_;
  Buffer<uint8_t> scratch_;
  Buffer<float> band_;
  Buffer<float> history_;
  std::vector<Primitive::Arguments> arguments_;  // By step.
};

absl::StatusOr<std::unique_ptr<const Network>> Network::Create(
    Graph graph, std::span<const TensorRanges> ranges) {
  FS_ASSIGN_OR_RETURN(Plan plan, MakePlan(std::move(graph), ranges));
  return std::unique_ptr<const Network>(new Network(std::make_unique<Plan>(std::move(plan))));
}

Network::Network(std::unique_ptr<const Plan> plan) : plan_(std::move(plan)) {}
Network::~Network() = default;

void Network::UseWorkspace(const std::function<void(Workspace&)>& use) const {
  std::unique_ptr<Workspace> workspace;
  if (const std::lock_guard lock(mutex_); !idle_workspaces_.empty()) {
    workspace = std::move(idle_workspaces_.back());
    idle_workspaces_.pop_back();
  }
  if (!workspace) workspace = std::make_unique<Workspace>(*plan_);
  use(*workspace);
  const std::lock_guard lock(mutex_);
  idle_workspaces_.push_back(std::move(workspace));
}

std::vector<float> Network::Run(std::span<const uint8_t> pixels) const {
  std::vector<float> output(plan_->steps[plan_->output_step].output.shape.channels);
  UseWorkspace([&](Workspace& workspace) {
    workspace.SetImage(pixels);
    for (int i = 0; i < std::ssize(plan_->steps); ++i) workspace.RunStep(i);
    std::memcpy(output.data(), workspace.GetOutput(plan_->output_step),
                output.size() * sizeof(float));
  });
  return output;
}

std::vector<TensorRanges> Network::MeasureRanges(std::span<const uint8_t> pixels) const {
  const std::vector<int>& measured_steps = plan_->measured_steps;
  std::vector<TensorRanges> ranges(measured_steps.size());
  UseWorkspace([&](Workspace& workspace) {
    workspace.SetImage(pixels);
    for (int i = 0; i < std::ssize(plan_->steps); ++i) {
      workspace.RunStep(i);
      if (const auto found = std::ranges::find(measured_steps, i); found != measured_steps.end()) {
        ranges[found - measured_steps.begin()] =
            MeasureTensor(plan_->steps[i].output, workspace.GetOutput(i));
      }
    }
  });
  return ranges;
}

}  // namespace facespace::inference
