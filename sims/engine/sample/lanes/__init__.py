"""Plays single trials side by side, each in a lane of a small vector machine.

The search's machine, `sims.engine.exact.interpreter`, would not serve. It keeps every state, and each number in 64
bits. A trial keeps only its latest state and never leaves its lane, so most numbers here take one byte and a yes or no
one bit, and an instruction of the processor moves many times as many.

Each module stands on those below it.

    player        runs the machine, and makes its program again when a number outgrows its type
    assembly      gives registers their places in memory, and writes the instructions
    lowering      turns a model into segments, which end where loops begin and end
    facts         what a model shows before any bounds are assumed
    segment       one segment: its rolls by their keys, and its steps in order
    fusion        makes one step of several
    requests      what the machine asks of Python
    throws        the steps that throw dice
    instructions  the steps that work out an expression
    lookups       the steps that read a table
    sums          the steps that add up
    steps         a list of steps as it is being made, with tests and choices
    values        registers, their types, and steps
    tables        what the machine looks up
    machine       the kernel that runs a program
    execution     does one operation, with numpy or as machine code
    vector_loops  writes that machine code
    operations    what the machine can do to a row of lanes
"""
