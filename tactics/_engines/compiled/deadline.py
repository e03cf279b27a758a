# mypy: ignore-errors
# Numba's extension points are untyped.
"""Makes each loop of a compiled plugin look at the watchdog's clock, so that it can be stopped."""

import ctypes

from llvmlite import binding
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import intrinsic

from tactics._engines.watchdog import CLOCK

_SYMBOL = "tactics_clock"  # By name, since cached code outlives any address.
binding.add_symbol(_SYMBOL, ctypes.addressof(CLOCK))


def _clock(builder, slot):
    words = builder.module.globals.get(_SYMBOL) or llvm.GlobalVariable(
        builder.module, llvm.ArrayType(llvm.IntType(64), 2), _SYMBOL
    )
    return builder.load_atomic(cgutils.gep_inbounds(builder, words, 0, slot), "monotonic", 8)


@intrinsic
def _now(typing):
    return types.int64(), lambda context, builder, sig, args: _clock(builder, 0)


@intrinsic
def _check(typing, started):
    def generate(context, builder, sig, args):
        with cgutils.if_unlikely(builder, builder.icmp_signed("<", args[0], _clock(builder, 1))):
            context.call_conv.return_user_exc(builder, TimeoutError, ("one call took too long",))
        return context.get_dummy_value()

    return types.none(types.int64), generate


def _call_first(block, function, *args):
    """Put a call at the start of a block, and return the variable that holds its answer."""
    place = block.loc
    callee, answer = (block.scope.redefine(name, place) for name in ("$timer", "$time"))
    block.body[:0] = [
        ir.Assign(ir.Global(function.__name__, function, place), callee, place),
        ir.Assign(ir.Expr.call(callee, list(args), (), place), answer, place),
    ]
    return answer


@register_pass(mutates_CFG=False, analysis_only=False)
class _TimeLoops(FunctionPass):
    _name = "tactics_time_loops"

    def __init__(self):
        super().__init__()

    def run_pass(self, state):
        blocks = state.func_ir.blocks
        if not (heads := compute_cfg_from_blocks(blocks).loops()):
            return False
        started = _call_first(blocks[min(blocks)], _now)
        for head in heads:
            _call_first(blocks[head], _check, started)
        state.func_ir._definitions = build_definitions(blocks)
        return True


class Timed(CompilerBase):
    """Numba's usual steps, and that one."""

    def define_pipelines(self):
        steps = DefaultPassBuilder.define_nopython_pipeline(self.state)
        steps.add_pass_after(_TimeLoops, InlineClosureLikes)
        steps.finalize()
        return [steps]
