#include "tests/bench/service/peers.h"

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/async_unary_call.h>

#include <iostream>
#include <numeric>
#include <opencv2/imgcodecs.hpp>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "core/base/file.h"
#include "core/base/parallel.h"
#include "facespace/v1/recognition.pb.h"
#include "tests/bench/search/inputs.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kPeerCallsPerThread = 64;

// Equivalent to the code that protoc's gRPC plugin generates for one asynchronous method.
class PeerService : public grpc::Service {
 public:
  PeerService() {
    AddMethod(new grpc::internal::RpcServiceMethod("/facespace.v1.FaceSpace/Identify",
                                                   grpc::internal::RpcMethod::NORMAL_RPC, nullptr));
    MarkMethodAsync(0);
  }
  using grpc::Service::RequestAsyncUnary;
};

template <typename Request>
struct PeerCall {
  static void RequestCall(PeerService& service, grpc::ServerCompletionQueue& queue) {
    auto* const call = new PeerCall;
    service.RequestAsyncUnary(0, &call->context, &call->request, &call->writer, &queue, &queue,
                              call);
  }

  grpc::ServerContext context;
  Request request;
  grpc::ServerAsyncResponseWriter<v1::IdentifyResponse> writer{&context};
  bool finished = false;
};

// Serves until the process is killed.
template <typename Request, typename Handler>
void RunPeerService(const Handler& handler) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // As in our server.
  PeerService service;
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.RegisterService(&service);
  const std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  std::cout << "127.0.0.1:" << port << std::flush;
  ParallelFor(GetCoreCount(), [&](size_t) {
    for (int n = 0; n < kPeerCallsPerThread; ++n) PeerCall<Request>::RequestCall(service, *queue);
    void* tag = nullptr;
    for (bool ok = false; queue->Next(&tag, &ok);) {
      auto* const call = static_cast<PeerCall<Request>*>(tag);
      if (std::exchange(call->finished, true)) {
        delete call;
        continue;
      }
      PeerCall<Request>::RequestCall(service, *queue);
      call->writer.Finish(handler(call->request), grpc::Status::OK, call);
    }
  });
}

// Exposes protected fields, because OpenCV enrols only by retraining, which is too slow for 100,000
// faces.
struct RecogniserFields : cv::face::BasicFaceRecognizer {
  static constexpr auto kRows = &RecogniserFields::_projections;
  static constexpr auto kLabels = &RecogniserFields::_labels;
};

void EnrollRows(std::string floats, cv::face::BasicFaceRecognizer& recogniser) {
  cv::Mat rows;
  cv::Mat(static_cast<int>(floats.size() / sizeof(float) / kBenchDimensions), kBenchDimensions,
          CV_32F, floats.data())
      .convertTo(rows, CV_64F);
  std::vector<cv::Mat>& enrolled = recogniser.*RecogniserFields::kRows;
  cv::Mat opencv_rows;
  cv::vconcat(enrolled, opencv_rows);
  // An eigenface's sign is arbitrary.
  for (int k = 0; k < kBenchDimensions; ++k) {
    if (opencv_rows.col(k).dot(rows.col(k).rowRange(0, opencv_rows.rows)) < 0) rows.col(k) *= -1;
  }
  for (int i = opencv_rows.rows; i < rows.rows; ++i) enrolled.push_back(rows.row(i));
  cv::Mat_<int> labels(rows.rows, 1);
  std::ranges::iota(labels, 0);
  recogniser.*RecogniserFields::kLabels = labels;
}

std::vector<std::string> MakePeerCommand(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {std::filesystem::read_symlink("/proc/self/exe"), std::string(kPeerFlag)});
  return arguments;
}

}  // namespace

int ServePeer(std::span<char* const> arguments) {
  if (arguments.empty()) {
    RunPeerService<grpc::ByteBuffer>([](const auto&) { return v1::IdentifyResponse(); });
    return 0;
  }
  cv::face::EigenFaceRecognizer& recogniser = *GetOrl()->recognizer;
  EnrollRows(ValueOrThrow(ReadFile(arguments[0], size_t{1} << 30)), recogniser);
  cv::setNumThreads(1);  // Concurrent calls already use every core.
  RunPeerService<v1::IdentifyRequest>([&](const v1::IdentifyRequest& request) {
    const std::string& file = request.input().image();
    const cv::Mat image =
        cv::imdecode({reinterpret_cast<const uint8_t*>(file.data()), static_cast<int>(file.size())},
                     cv::IMREAD_GRAYSCALE);
    v1::IdentifyResponse response;
    response.add_faces()->set_subject(Cat(recogniser.predict(image)));
    return response;
  });
  return 0;
}

PeerServer::PeerServer(const std::vector<std::string>& arguments)
    : process_(MakePeerCommand(arguments),
               {{"FACESPACE_TEST_DATA", GetDataPath("")}, {"OPENBLAS_NUM_THREADS", "1"}}) {
  while ((address_ = process_.out()).empty()) {
    if (!process_.Running()) throw std::runtime_error(process_.err());
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace facespace
