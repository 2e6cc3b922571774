"""Decoding of requests, and dispatch of each message to its handler."""

import json
import re
import reprlib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Self, get_type_hints

import msgspec

from rules.errors import RulesError

type Index = Annotated[int, msgspec.Meta(ge=0)]
type Handler[Context, M] = Callable[[Context, M], None]

_format_value = reprlib.Repr(maxstring=80).repr  # a lasso has thousands of points


class ProtocolError(RulesError):
    """A request has an unknown action, or arguments that do not match its message type."""


class Request(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The envelope of one message.

    Each item of `encoded_arguments` is a JSON object as text, which JavaScript forwards unparsed
    so that no large integer is rounded. A read-only request is not followed by a page update.
    `edit_id` counts the queued requests of `client_id` across connections.
    """

    sequence_number: int = msgspec.field(name="number")
    action: str = msgspec.field(name="do")
    encoded_arguments: tuple[str, ...] = msgspec.field(name="arguments")
    is_read_only: bool = msgspec.field(name="quiet", default=False)
    client_id: str = msgspec.field(name="client", default="")
    edit_id: int | None = msgspec.field(name="edit", default=None)
    is_replay: bool = msgspec.field(name="replay", default=False)

    def decode_arguments(self) -> dict[str, Any]:
        return {k: v for text in self.encoded_arguments for k, v in json.loads(text).items()}


class Message(msgspec.Struct, frozen=True):
    """The validated arguments of one action."""

    @classmethod
    def get_action_name(cls) -> str:
        return re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Convert `arguments` to the field types. Form controls send numbers as strings."""
        action, fields = cls.get_action_name(), _get_fields(cls)
        values = {}
        for name, value in arguments.items():
            try:
                if name not in fields:
                    raise msgspec.ValidationError(f"Expected a parameter in {list(fields)}")
                values[name] = msgspec.convert(value, fields[name].type, strict=False)
            except msgspec.ValidationError as error:
                raise ProtocolError(
                    f"Invalid {name}={_format_value(value)} for action {action!r}: {error}"
                ) from None
        for name, field in fields.items():
            if field.required and name not in values:
                raise ProtocolError(f"Missing parameter {name!r} for action {action!r}.")
        return cls(**values)


@cache
def _get_fields(message_type: type[Message]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(message_type)}


class HandlerRegistry[Context]:
    """Maps action names to functions of `(context, message)`, starting with those of `parts`."""

    def __init__(self, *parts: HandlerRegistry[Context]) -> None:
        self.message_types: dict[str, type[Message]] = {}
        self._handlers: dict[str, Handler[Context, Any]] = {}
        for part in parts:
            for handler in part._handlers.values():
                self.register_handler(handler)

    def register_handler[M: Message](self, handler: Handler[Context, M]) -> Handler[Context, M]:
        """Decorate `handler` to receive the type with which its `message` is annotated."""
        message_type = get_type_hints(handler)["message"]
        action = message_type.get_action_name()
        if action in self._handlers:
            raise ValueError(f"Action {action!r} already has a handler.")
        self.message_types[action], self._handlers[action] = message_type, handler
        return handler

    def dispatch_request(self, context: Context, request: Request) -> None:
        if request.action not in self._handlers:
            raise ProtocolError(f"Unknown action {request.action!r} for this page.")
        message = self.message_types[request.action].from_arguments(request.decode_arguments())
        self._handlers[request.action](context, message)
