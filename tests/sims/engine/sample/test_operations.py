"""Each operation of the sampler's machine, with numpy and as machine code."""

import ctypes

import numpy as np
import pytest
from llvmlite import binding, ir

from sims.engine.kernels.kernel import compiling
from sims.engine.kernels.split_mix import split_mix
from sims.engine.sample.lanes import machine, vector_loops
from sims.engine.sample.lanes.execution import read, write
from sims.engine.sample.lanes.operations import BITS, BLOCK, CODES, FLAG, FLOAT, OPERANDS, OPERATIONS, RESULT

ROW, COUNT = 8 * BLOCK, 12345
TABLE = np.random.default_rng(0).integers(-100, 100, 64)


def filled(operation, rng):
    """Memory with a row for the result, and one for each operand. Small numbers are often equal."""
    memory = np.zeros(ROW * len(operation.types), np.uint8)
    for row, type in enumerate(operation.types):
        size = 2 ** min(BITS[type] - 1, 62)
        any_size = rng.integers(-size, size, BLOCK) if operation.name not in ("below", "share") else 0
        numbers = np.where(rng.random(BLOCK) < 0.5, rng.integers(0, 6, BLOCK), any_size)
        write(memory, row * ROW, type, numbers % 2 == 1 if type == FLAG else numbers / 8 if type == FLOAT else numbers)
    return memory


def instruction(code):
    words = np.zeros(machine.WORDS, np.int64)
    words[: RESULT + len(OPERATIONS[code].types)] = [code, 3, 5, *ROW * np.arange(len(OPERATIONS[code].types))]
    return words


def after(code, memory, compiled):
    memory, end = memory.copy(), np.zeros(machine.WORDS, np.int64)
    end[0], status = machine.CONTROLS["end"], np.zeros(machine.STATUS, np.int64)
    status[machine.COUNT] = COUNT
    others = np.zeros((1, 4), np.int64), np.zeros(BLOCK + 1, np.int32), np.zeros((1, 1), np.int64), TABLE
    with compiling(compiled), np.errstate(all="ignore"):
        machine.run(1, np.append(instruction(code), end), status, *others, memory.view(np.uint64))
    return memory


def test_machine_code_gives_the_same_bits_as_numpy():
    rng = np.random.default_rng(0)
    for code, operation in enumerate(OPERATIONS):
        memory = filled(operation, rng)
        found = after(code, memory, True)
        assert np.array_equal(found, after(code, memory, False)), operation
        assert not np.array_equal(found, memory), operation


def test_so_does_the_code_for_processors_that_spread_no_bits(monkeypatch):
    """It is written for an ARM processor, and then compiled for this one."""
    chosen = [("select", "bb?b"), ("count", "hh??"), ("keep", "dd?"), ("masked", "ii?")]
    monkeypatch.setattr(vector_loops, "OPERATIONS", [OPERATIONS[CODES[one]] for one in chosen])
    module, whole = ir.Module(), ir.IntType(64)
    module.triple, words = "aarch64-apple-darwin", whole.as_pointer()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [words, whole, whole, words, words]), "loops")
    vector_loops.write_loops(builder := ir.IRBuilder(function.append_basic_block()), *function.args)
    builder.ret_void()
    module.triple = binding.get_process_triple()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(module.triple).create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), target)
    loops = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 5)(engine.get_function_address("loops"))
    for place, code in enumerate(map(CODES.get, chosen)):
        memory, own = filled(OPERATIONS[code], np.random.default_rng(0)), instruction(code)
        wanted, own[0] = after(code, memory, False), place
        loops(own.ctypes.data, BLOCK, COUNT, TABLE.ctypes.data, memory.ctypes.data)
        assert np.array_equal(memory, wanted), chosen[place]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("type", "limit"), [("b", 3), ("b", 127), ("h", 6561), ("h", 32_767)])
def test_a_number_below_a_limit_takes_all_of_64_bits(type, limit, compiled):
    """Its first 16 bits are put just short of each new value, where the others decide."""
    code, memory = CODES["below", type * 2 + "h"], np.zeros(3 * ROW, np.uint8)
    first = (np.arange(BLOCK) % limit * 2**16 - 1) // limit % 2**16
    write(memory, instruction(code)[OPERANDS], type, np.full(BLOCK, limit))
    write(memory, instruction(code)[OPERANDS + 1], "h", first)
    others = split_mix(np.arange(COUNT, COUNT + BLOCK, dtype=np.uint64)) >> 16
    wanted = [(a << 48 | b) * limit >> 64 for a, b in zip(first.tolist(), others.tolist(), strict=True)]
    assert read(after(code, memory, compiled), 0, type, BLOCK).tolist() == wanted
    assert wanted != (first * limit >> 16).tolist()
