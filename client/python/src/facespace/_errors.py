"""The exception classes for status codes. `facespace.v1.errors` derives one for each reason."""

from typing import Any, ClassVar

import grpc

from facespace.v1.error_details_pb2 import RpcStatus


class Error(Exception):
    """A failed call. `reason` is the name of its ErrorReason, and `code` its gRPC status code."""

    code: ClassVar[grpc.StatusCode] = grpc.StatusCode.UNKNOWN
    reason: str = "ERROR_REASON_UNSPECIFIED"
    _classes: ClassVar[dict[str | grpc.StatusCode, type[Error]]] = {}

    def __init_subclass__(cls) -> None:
        for attribute in ("code", "reason"):
            if attribute in vars(cls):
                Error._classes.setdefault(getattr(cls, attribute), cls)


class InvalidArgumentError(Error):
    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFoundError(Error):
    code = grpc.StatusCode.NOT_FOUND


class AlreadyExistsError(Error):
    code = grpc.StatusCode.ALREADY_EXISTS


class FailedPreconditionError(Error):
    code = grpc.StatusCode.FAILED_PRECONDITION


class ResourceExhaustedError(Error):
    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class UnauthenticatedError(Error):
    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDeniedError(Error):
    code = grpc.StatusCode.PERMISSION_DENIED


class UnavailableError(Error):
    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(Error):
    code = grpc.StatusCode.DEADLINE_EXCEEDED


class InternalError(Error):
    code = grpc.StatusCode.INTERNAL


def read_reason(failure: grpc.RpcError) -> str | None:
    """Returns the reason in the trailers of `failure`. A failure of the transport has none."""
    trailers: Any = failure.trailing_metadata()  # The stubs do not type its items as pairs.
    for key, value in trailers or ():
        if key == "grpc-status-details-bin":
            for detail in RpcStatus.FromString(value).details:
                if detail.value.domain == "facespace":
                    return detail.value.reason
    return None


def make_error(code: grpc.StatusCode, reason: str, message: str) -> Error:
    """Returns the class of `reason`, or that of `code` for a reason newer than this package."""
    error = (Error._classes.get(reason) or Error._classes.get(code, Error))(message)
    error.reason = reason
    return error
