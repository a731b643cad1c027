"""Lowers a rule file's functions to a program, by partial evaluation.

The rules are followed as Python would follow them, but with nodes in place of whatever depends on the dice. Calls are
inlined, both sides of an uncertain `if` are followed and then joined, and a loop is followed until its shape is stable.

| To see                           | Read                                                                  |
|----------------------------------|-----------------------------------------------------------------------|
| where it starts                  | `procedure`                                                           |
| what is kept on the way          | `values`, `context`, `unshared`                                       |
| the syntax                       | `statements`, `expressions`, `assignment`, `calls`, `comprehensions`  |
| loops                            | `loops`, `shapes`, `list_shapes`, `room`                              |
| each kind of value               | `operators`, `access`, `sequences`, `ordering`, `dicts`, `text`       |
| quick ways to read pools         | `places`, `neighbours`, `subsets`, `keeping`                          |
| a quick way to make long lists   | `columns`                                                             |
| the language's own functions     | `words`, `methods`, `chance`, `choices`                               |
| what the text alone shows        | `names`, `order`, `slips`                                             |
| what designers type and are told | `aims`, `messages`, `narration`, `sight`                              |
"""
