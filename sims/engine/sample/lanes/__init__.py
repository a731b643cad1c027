"""Plays single trials side by side, each in a lane of a small vector machine.

| Module | Job |
|---|---|
| `operations`, `machine` | what the machine can do to a row of lanes; the kernel that runs a program |
| `instructions`, `throws`, `tables` | the steps that work out an expression, or make a roll; what they look up |
| `segments`, `assembly` | a model as segments of steps; and those with their places in memory |
| `player` | runs the machine, and does for it what takes Python |
"""
