"""JSON Schemas of what the codec reads and writes, for OpenAPI 3.1."""

import ast
from functools import cache
from importlib.resources import files
from itertools import pairwise

from google.protobuf.descriptor import FieldDescriptor

from ponder.codec.layout import (
    INTEGER_BITS,
    STRUCT,
    TIMESTAMP,
    Descriptor,
    Json,
    Member,
    is_list,
    map_value,
    members,
    words,
)

_OWN_FORMS: dict[str, Json] = {
    STRUCT: {"type": "object"},
    TIMESTAMP: {"type": "string", "format": "date-time"},
}
_SCALARS: dict[int, Json] = {
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
    **{kind: {"type": "integer", "format": f"int{bits}"} for kind, bits in INTEGER_BITS.items()},
}


class Schemas:
    """Hands out references, and collects the schemas that they point to in `components`.

    A message has one schema as a response, where most fields always appear, and another as a
    request, where any may be left out and no other is allowed.
    """

    def __init__(self) -> None:
        self.components: Json = {}

    def reference(self, message: Descriptor, *, request: bool = False) -> Json:
        name = f"{message.name}Input" if request else message.name
        if name not in self.components:
            self.components[name] = {}  # a message may contain itself
            self.components[name] = self.describe(message, request=request)
        return {"$ref": f"#/components/schemas/{name}"}

    def describe(self, message: Descriptor, *, request: bool = False) -> Json:
        fields = members(message)
        always = [name for name, m in fields.items() if m.nullable or not m.field.has_presence]
        return {
            "type": "object",
            **_description(message, message.name),
            "properties": {name: self._member(m, request) for name, m in fields.items()},
            **({"additionalProperties": False} if request else {"required": always}),
        }

    def _member(self, member: Member, request: bool) -> Json:
        field = member.field
        if values := map_value(field):
            schema: Json = {"type": "object", "additionalProperties": self._single(values, request)}
        elif field.is_repeated:
            schema = {"type": "array", "items": self._single(field, request)}
        else:
            schema = self._single(field, request)
            if not request and (member.nullable or field.enum_type):
                schema = {"anyOf": [schema, {"type": "null"}]}
        return schema | _description(field, f"{field.containing_type.name}.{field.name}")

    def _single(self, field: Descriptor, request: bool) -> Json:
        if enum := field.enum_type:
            self.components.setdefault(enum.name, _enum(enum))
            return {"$ref": f"#/components/schemas/{enum.name}"}
        if message := field.message_type:
            if is_list(message):
                return {"type": "array", "items": self._single(message.fields[0], request)}
            return _OWN_FORMS.get(message.full_name) or self.reference(message, request=request)
        return _SCALARS[field.type]


def _enum(enum: Descriptor) -> Json:
    comments = _comments(enum.file.name)
    lines = [comments[enum.name]] if enum.name in comments else []
    for number, word in words(enum).items():
        if comment := comments.get(enum.values_by_number[number].name):
            lines.append(f"- `{word}`: {comment}")
    schema = {"type": "string", "enum": list(words(enum).values())}
    return schema | ({"description": "\n".join(lines)} if lines else {})


def _description(part: Descriptor, name: str) -> Json:
    comment = _comments(part.file.name).get(name)
    return {"description": comment} if comment else {}


@cache
def _comments(proto_file: str) -> dict[str, str]:
    """A proto's comments by name. Descriptors drop them; the generated `.pyi` keeps them."""
    stub = files("ponder").joinpath(
        proto_file.removeprefix("ponder/").replace(".proto", "_pb2.pyi")
    )
    return docstrings(ast.parse(stub.read_text(encoding="utf-8")).body)


def docstrings(body: list[ast.stmt], prefix: str = "") -> dict[str, str]:
    """Of classes, functions and attributes, each on one line, by names such as `Run.status`."""
    found = {}
    for node, following in pairwise([*body, None]):
        match node, following:
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[prefix + name] = text
            case (ast.ClassDef() | ast.FunctionDef()) as definition, _:
                found[prefix + definition.name] = ast.get_docstring(definition) or ""
                found |= docstrings(definition.body, f"{definition.name}.")
    return {name: " ".join(text.split()) for name, text in found.items() if text}
