"""Times dlib's deep pipeline: decoding, HOG, five landmarks and the ResNet.

Prints the version, then a line for each image file in the arguments: the
milliseconds, and the 128 values of its central face.
"""

import importlib
import pathlib
import sys
import sysconfig
import time

dlib = importlib.import_module("dlib")


def main(paths: list[str]) -> None:
    models = pathlib.Path(sysconfig.get_path("purelib"), "face_recognition_models", "models")
    detect = dlib.get_frontal_face_detector()
    mark = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
    network = dlib.face_recognition_model_v1(
        str(models / "dlib_face_recognition_resnet_model_v1.dat")
    )

    def describe(path: str) -> list[float]:
        grey = dlib.load_grayscale_image(path)
        whole = dlib.get_rect(grey)
        # The slow scan for small faces runs only when the quick one finds nothing.
        boxes = detect(grey, 0) or detect(grey, 1) or [whole]
        box = min(boxes, key=lambda found: dlib.length(found.center() - whole.center()))
        colour = grey[:, :, None].repeat(3, axis=2)
        return list(network.compute_face_descriptor(colour, mark(grey, box)))

    describe(paths[0])
    print(dlib.__version__)
    for path in paths:
        start = time.perf_counter()
        values = describe(path)
        print((time.perf_counter() - start) * 1000, *values)


if __name__ == "__main__":
    main(sys.argv[1:])
