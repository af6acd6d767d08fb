"""The C functions as Python ones, which check their arguments, take turns, raise errors and return their outputs."""

import ctypes
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import MethodType
from typing import Any

from libgpu._errors import ArgumentError, BusyError, error_of, warn
from libgpu._native.functions import PARAMETERS, RETURNS
from libgpu._native.library import library
from libgpu._native.pointer import GRAD_ENABLED, ContextPointer, Pointer, Turn
from libgpu._native.types import ENUMS, HANDLES, STRUCTS
from libgpu._native.values import Struct, ctype_of, decode, encoder_of, parse
from libgpu._typing import CValue

_MADE_ON_A_CONTEXT = {"buffer", "gemm_weights", "ising_replicas", "optimizer", "recording", "tensor"}
# The Python type that ctypes passes as it is for each kind of parameter, if its size is under _PLAIN. None is a tensor.
_PLAIN_TYPES = {"tensor": None, "tensor?": None, "i32": bool, "i64": int, "i64[]": bytes, "f32": float, "f64": float}
_PLAIN = 2**30 - 1
_new = object.__new__
_CANCELLED = ENUMS["status"]["error_cancelled"]


def _declare(name: str, result: CValue, *parameters: CValue) -> CValue:
    try:
        return ctypes.CFUNCTYPE(result, *parameters)((name, library()))
    except AttributeError:
        raise ImportError(f"{library()._name} has no {name}, so it is older than this package") from None


def check(status: int) -> None:
    if status != 0:
        raise error_of(decode("status", status), native.gpu_last_error())


def ask(context: ContextPointer, topic: str) -> Struct:
    """A context's "info" or "state". A callback may ask too."""
    answer = Struct(f"context_{topic}")
    call = getattr(native, f"gpu_context_get_{topic}").raw
    with context.turn.lock:
        check(call(context.address, ctypes.addressof(answer.raw), ctypes.sizeof(answer.raw)))
    return answer


def note_opening(context: ContextPointer) -> None:
    """Gives the context's warnings, once it has opened its device."""
    state = ask(context, "state")
    if state.is_open and not context.is_open:
        context.is_open = True
        warn(state.warnings)


class Function:
    """One C function. It takes the parameters that are not marked "out", and returns those that are."""

    def __init__(self, name: str) -> None:
        self._returns = RETURNS.get(name, "status")
        self._tracks_gradients = name.startswith("gpu_tensor_")
        self._inputs = []
        self._outputs = []
        types: list[Any] = []
        for kind, parameter in parse(PARAMETERS[name]):
            if kind.startswith("out "):
                kind = kind[4:]
                destroy = _declare(f"gpu_{kind}_destroy", None, ctypes.c_void_p) if kind in HANDLES else None
                self._outputs.append((len(types), kind, ctype_of(kind), destroy))
                types += [ctypes.c_void_p, ctypes.c_int64] if kind in STRUCTS else [ctypes.c_void_p]
            else:
                self._inputs.append((encoder_of(kind), parameter))
                types.append(ctype_of(kind))
        self.raw = _declare(name, ctype_of(self._returns), *types)

    def __call__(self, *values: object, watch: AbstractContextManager[object] | None = None) -> CValue:
        """`watch` is entered around the C call alone, and with it a cancelled call returns its outputs."""
        held: list[Any] = []
        try:
            pairs = zip(self._inputs, values, strict=True)
            arguments = [encode(value, name, held) for (encode, name), value in pairs]
            turns: list[Turn] = []
            context = None
            for item in held:
                if isinstance(item, Pointer) and item.turn is not None:
                    context = item if isinstance(item, ContextPointer) else context or item.context
                    if item.turn not in turns:
                        turns.append(item.turn)
            if context is not None and context.forks != ContextPointer.forks_so_far:
                raise ArgumentError("the context was made before this process forked; start workers with 'spawn'")
            # One order for all threads rules out a deadlock.
            turns.sort(key=id)
            result = self._in_turn(turns, lambda: self._run(arguments, held, context, watch))
            if context is not None and not context.is_open:
                note_opening(context)
            return result
        finally:
            # A traceback would otherwise keep closed handles alive.
            held.clear()

    def on(self, first: Pointer, values: tuple[CValue, ...]) -> CValue:
        """A call whose first argument is known to be an open handle of the right kind."""
        return Function.__call__(self, first, *values)

    def _in_turn(self, turns: list[Turn], run: Callable[[], Any]) -> CValue:
        if not turns:
            return run()
        turn = turns[0]
        with turn.lock:
            if turn.busy:
                raise BusyError("a callback cannot use the context or the model of its own call; make another Context")
            try:
                turn.busy = True
                return self._in_turn(turns[1:], run)
            finally:
                turn.busy = False

    def _run(
        self,
        arguments: list[Any],
        held: list[Any],
        context: ContextPointer | None,
        watch: AbstractContextManager[object] | None,
    ) -> CValue:
        if self._tracks_gradients and context is not None and context.grad_enabled != GRAD_ENABLED.get():
            # Unknown until the call is back, in case Ctrl-C lands in between.
            context.grad_enabled = None
            check(native.gpu_context_set_grad_enabled.raw(context.address, GRAD_ENABLED.get(), None))
            context.grad_enabled = GRAD_ENABLED.get()
        slots = []
        for position, kind, ctype, _ in self._outputs:
            if kind in STRUCTS:
                slot: Any = Struct(kind)
                slot.held += held
                arguments[position:position] = ctypes.addressof(slot.raw), ctypes.sizeof(slot.raw)
            else:
                slot = ctype()
                arguments.insert(position, ctypes.addressof(slot))
            slots.append(slot)
        if watch is None:
            return self._finish(self.raw(*arguments), slots, context)
        with watch:
            status = self.raw(*arguments)
            return self._finish(0 if status == _CANCELLED else status, slots, context)

    def _finish(self, returned: CValue, slots: list[Any], context: ContextPointer | None) -> CValue:
        if self._returns != "status":
            return decode(self._returns, returned)
        check(returned)
        outputs = []
        for (_, kind, _, destroy), slot in zip(self._outputs, slots, strict=True):
            output = slot if kind in STRUCTS else slot.value
            if destroy is not None and output is not None:
                output = (ContextPointer if kind == "context" else Pointer)(kind, output, destroy)
                if context is not None and kind in _MADE_ON_A_CONTEXT:
                    output.context, output.turn = context, context.turn
            outputs.append(output)
        return outputs[0] if len(outputs) == 1 else outputs or None


class TensorFunction(Function):
    """A function from a tensor and plain arguments to a new tensor, or to nothing.

    A small operation takes less time than the general call's preparation, so the usual case has a short way. Anything
    unusual, which includes every bad argument, takes the general one.
    """

    def __init__(self, name: str, kinds: list[str]) -> None:
        super().__init__(name)
        self._plain_types = [_PLAIN_TYPES[kind] for kind in kinds]
        self._optional = [kind == "tensor?" for kind in kinds]
        self._destroy: CValue = self._outputs[0][3] if self._outputs else None

    def __call__(self, *values: CValue, watch: AbstractContextManager[object] | None = None) -> CValue:
        first = getattr(values[0], "_pointer", values[0])
        return (
            self.on(first, values[1:])
            if type(first) is Pointer and first.kind == "tensor"
            else super().__call__(*values)
        )

    def on(self, first: Pointer, values: tuple[CValue, ...]) -> CValue:
        context: CValue = first.context
        destroy = self._destroy
        arguments = [first.address, *values, context.result_address] if destroy else [first.address, *values]
        held, plain_types, place = (), self._plain_types, 0
        for value in values:
            place += 1  # noqa: SIM113 (enumerate would cost a tenth of the call)
            plain_type = plain_types[place]
            if type(value) is plain_type:
                if plain_type is bytes or -_PLAIN < value < _PLAIN:
                    continue
            elif plain_type is None:
                pointer = getattr(value, "_pointer", value)
                if type(pointer) is Pointer and pointer.kind == "tensor" and pointer.context is context:
                    held, arguments[place] = (held, pointer), pointer.address  # type: ignore[assignment]
                    continue
                if value is None and self._optional[place]:
                    continue
            elif plain_type is float and type(value) is int and -_PLAIN < value < _PLAIN:
                continue
            return super().on(first, values)
        turn = context.turn
        with turn.lock:
            if (
                turn.busy
                or context.grad_enabled is not GRAD_ENABLED.get()
                or context.forks != ContextPointer.forks_so_far
            ):
                return super().on(first, values)
            try:
                turn.busy = True
                status = self.raw(*arguments)
                address = context.result.value
            finally:
                turn.busy = False
        if address is None or not destroy:
            return check(status)
        # Calling the constructor would cost a tenth of the call.
        result = _new(Pointer)
        result._release = MethodType(destroy, address)
        result.kind, result.address, result.owner = "tensor", address, None
        result.context, result.turn = context, turn
        return result


def _prepare(name: str) -> Function:
    kinds = [kind for kind, _ in parse(PARAMETERS[name])]
    inputs = kinds[:-1] if kinds[-1:] == ["out tensor"] else kinds
    if inputs[:1] == ["tensor"] and name not in RETURNS and set(inputs) <= _PLAIN_TYPES.keys():
        return TensorFunction(name, inputs)
    return Function(name)


class Native:
    """Has every C function as an attribute. Each is prepared on first use, which keeps importing quick."""

    def __getattr__(self, name: str) -> Function:
        if name not in PARAMETERS:
            raise AttributeError(name)
        function = _prepare(name)
        setattr(self, name, function)
        return function


native = Native()
