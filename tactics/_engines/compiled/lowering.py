# mypy: ignore-errors
# Numba's extension points are untyped, and their stubs stand in for LLVM values.
"""Teaches Numba to read States and Lines from the memory that `memory.py` lays out.

Each load and store is tagged with its field, so LLVM knows that writing one field leaves the others
alone and can keep them in registers.
"""

import operator
from functools import cache

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global, signature
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    overload_method,
    register_model,
)

from tactics._core.state import same_type
from tactics._engines.compiled.pipeline import INLINE

_INT = ir.IntType(64)
_ADDRESS = ir.IntType(8).as_pointer()


class StateType(types.Type):
    """A State, held by address. Each class gets a subclass, with its `fields` and `constants`."""

    fields: dict  # name: (slot, Numba type)
    constants: dict


class LineType(types.IterableType):
    def __init__(self, item, frozen):
        self.item, self.frozen = item, frozen
        super().__init__(f"{'Tuple' if frozen else 'Line'}[{item}]")

    @property
    def iterator_type(self):
        return LineIterator(self)


class LineIterator(types.SimpleIteratorType):
    def __init__(self, line):
        self.line = line
        super().__init__(f"iter({line})", line.item)


register_model(LineType)(models.OpaqueModel)


@register_model(LineIterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager, kind):
        members = (
            ("line", kind.line),
            ("end", types.int64),
            ("at", types.EphemeralPointer(types.int64)),
        )
        super().__init__(manager, kind, members)


def _tagged(builder, instruction, tag):
    module = builder.module
    root = module.add_metadata([ir.MetaDataString(module, "tactics")])
    node = module.add_metadata([ir.MetaDataString(module, tag), root, _INT(0)])
    instruction.set_metadata("tbaa", module.add_metadata([node, node, _INT(0)]))
    return instruction


def _slot(builder, address, slot, stored):
    slot = _INT(slot) if isinstance(slot, int) else slot
    start = builder.bitcast(address, _INT.as_pointer())
    return builder.bitcast(builder.gep(start, [slot], inbounds=True), stored.as_pointer())


def load(context, builder, address, slot, kind, tag):
    if kind == types.unicode_type:
        return _text(context, builder, load(context, builder, address, slot, types.voidptr, tag))
    stored = _INT if kind == types.boolean else context.get_value_type(kind)
    value = _tagged(builder, builder.load(_slot(builder, address, slot, stored)), tag)
    return builder.trunc(value, ir.IntType(1)) if kind == types.boolean else value


def _store(context, builder, address, slot, kind, tag, value, given):
    lossy = isinstance(given, types.Float) and not isinstance(kind, types.Float)
    if lossy or kind == types.unicode_type or (kind == types.boolean != types.unliteral(given)):
        raise TypingError(f"cannot store a {given} in {tag}, which holds {kind}")
    value = context.cast(builder, value, given, kind)
    if kind == types.boolean:
        value = builder.zext(value, _INT)
    _tagged(builder, builder.store(value, _slot(builder, address, slot, value.type)), tag)


def _text(context, builder, address):
    text = cgutils.create_struct_proxy(types.unicode_type)(context, builder)
    length, width, is_ascii = (
        load(context, builder, address, n, types.int64, "text") for n in range(3)
    )
    text.data = _slot(builder, address, 3, ir.IntType(8))
    text.length, text.hash = length, _INT(-1)
    text.kind, text.is_ascii = (builder.trunc(each, ir.IntType(32)) for each in (width, is_ascii))
    return text._getvalue()


def _fail_if(context, builder, condition, message):
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, IndexError, (message,))


# States


@infer_getattr
class _StateAttributes(AttributeTemplate):
    key = StateType

    def generic_resolve(self, state, name):
        if name in state.fields:
            return state.fields[name][1]
        if name in state.constants:
            return self.context.resolve_value_type(state.constants[name])
        return None


@lower_getattr_generic(StateType)
def _get_field(context, builder, state, address, name):
    if name in state.fields:
        return load(context, builder, address, *state.fields[name], name)
    value = state.constants[name]
    return context.get_constant_generic(
        builder, context.typing_context.resolve_value_type(value), value
    )


@lower_setattr_generic(StateType)
def _set_field(context, builder, sig, args, name):
    state, given = sig.args
    if name not in state.fields:
        raise TypingError(f"{name} is not a field: annotate it")
    _store(context, builder, args[0], *state.fields[name], name, args[1], given)


@intrinsic
def _identical(typing, left, right):
    return types.boolean(left, right), lambda _, builder, __, args: builder.icmp_unsigned(
        "==", *args
    )


for _held in (StateType, LineType):
    lower_builtin(operator.is_, _held, _held)(
        lambda context, builder, sig, args: builder.icmp_unsigned("==", *args)
    )


@overload(operator.eq, jit_options=INLINE)
def _equal(left, right):
    if isinstance(left, StateType) and isinstance(right, StateType):
        return lambda left, right: _identical(left, right)


@overload(operator.ne, jit_options=INLINE)
def _unequal(left, right):
    if isinstance(left, StateType) and isinstance(right, StateType):
        return lambda left, right: not _identical(left, right)


@overload(float, jit_options=INLINE)
def _float_of_bool(value):
    if isinstance(value, types.Boolean):
        return lambda value: 1.0 * value


@intrinsic
def _same_type(typing, value, example):
    if example not in (value, getattr(value, "type", None)):  # Or an Optional of it.
        raise TypingError(f"it returns {value}, not one of the enemies")
    return example(example, example), lambda context, builder, sig, args: args[0]


@cache
def hook_caller(slot, arguments):
    """An intrinsic that calls the compiled function whose address a State holds in a slot."""

    @intrinsic
    def call(typing, state, given):
        def generate(context, builder, sig, args):
            values = cgutils.unpack_tuple(builder, args[1])
            words = [
                builder.ptrtoint(value, _INT) if value.type == _ADDRESS else value
                for value in map(
                    lambda *each: context.cast(builder, *each), values, given, arguments
                )
            ]
            words += [_INT(0)] * (3 - len(words))
            kinds = [types.int64] * 3
            code = context.call_conv.get_function_type(types.none, kinds).as_pointer()
            target = builder.bitcast(
                load(context, builder, args[0], slot, types.voidptr, "hook"), code
            )
            status, _ = context.call_conv.call_function(builder, target, types.none, kinds, words)
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
            return context.get_dummy_value()

        return (types.none(state, given), generate) if len(given) == len(arguments) else None

    return call


def unpacker(arguments):
    """An intrinsic that turns the three words passed to an entry point back into arguments."""
    result = types.Tuple(arguments)

    @intrinsic
    def unpack(typing, first, second, third):
        def generate(context, builder, sig, words):
            values = [
                word if kind == types.int64 else builder.inttoptr(word, _ADDRESS)
                for word, kind in zip(words, arguments, strict=False)
            ]
            return context.make_tuple(builder, result, values)

        return result(first, second, third), generate

    return unpack


# Lines


def _length(context, builder, line):
    return load(context, builder, line, 0, types.int64, "length")


def _set_length(context, builder, line, length):
    _store(context, builder, line, 0, types.int64, "length", length, types.int64)


def _item_tag(line):
    return "frozen item" if line.frozen else f"item {line.item}"


def _item(context, builder, kind, line, place):
    return load(context, builder, line, builder.add(place, _INT(2)), kind.item, _item_tag(kind))


def _put(context, builder, kind, line, place, value, given):
    _store(
        context,
        builder,
        line,
        builder.add(place, _INT(2)),
        kind.item,
        _item_tag(kind),
        value,
        given,
    )


def _place(context, builder, line, index, given):
    """An index as Python takes it: from the end if negative, and never outside."""
    index, length = (
        context.cast(builder, index, given, types.int64),
        _length(context, builder, line),
    )
    place = builder.select(
        builder.icmp_signed("<", index, _INT(0)), builder.add(index, length), index
    )
    _fail_if(context, builder, builder.icmp_unsigned(">=", place, length), "index out of range")
    return place


def _operation(key, result, *wanted, changes=False):
    """Registers the code generator of an operation on a Line: a builtin, or a method by name.

    Lowering these directly, not as small jitted functions, saves most of the time of a compilation.
    """

    def register(generate):
        def typer(line, *args):
            fits = len(args) == len(wanted) and all(map(isinstance, args, wanted))
            if isinstance(line, LineType) and fits and not (changes and line.frozen):
                return result or line.item
            return None

        _TYPERS[key] = typer
        lower_builtin(key if callable(key) else f"line.{key}", LineType, *wanted)(generate)
        return generate

    return register


_TYPERS = {}
_INDEX = types.Integer


@_operation(len, types.int64)
def _len(context, builder, sig, args):
    return _length(context, builder, args[0])


@_operation(operator.truth, types.boolean)
@_operation(bool, types.boolean)
def _bool(context, builder, sig, args):
    return builder.icmp_signed(">", _length(context, builder, args[0]), _INT(0))


@_operation(operator.not_, types.boolean)
def _not(context, builder, sig, args):
    return builder.not_(_bool(context, builder, sig, args))


@_operation(operator.getitem, None, _INDEX)
def _getitem(context, builder, sig, args):
    place = _place(context, builder, *args, sig.args[1])
    return _item(context, builder, sig.args[0], args[0], place)


@_operation(operator.setitem, types.none, _INDEX, types.Type, changes=True)
def _setitem(context, builder, sig, args):
    place = _place(context, builder, *args[:2], sig.args[1])
    _put(context, builder, sig.args[0], args[0], place, args[2], sig.args[2])
    return context.get_dummy_value()


@_operation("append", types.none, types.Type, changes=True)
def _append(context, builder, sig, args):
    length = _length(context, builder, args[0])
    room = load(context, builder, args[0], 1, types.int64, "room")
    _fail_if(
        context, builder, builder.icmp_signed(">=", length, room), "a Line has run out of room"
    )
    _put(context, builder, sig.args[0], args[0], length, args[1], sig.args[1])
    _set_length(context, builder, args[0], builder.add(length, _INT(1)))
    return context.get_dummy_value()


@_operation("pop", None, changes=True)
def _pop(context, builder, sig, args):
    last = builder.sub(_length(context, builder, args[0]), _INT(1))
    _fail_if(context, builder, builder.icmp_signed("<", last, _INT(0)), "pop from an empty Line")
    _set_length(context, builder, args[0], last)
    return _item(context, builder, sig.args[0], args[0], last)


@_operation("clear", types.none, changes=True)
def _clear(context, builder, sig, args):
    _set_length(context, builder, args[0], _INT(0))
    return context.get_dummy_value()


@_operation("cut", types.none, _INDEX, changes=True)
def _cut(context, builder, sig, args):
    kept, length = (
        context.cast(builder, args[1], sig.args[1], types.int64),
        _length(context, builder, args[0]),
    )
    _set_length(
        context,
        builder,
        args[0],
        builder.select(builder.icmp_unsigned("<", kept, length), kept, length),
    )
    return context.get_dummy_value()


def _template(key, typer, receiver=None):
    def generic(self, args, keywords):
        given = (receiver, *args) if receiver else args
        if given and not keywords and (result := typer(*given)):
            return signature(result, *args, recvr=receiver)
        return None

    return type(
        "LineTemplate",
        (AbstractTemplate,),
        {"key": staticmethod(key) if callable(key) else key, "generic": generic},
    )


for _key, _typer in _TYPERS.items():
    if callable(_key):
        infer_global(_key)(_template(_key, _typer))


@infer_getattr
class _LineMethods(AttributeTemplate):
    key = LineType

    def generic_resolve(self, line, name):
        return _method(line, name) if name in _TYPERS else None


@cache
def _method(line, name):
    return types.BoundFunction(_template(f"line.{name}", _TYPERS[name], line), line)


@lower_builtin("getiter", LineType)
def _iterate(context, builder, sig, args):
    iterator = context.make_helper(builder, sig.return_type)
    iterator.line, iterator.end = args[0], _length(context, builder, args[0])
    iterator.at = cgutils.alloca_once_value(builder, _INT(0))
    return iterator._getvalue()


@lower_builtin("iternext", LineIterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context, builder, sig, args, result):
    iterator = context.make_helper(builder, sig.args[0], args[0])
    place = builder.load(iterator.at)
    more = builder.icmp_signed("<", place, iterator.end)
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(_item(context, builder, sig.args[0].line, iterator.line, place))
        builder.store(builder.add(place, _INT(1)), iterator.at)


@overload(operator.contains, jit_options=INLINE)
def _contains(line, wanted):
    def search(line, wanted):
        for item in line:  # noqa: SIM110 (Numba has no generator expressions.)
            if item == wanted:
                return True
        return False

    return search if isinstance(line, LineType) else None


@overload(operator.getitem, jit_options=INLINE)
def _slice(line, part):
    def cut_out(line, part):
        start, stop, step = part.indices(len(line))
        return [line[place] for place in range(start, stop, step)]

    if isinstance(line, LineType) and isinstance(part, types.SliceType):
        return cut_out


@overload_method(LineType, "do", jit_options=INLINE)
def _do(line, act, *args):
    def each(line, act, *args):
        for item in line:
            act(item, *args)

    return each


# Raw memory, for the kernel


@intrinsic
def copy_slots(typing, to, source, count):
    def generate(context, builder, sig, args):
        cgutils.raw_memcpy(
            builder, *(builder.inttoptr(a, _ADDRESS) for a in args[:2]), args[2], 8, 8
        )

    return types.none(types.int64, types.int64, types.int64), generate


@intrinsic
def peek(typing, address):
    """A slot that another thread may be writing."""

    def generate(context, builder, sig, args):
        return builder.load_atomic(builder.inttoptr(args[0], _INT.as_pointer()), "monotonic", 8)

    return types.int64(types.int64), generate


NATIVE = {same_type: _same_type}
"""Functions of the rules' own whose compiled form is not their Python source."""
