"""A small virtual machine that searches a game's states breadth first, a batch of rows at a time.

Each register holds one number for each row of a batch, so an instruction is a vector loop and choosing it costs next to
nothing. The machine is one kernel for all games, and nothing is compiled for a new one.

The sampler's machine, `sims.engine.sample.lanes`, would not serve. A search packs, hashes and indexes whole words, and
its rows multiply at each roll, so registers here have 64 bits and batches vary in size.

`machine` runs the instructions: those of `arithmetic`, and those that keep states as `records`, by their `packing`.
The `assembler` turns expressions into instructions, and `finding` writes those that look rows up. `memory` holds
the arrays that the machine works on.
"""
