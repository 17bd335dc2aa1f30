// Gradient descent on a network: back-propagation, and Adam (Kingma and Ba 2015) with decoupled
// weight decay.

#ifndef FACESPACE_CORE_TRAIN_DETECTOR_ADAM_OPTIMIZER_H_
#define FACESPACE_CORE_TRAIN_DETECTOR_ADAM_OPTIMIZER_H_

#include <vector>

#include "core/locate/network.h"
#include "core/train/synthetic/rng.h"

namespace facespace {

// Draws random weights, scaled so that each layer preserves its input's variance (He et al. 2015).
Network InitializeNetwork(std::span<const LayerShape> shapes, Rng& rng);

class AdamOptimizer {
 public:
  explicit AdamOptimizer(Network network);

  const Network& network() const { return network_; }

  const Tensor& Forward(Tensor input);

  // Takes the gradient of the loss with respect to the last Forward's output, and returns it with
  // respect to each layer's weights.
  const std::vector<std::vector<float>>& Backward(const std::vector<float>& output_gradient);

  // Updates the weights with the gradient of the last Backward.
  void Step(float learning_rate);

 private:
  Network network_;
  std::vector<Tensor> activations_;  // The input, then each layer's output.
  std::vector<std::vector<float>> activation_gradients_;
  std::vector<std::vector<float>> gradients_;
  std::vector<std::vector<float>> first_moments_;   // Moving averages of the gradients.
  std::vector<std::vector<float>> second_moments_;  // Moving averages of their squares.
  int steps_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DETECTOR_ADAM_OPTIMIZER_H_
