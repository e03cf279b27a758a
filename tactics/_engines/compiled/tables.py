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


@overload(operator.contains)
def _contains(table, name):
    if isinstance(table, _TableType):
        names = table.names
        return lambda table, name: name in names


@overload(operator.getitem)
def _getitem(table, name):
    if isinstance(table, _TableType):
        names, entries = table.names, table.entries
        return lambda table, name: entries[names.index(name)]


@overload_method(_TableType, "get")
def _get(table, name, default=None):
    return lambda table, name, default=None: table[name] if name in table else default  # noqa: SIM401
