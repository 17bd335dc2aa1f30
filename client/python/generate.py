"""Generates the subpackage `facespace.v1` from the .proto files.

Beside protoc's modules it writes `messages`, which collects their names, `errors`, with a class for
each ErrorReason, and `methods`, with a typed method for each RPC.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, MethodDescriptor
from grpc_tools import protoc

SERVICE_FILE = "facespace/v1/service.proto"

# The base class of each group of reasons in errors.proto, indexed by `reason // 100`.
ERROR_BASES = [
    "Error",
    "InvalidArgumentError",
    "NotFoundError",
    "AlreadyExistsError",
    "FailedPreconditionError",
    "ResourceExhaustedError",
    "UnauthenticatedError",
    "PermissionDeniedError",
    "UnavailableError",
    "DeadlineExceededError",
    "InternalError",
]

SCALAR_TYPES = {
    FieldDescriptor.TYPE_BOOL: "bool",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_DOUBLE: "float",
    FieldDescriptor.TYPE_FLOAT: "float",
    FieldDescriptor.TYPE_STRING: "str",
}

# Fields that say what a call acts on. They, ids and images may be passed by position.
POSITIONAL_FIELDS = {"subject", "subjects", "into", "name", "items", "url"}

METHODS_HEADER = """\
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping

from facespace import _inputs
from facespace._async_transport import AsyncTransport
from facespace._inputs import BoxLike, FileLike, ImageLike, make_input
from facespace._transport import Transport
from facespace.v1 import messages
"""


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    is_positional: bool = False
    is_required: bool = False

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation}" + ("" if self.is_required else " | None = None")


# The keyword parameters of `make_input`.
INPUT_OPTIONS = [
    Parameter("face", "messages.FaceChoice | str"),
    Parameter("box", "BoxLike"),
    Parameter("eyes", "messages.Eyes"),
    Parameter("min_face_size", "int"),
    Parameter("min_confidence", "float"),
]


def format_keywords(parameters: list[Parameter]) -> str:
    return ", ".join(f"{parameter.name}={parameter.name}" for parameter in parameters)


def to_snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def get_class_name(descriptor: Descriptor | EnumDescriptor) -> str:
    return descriptor.full_name.replace("facespace.v1.", "messages.")


def get_annotation(field: FieldDescriptor) -> str:
    if field.message_type and field.message_type.GetOptions().map_entry:
        return f"Mapping[{', '.join(map(get_annotation, field.message_type.fields))}]"
    if field.message_type:
        element = get_class_name(field.message_type)
    elif field.enum_type:
        element = f"{get_class_name(field.enum_type)} | str"
    else:
        element = SCALAR_TYPES.get(field.type, "int")
    return f"Iterable[{element}]" if field.is_repeated else element


def describe_request(method: MethodDescriptor, excluded: set[str]) -> tuple[list[Parameter], str]:
    """Returns a parameter for each field not in `excluded`, and the expression of the request."""
    parameters: list[Parameter] = []
    arguments: list[str] = []
    for field in method.input_type.fields:
        if field.name in excluded:
            continue
        message = field.message_type
        kind = message.name if message and not field.is_repeated else None
        value = field.name
        if kind == "Input" and field.name == "input":
            image = Parameter("image", "ImageLike", is_positional=True, is_required=True)
            parameters += [image, *INPUT_OPTIONS]
            value = f"make_input(image, {format_keywords(INPUT_OPTIONS)})"
        elif kind == "Input":
            parameters.append(Parameter(value, "ImageLike", is_positional=True, is_required=True))
            value = f"make_input({value})"
        elif message and kind == "Thresholds":
            options = [Parameter(inner.name, get_annotation(inner)) for inner in message.fields]
            parameters += options
            value = f"_inputs.make_message(messages.Thresholds, {format_keywords(options)})"
        else:
            is_positional = (
                field.name in POSITIONAL_FIELDS
                or (field.name.endswith(("_id", "_ids")) and field.name != "request_id")
                or method.name.endswith(field.name.title())  # As `gallery` of DeleteGallery.
            )
            parameters.append(Parameter(field.name, get_annotation(field), is_positional))
            if field.name == "source" and "input" in method.input_type.fields_by_name:
                value = "_inputs.get_source(source, image)"
        arguments.append(f"{field.name}={value}")
    arguments.insert(0, get_class_name(method.input_type))
    return parameters, f"_inputs.make_message({', '.join(arguments)})"


def format_parameters(parameters: list[Parameter]) -> str:
    positional = [parameter for parameter in parameters if parameter.is_positional]
    # Python allows no default before a required positional parameter.
    is_required = any(parameter.is_required for parameter in positional)
    return ", ".join(
        [
            "self",
            *(f"{p.name}: {p.annotation}" if is_required else str(p) for p in positional),
            "*",
            *(str(parameter) for parameter in parameters if not parameter.is_positional),
            "timeout: float | None = None",
        ]
    )


def generate_rpc_methods(method: MethodDescriptor, comment: str, is_async: bool) -> Iterator[str]:
    """Yields the source of each Python method that calls the RPC `method`."""
    name = to_snake_case(method.name)
    response = get_class_name(method.output_type)
    iterator = "AsyncIterator" if is_async else "Iterator"
    wait = "await " if is_async else ""

    def define(
        name: str, parameters: list[Parameter], result: str, body: str, note: str = ""
    ) -> str:
        keyword = "async def" if body.startswith("await ") else "def"
        return (
            f"    {keyword} {name}({format_parameters(parameters)}) -> {result}:\n"
            f"        {(note + comment)!r}\n"
            f"        return {body}\n"
        )

    def invoke(function: str, request: str) -> str:
        return f"self.{function}({method.name!r}, {request}, {response}, timeout)"

    def make_iterable_parameter(name: str, element: str) -> Parameter:
        annotation = f"Iterable[{element}]" + (f" | AsyncIterable[{element}]" if is_async else "")
        return Parameter(name, annotation, is_positional=True, is_required=True)

    parameters, request = describe_request(method, excluded=set())
    request_class = get_class_name(method.input_type)
    if method.name == "UploadModel":
        file = Parameter("file", "FileLike", is_positional=True, is_required=True)
        yield define(name, [file], response, wait + invoke("_upload", "_inputs.split_model(file)"))
    elif method.name == "Cluster":
        parameters, request = describe_request(method, excluded={"items", "more"})
        parameters.insert(0, Parameter("images", "Iterable[ImageLike]", is_positional=True))
        requests = f"_inputs.split_cluster_request({request}, () if images is None else images)"
        yield define(name, parameters, response, wait + invoke("_upload", requests))
    elif method.name == "Track":
        parameters, request = describe_request(method, excluded={"input", "frame", "time_seconds"})
        parameters.insert(0, make_iterable_parameter("frames", f"ImageLike | {request_class}"))
        requests = f"self._map(_inputs.make_frame_converter({request}), frames)"
        yield define(name, parameters, f"{iterator}[{response}]", invoke("_exchange", requests))
    elif method.client_streaming:
        streamed = [make_iterable_parameter("requests", request_class)]
        yield define(name, streamed, f"{iterator}[{response}]", invoke("_exchange", "requests"))
        if method.input_type.name.endswith("Batch"):
            batch_name = to_snake_case(method.input_type.name)
            note = f"One batch of `{name}`, as a call with retries.\n\n"
            yield define(batch_name, parameters, response, wait + invoke("_call", request), note)
    elif method.server_streaming:
        yield define(name, parameters, f"{iterator}[{response}]", invoke("_receive", request))
    else:
        yield define(name, parameters, response, wait + invoke("_call", request))

    if "page_token" in method.input_type.fields_by_name:
        pages = invoke("_call_pages", request)
        lists = [field for field in method.output_type.fields if field.is_repeated]
        if name.startswith("list_") and len(lists) == 1 and lists[0].message_type:
            result = f"{iterator}[{get_class_name(lists[0].message_type)}]"
            body = f"self._flatten(lambda page: page.{lists[0].name}, {pages})"
            note = f"Yields the items of every page of `{name}`.\n\n"
        else:
            result, body = f"{iterator}[{response}]", pages
            note = f"Yields every page of `{name}`.\n\n"
        yield define("iter_" + name.removeprefix("list_"), parameters, result, body, note)


def generate_methods(methods: list[MethodDescriptor], comments: list[str]) -> str:
    parts = [METHODS_HEADER]
    for prefix in ("", "Async"):
        parts.append(f"\nclass {prefix}Methods({prefix}Transport):")
        for method, comment in zip(methods, comments, strict=True):
            parts += generate_rpc_methods(method, comment, is_async=bool(prefix))
    return "\n".join(parts)


def generate_messages(files: list[descriptor_pb2.FileDescriptorProto]) -> str:
    lines = []
    exported: list[str] = []
    for file in files:
        names = [message.name for message in file.message_type]
        for enum in file.enum_type:
            names += [enum.name, *(value.name for value in enum.value)]
        if names:
            module = file.name.removesuffix(".proto").replace("/", ".") + "_pb2"
            lines.append(f"from {module} import {', '.join(names)}")
            exported += names
    return "\n".join([*lines, f"__all__ = {exported!r}\n"])


def generate_errors(reasons: EnumDescriptor) -> str:
    lines = [f"from facespace._errors import {', '.join(ERROR_BASES)}"]
    exported = list(ERROR_BASES)
    for reason in reasons.values[1:]:
        exported.append(reason.name.title().replace("_", "") + "Error")
        base = ERROR_BASES[reason.number // 100]
        lines.append(f"class {exported[-1]}({base}):\n    reason = {reason.name!r}")
    return "\n\n".join([*lines, f"__all__ = {exported!r}\n"])


def run_protoc(proto_directory: Path, *arguments: str) -> None:
    if protoc.main(["protoc", f"--proto_path={proto_directory}", *arguments]) != 0:
        raise RuntimeError(f"protoc failed on the files in {proto_directory}")


def generate_package(proto_directory: Path, output_directory: Path) -> None:
    """Replaces `output_directory`/facespace/v1."""
    package = output_directory / "facespace" / "v1"
    shutil.rmtree(package, ignore_errors=True)
    with tempfile.NamedTemporaryFile() as file:
        flags = [f"--descriptor_set_out={file.name}", "--include_imports", "--include_source_info"]
        run_protoc(proto_directory, *flags, f"--grpc_python_out={output_directory}", SERVICE_FILE)
        files = list(descriptor_pb2.FileDescriptorSet.FromString(file.read()).file)
    flags = [f"--python_out={output_directory}", f"--pyi_out={output_directory}"]
    sources = [*(file.name for file in files), "facespace/v1/error_details.proto"]
    run_protoc(proto_directory, *flags, *sources)

    pool = descriptor_pool.DescriptorPool()
    for descriptor in files:
        pool.Add(descriptor)
    methods = list(pool.FindServiceByName("facespace.v1.FaceSpace").methods)
    # An RPC's source location has the path [service field, index, method field, index].
    comments = [
        re.sub(r"^ ", "", location.leading_comments, flags=re.MULTILINE).strip()
        for location in files[-1].source_code_info.location
        if len(location.path) == 4 and location.path[:3] == [6, 0, 2]
    ]
    modules = {
        "__init__": "",
        "messages": generate_messages(files),
        "errors": generate_errors(pool.FindEnumTypeByName("facespace.v1.ErrorReason")),
        "methods": generate_methods(methods, comments),
    }
    for name, source in modules.items():
        (package / f"{name}.py").write_text(f"# Written by generate.py.\n{source}", "utf-8")
