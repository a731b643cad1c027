"""Rewrites expressions: with other values for some nodes, or split into what is known now and what comes later."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from sims.engine.model.arithmetic.algebra import all_of, conjuncts, from_terms, linear, rebuilt, select
from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.nodes import Node, Number, Var, by_age, variables_in

FEW = 5  # comparisons of one number, which are remembered one by one
WIDE = 40  # values to remember, past which it takes too long to seek sums within each of them
MANY = 24  # things to remember, past which fewer but finer ones are looked for
_TESTS = "and", "not", "ge", "eq"
_NO_TERMS: Mapping[Node, Any] = {}
_variables = attrgetter("variables")


class Substitution:
    """Call it to rewrite an expression. It remembers its work, so add only `values` that it has not yet met."""

    def __init__(self, values: Mapping[Any, Any] | None = None) -> None:
        self.values: dict[Node, Any] = dict(values) if values else {}
        # What reads none of these variables holds nothing to replace, and is passed over.
        self._variables = frozenset().union(*map(_variables, values)) if values else None
        self._size = len(self.values)

    def __call__(self, number: Number) -> Any:
        if not isinstance(number, Node):
            return number
        values = self.values
        if number in values:
            return values[number]
        if len(values) != self._size:  # the caller has added some
            self._variables = None
        variables = self._variables
        if variables is not None and variables.isdisjoint(number.variables):
            return number
        found, nodes = {number}, [number]
        for node in nodes:
            for part in node.parts:
                is_new = part not in values and part not in found
                if is_new and (variables is None or not variables.isdisjoint(part.variables)):
                    found.add(part)
                    nodes.append(part)
        spend(3 * len(nodes))
        nodes.sort(key=by_age)
        for node in nodes:
            args = tuple(map(values.get, node.args, node.args))
            values[node] = node if args == node.args else self.rebuilt(node, args)
        self._size = len(values)
        return values[number]

    rebuilt = staticmethod(rebuilt)


def assuming(test: Node, holds: bool) -> Substitution:
    """Rewrites expressions for the rows in which a test holds, or for those in which it does not."""
    values: dict[Node, bool] = {}
    waiting = [(test, holds)]
    while waiting:
        test, holds = waiting.pop()
        values[test] = holds
        if test.op == "not":
            waiting.append((test.args[0], not holds))
        elif test.op == "and" and holds:
            waiting += [(one, True) for one in conjuncts(test)]
    return Substitution(values)


@dataclass
class Frontier:
    """All that some expressions need to remember of what is known: each of `variables` holds one of `values`."""

    variables: list[Var]
    values: list[Node]
    rest: list[Any]  # the expressions, now of those variables and of what is not yet known


def frontier(roots: Sequence[Number], known: Callable[[Node], bool], free: Callable[[Node], bool]) -> Frontier:
    """Splits expressions at their largest known parts. A `free` node need not be remembered, as it stays at hand.

    Rows that agree on those parts have the same future, so a d20 that is only compared with 15 leaves a yes or no.
    """
    return Split(roots, known, free).frontier()


class Split:
    """The first half of `frontier`, for when its `values` may be all that is wanted."""

    def __init__(self, roots: Sequence[Number], known: Callable[[Node], bool], free: Callable[[Node], bool]) -> None:
        self._roots, self._is_free = roots, free
        self._free: set[Node] = set()
        self._known: set[Node] = set()
        tops = {root for root in roots if isinstance(root, Node)}
        seen, nodes, later = set(tops), list(tops), []
        for node in nodes:
            if is_known := known(node):
                self._known.add(node)
            if free(node):
                self._free.add(node)
            elif not is_known:
                later.append(node)
                for part in node.parts:
                    if part not in seen:
                        seen.add(part)
                        nodes.append(part)
        spend(2 * len(nodes))
        later.sort(key=by_age)
        self._parts = {node: self._grouped(node) for node in later}
        wanted = tops.union(*[args for _, args in self._parts.values()]).difference(later, self._free)
        leaves = {_core(one) for one in wanted if isinstance(one, Node) and known(one) and not free(one)}
        if len(leaves) > MANY and 2 * len(compared := _compared(leaves, free)) < len(leaves):
            leaves = compared  # such as the dice of a hand, rather than whether each of its parts can be kept
        if len(leaves) > FEW:
            leaves = _whole_where_told(leaves)
        kept: dict[Node, None] = {}
        for leaf in sorted(leaves, key=by_age):
            if not (kept and _follows(leaf, kept, free)):  # what follows from the older leaves adds nothing
                kept[leaf] = None
        self._derived = _through_sums(kept, free)
        self.values = list(kept)

    def frontier(self) -> Frontier:
        variables = [Var(_name(leaf, self._is_free), leaf.kind, leaf.bounds, leaf) for leaf in self.values]
        rewrite = Substitution(dict(zip(self.values, variables, strict=True)))
        done = rewrite.values
        done.update({node: node for node in self._free})
        for leaf, (total, stand_in, shorter) in reversed(self._derived.items()):
            done[stand_in] = rewrite(total)
            done[leaf] = rewrite(shorter)
        for node, (build, args) in self._parts.items():
            new = tuple([done[arg] if arg in done else rewrite(arg) for arg in args])
            done[node] = build(new) if build else node if new == args else rebuilt(node, new)
        return Frontier(variables, self.values, [rewrite(root) for root in self._roots])

    def _grouped(self, node: Node) -> tuple[Callable[[Sequence[Any]], Any] | None, Sequence[Any]]:
        """The arguments of a node that is not yet known. If some that are known can be joined, also how to build it."""
        op, known = node.op, self._known
        if (op == "sum" or op == "and") and len(node.args) > 2:
            rest = [term for term in node.args if term not in known]
            if len(rest) + 1 < len(node.args):
                if op == "and":
                    return all_of, [all_of([test for test in node.args if test in known]), *rest]
                terms = dict(zip(node.args, node.data[0], strict=True))
                factors = [1, *[terms.pop(term) for term in rest]]
                return lambda args: linear(zip(factors, args, strict=True), node.data[1]), [from_terms(terms), *rest]
        elif op == "select" and (test := node.args[0]) in known and test not in self._free:
            # The side that is not taken should not tell rows apart.
            _, a, b = node.args
            a = select(test, a, 0) if a in known and a not in self._free else a
            b = select(test, 0, b) if b in known and b not in self._free else b
            return lambda args: select(*args), [test, a, b]
        return None, node.args


def _through_sums(kept: dict[Node, None], free: Callable[[Node], bool]) -> dict[Node, tuple[Node, Var, Node]]:
    """Takes out each leaf that follows from the others once a sum is seen within it, as `points + face` is in
    `score + points + face`. It gives that sum, a variable that stands in for it, and the leaf in those terms.
    """
    derived = {}
    for total in [leaf for leaf in kept if leaf.op == "sum" and leaf.kind == "i"] if 1 < len(kept) <= WIDE else ():
        terms = zip(total.args, total.data[0], strict=True)
        lost = {term: factor for term, factor in terms if term not in kept and not free(term)}
        if total not in kept or not lost or abs(sign := lost[first := next(iter(lost))]) != 1:
            continue
        needed, rewrite = variables_in(lost), None
        for leaf in [leaf for leaf in kept if leaf is not total and leaf.kind == "i" and needed <= leaf.variables]:
            rest = kept.keys() - {leaf}
            if not _follows(leaf, rest, free, lost):  # which is far quicker to see than the rewritten leaf
                continue
            if rewrite is None:
                stand_in = Var("sum", "i", total.bounds)
                rewrite = Substitution({first: linear([(sign, stand_in), (-sign, total), (1, first)])})
            if isinstance(shorter := rewrite(leaf), Node) and _follows(shorter, rest | {stand_in}, free):
                derived[leaf] = total, stand_in, shorter
                del kept[leaf]
    return derived


def _whole_where_told(leaves: set[Node]) -> set[Node]:
    """With a number in place of the comparisons of it, if those are so many that they tell nearly all its values."""
    tests: dict[Node, set[Node]] = {}
    for leaf in leaves:
        if leaf.op in ("ge", "eq") and isinstance(leaf.args[1], int) and leaf.args[0].kind == "i":
            tests.setdefault(leaf.args[0], set()).add(leaf)
    for number, some in tests.items():
        if len(some) > FEW and len(some) + 1 >= number.high - number.low:
            leaves = leaves - some | {_core(number)}
    return leaves


def _compared(nodes: Iterable[Node], free: Callable[[Node], bool]) -> set[Node]:
    """With each test taken apart into the numbers that it compares."""
    found, waiting = set[Node](), list(nodes)
    while waiting:
        if (node := waiting.pop()) not in found and not free(node):
            found.add(node)
            waiting += map(_core, node.parts) if node.op in _TESTS else ()
    return {node for node in found if node.op not in _TESTS}


def _follows(
    node: Node, kept: Container[Node], free: Callable[[Node], bool], terms: Mapping[Node, Any] = _NO_TERMS
) -> bool:
    """Whether it can be worked out from what is kept or free, and from the sum of these `terms`."""
    seen, waiting = set[Node](), [node]
    while waiting:
        if (node := waiting.pop()) in kept or node in seen or node in terms or free(node):
            continue
        if node.op == "var":
            return False
        seen.add(node)
        waiting += node.parts
        if terms and node.op == "sum":
            own = dict(zip(node.args, node.data[0], strict=True))
            if len({own.get(term, 0) / factor for term, factor in terms.items()}) > 1:
                return False
    spend(len(seen))
    return True


def _core(node: Node) -> Node:
    """Without a sign, a scale or a constant, which tell no rows apart."""
    while node.op == "not" or (node.op == "sum" and len(node.args) == 1):
        node = node.args[0]
    return node


def _name(node: Node, free: Callable[[Node], bool]) -> str:
    return min([one for one in node.variables if not free(one)] or node.variables, key=by_age).name


def names_in(nodes: Iterable[Node]) -> list[str]:
    """The designer's words for the variables in these, oldest first."""
    variables = sorted({variable for node in nodes for variable in node.variables}, key=by_age)
    return list(dict.fromkeys(variable.name for variable in variables))
