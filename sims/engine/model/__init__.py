"""What a procedure is, and what can be asked of it.

procedure, parameters      some rules, and a checked value for each of their numbers; `cells` varies those
measures                   a metric or an expression of metrics, and a statistic of it
compiled, program          the rules as the compiler gives them, with their `dice`
blocks                     what a program's statements read and set, and how to rewrite them
counted_loops              how many rounds a loop makes, if it counts them
ranges, interval_analysis  bounds on values at one place in a program, and throughout it
expressions                the text of a question
arithmetic                 the nodes that both rules and questions are made of
"""
