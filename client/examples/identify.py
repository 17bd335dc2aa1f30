"""identify.py HOST:PORT NAME PHOTO PROBE enrols PHOTO as NAME, and prints who is in PROBE.

docs/libraries.md says how to make the `facespace` package from the protos.
"""

import os
import sys
from pathlib import Path

import grpc
from facespace.v1.recognition_pb2 import EnrollRequest, IdentifyRequest, Input, Verdict
from facespace.v1.service_pb2_grpc import FaceSpaceStub


def main(server: str, name: str, photo: str, probe: str) -> None:
    key = [("authorization", "Bearer " + os.environ["FACESPACE_API_KEY"])]
    with grpc.insecure_channel(server) as channel:
        service = FaceSpaceStub(channel)
        enrolment = EnrollRequest(subject=name, input=Input(image=Path(photo).read_bytes()))
        service.Enroll(enrolment, metadata=key, timeout=10)

        query = IdentifyRequest(input=Input(image=Path(probe).read_bytes()))
        for face in service.Identify(query, metadata=key, timeout=10).faces:
            print(Verdict.Name(face.verdict), face.subject)


if __name__ == "__main__":
    main(*sys.argv[1:])
