# mypy: ignore-errors
# Numba's extension points are untyped.
"""A plugin's constant dict, such as a priority for each kind, in a form that Numba can freeze."""

import operator

from numba import types
from numba.core.imputils import lower_constant
from numba.extending import models, overload, overload_method, register_model, typeof_impl

from tactics._core.code import fingerprint


class Table:
    def __init__(self, names, entries):
        self.names, self.entries = names, entries


class _TableType(types.Dummy):
    """The table is part of its type, so each look-up compiles against its own constants."""

    def __init__(self, table):
        self.names, self.entries = table.names, table.entries
        super().__init__(f"Table_{fingerprint(table.names, table.entries)}")


register_model(_TableType)(models.OpaqueModel)
typeof_impl.register(Table)(lambda table, _: _TableType(table))
lower_constant(_TableType)(lambda context, *_: context.get_dummy_value())


def _place(table, name):
    """Where a name is among the table's, or -1."""


@overload(_place)
def _compiled_place(table, name):
    names = table.names

    def find(table, name):
        for place, known in enumerate(names):
            if known == name:
                return place
        return -1

    return find


@overload(operator.contains)
def _contains(table, name):
    if isinstance(table, _TableType):
        return lambda table, name: _place(table, name) >= 0


@overload(operator.getitem)
def _getitem(table, name):
    if not isinstance(table, _TableType):
        return None
    entries = table.entries

    def look_up(table, name):
        place = _place(table, name)
        if place < 0:
            raise KeyError("not in the dict")
        return entries[place]

    return look_up


@overload_method(_TableType, "get")
def _get(table, name, default=None):
    return lambda table, name, default=None: table[name] if name in table else default  # noqa: SIM401
