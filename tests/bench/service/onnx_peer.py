"""Times YuNet and SFace in process: decoding, detection, alignment and embedding.

Arguments: a cache directory, the directory of the published networks, and 250x250 photos. Prints
a line for each runtime: median milliseconds on one thread, photos a second on all cores, and name.
"""

import multiprocessing
import os
import pathlib
import statistics
import sys
import time

import cv2
import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

CACHE, MODELS = map(pathlib.Path, sys.argv[1:3])
PHOTOS = [np.fromfile(path, np.uint8) for path in sys.argv[3:]]
YUNET = MODELS / "face_detection_yunet_2023mar.onnx"
SFACE = MODELS / "face_recognition_sface_2021dec.onnx"
SIDE = 256  # The smallest YuNet input that holds a photo.
STRIDES = (8, 16, 32)
TEMPLATE = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37],
                     [70.73, 92.20]], np.float32)
CELLS = np.array([(x * stride, y * stride, stride) for stride in STRIDES
                  for y in range(SIDE // stride) for x in range(SIDE // stride)], np.float32)
OFF_CENTRE_PENALTY = np.linalg.norm(CELLS[:, :2] - 125, axis=1) / 500


def create_session(path, thread_count):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options)


class OnnxPipeline:
    def __init__(self, network_name, thread_count):
        self.detector = create_session(CACHE / "yunet.onnx", thread_count)
        self.network = create_session(CACHE / network_name, thread_count)
        self.outputs = [f"{kind}_{stride}" for kind in ("cls", "obj", "kps") for stride in STRIDES]

    def align(self, photo):
        image = cv2.imdecode(photo, cv2.IMREAD_COLOR)
        padded = cv2.copyMakeBorder(image, 0, SIDE - 250, 0, SIDE - 250, cv2.BORDER_CONSTANT)
        outputs = self.detector.run(self.outputs, {"input": cv2.dnn.blobFromImage(padded)})
        classes, objects, points = (np.hstack(outputs[i:i + 3])[0] for i in (0, 3, 6))
        best = np.argmax((classes * objects)[:, 0] - OFF_CENTRE_PENALTY)
        landmarks = points[best].reshape(5, 2) * CELLS[best, 2] + CELLS[best, :2]
        transform = cv2.estimateAffinePartial2D(landmarks, TEMPLATE, method=cv2.LMEDS)[0]
        face = cv2.warpAffine(image, transform, (112, 112))
        return {"data": cv2.dnn.blobFromImage(face, swapRB=True)}

    def embed(self, photo):
        return self.network.run(None, self.align(photo))[0]


class OpenCvPipeline:
    def __init__(self, _, thread_count):
        cv2.setNumThreads(thread_count)
        self.detector = cv2.FaceDetectorYN.create(str(YUNET), "", (250, 250), 0.5)
        self.network = cv2.FaceRecognizerSF.create(str(SFACE), "")

    def embed(self, photo):
        image = cv2.imdecode(photo, cv2.IMREAD_COLOR)
        faces = self.detector.detect(image)[1]
        face = min(faces, key=lambda box: np.linalg.norm(box[:2] + box[2:4] / 2 - 125))
        return self.network.feature(self.network.alignCrop(image, face))


class CalibrationReader(quantization.CalibrationDataReader):
    def __init__(self):
        self.inputs = map(OnnxPipeline("sface.onnx", 1).align, PHOTOS[:20])

    def get_next(self):
        return next(self.inputs, None)


def prepare_networks():
    """Writes the files with which ONNX Runtime is fastest."""
    if (CACHE / "sface-int8.onnx").exists():
        return
    detector = onnx.load(YUNET)
    for dimension in detector.graph.input[0].type.tensor_type.shape.dim[2:]:
        dimension.dim_value = SIDE
    detector.graph.ClearField("value_info")
    for output in detector.graph.output:
        output.type.tensor_type.ClearField("shape")
    onnx.save(detector, CACHE / "yunet.onnx")
    # Weights that are also inputs keep ONNX Runtime from folding batch normalisation.
    network = onnx.load(SFACE)
    for value in [value for value in network.graph.input if value.name != "data"]:
        network.graph.input.remove(value)
    onnx.save(network, CACHE / "sface.onnx")
    quantization.quant_pre_process(CACHE / "sface.onnx", CACHE / "folded.onnx",
                                   skip_symbolic_shape=True)
    quantization.quantize_static(CACHE / "folded.onnx", CACHE / "sface-int8.onnx",
                                 CalibrationReader(), activation_type=quantization.QuantType.QUInt8)


def time_photos(pipeline_type, network_name, thread_count, barrier):
    cv2.setNumThreads(1)
    pipeline = pipeline_type(network_name, thread_count)
    for photo in PHOTOS[:3]:
        pipeline.embed(photo)
    barrier.wait()
    seconds = []
    for photo in PHOTOS:
        start = time.perf_counter()
        pipeline.embed(photo)
        seconds.append(time.perf_counter() - start)
    return seconds


def main():
    prepare_networks()
    core_count = len(os.sched_getaffinity(0))
    runtime = f"ONNX Runtime {onnxruntime.__version__}"
    with multiprocessing.Manager() as manager, multiprocessing.Pool(core_count) as pool:
        for name, *peer in ((f"{runtime}, float", OnnxPipeline, "sface.onnx"),
                            (f"{runtime}, int8", OnnxPipeline, "sface-int8.onnx"),
                            (f"OpenCV {cv2.__version__} dnn", OpenCvPipeline, "")):
            alone = pool.apply(time_photos, (*peer, 1, manager.Barrier(1)))
            # All cores serve either one process, or a process each.
            threaded = pool.apply(time_photos, (*peer, core_count, manager.Barrier(1)))
            processes = pool.starmap(time_photos,
                                     [(*peer, 1, manager.Barrier(core_count))] * core_count, 1)
            rate = max(len(PHOTOS) / sum(threaded),
                       sum(len(PHOTOS) / sum(seconds) for seconds in processes))
            print(1000 * statistics.median(alone), rate, name)


if __name__ == "__main__":
    main()
