"""Runs inner loops as machine code. The loops themselves are beside the code that calls them.

`kernel` is the way in, and says what such a loop may do. `machine_code` compiles, stores and loads it. `arrays` has
their types. `heap`, `intrinsics`, `rounding`, `sorting` and `split_mix` are for kernels to call, and `alignment`
gives them memory. `vectors` writes the processor's vector instructions for a formula.
"""
