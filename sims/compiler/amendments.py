"""House rules: a file whose constants, tables and functions replace those of a game."""

import ast
from collections import ChainMap
from dataclasses import replace

from sims.compiler import tables
from sims.compiler.bindings import Binding, Constant, Formula, Function, Module, SharedSituation, Table
from sims.compiler.check import Checker
from sims.compiler.declarations import Declarations, arguments, declaration, situation_of
from sims.compiler.files import Contents, RuleFile
from sims.compiler.modules import ModuleReader
from sims.compiler.parameters import is_data
from sims.compiler.values import Evaluator, is_literal
from sims.engine.model.expressions.syntax import nodes_in
from sims.errors import did_you_mean

_LIMITS = ' To change its limits too, write constant(value, "What it means.", min=..., max=...).'


class AmendmentReader(ModuleReader):
    """It starts with every name of the `amended` modules in sight. The first is the one that `amends` names."""

    def __init__(
        self, file: RuleFile, module: Module, game: Declarations, contents: Contents, amended: list[Module]
    ) -> None:
        super().__init__(file, module, game, contents, "")
        self.amended = amended
        for other in reversed(amended):
            # A built-in game is known by its files, in which no procedure's name hides a word such as `roll`.
            module.names.update(other.names if other.source.text else {})
        self.originals = dict(module.names)
        self.new: dict[str, Binding] = {}  # the names that replace nothing
        self.kept: set[str] = set()  # functions that are imported under another name, to stay as they were

    def read(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.AugAssign) and not isinstance(statement.target, ast.Starred):
            changed = ast.copy_location(ast.BinOp(statement.target, statement.op, statement.value), statement)
            self.assign(statement.target, changed, statement)
        else:
            super().read(statement)

    def assign(self, target: ast.expr, value: ast.expr, statement: ast.stmt) -> None:
        if not isinstance(target, ast.Attribute):
            return super().assign(target, value, statement)
        cells = getattr(self.game.value(Formula(target.value, self.module)), "cells", {})
        if not isinstance(key := cells.get(target.attr), str):
            hint = did_you_mean(target.attr, list(cells)) or 'One cell is changed like this: monsters["Orc"].hp = 20.'
            raise self.error(target, f"There is no such cell to change. {hint}")
        self.claim(key, statement)
        return self._set_default(key, value)

    def declared(self, name: str, value: ast.expr, statement: ast.stmt) -> Binding:
        old, word = self.originals.get(name), declaration(value, self.module)
        from_old = any(isinstance(node, ast.Name) and node.id == name for node in nodes_in(value))
        if isinstance(old, Constant) and not word and (from_old or self._is_like(value, old)):
            self._set_default(old.key, value)
            return old
        if isinstance(old, Constant) and word in ("constant", "reading"):
            given = arguments(word, value, self.module)
            if len(given) == 1:
                self._set_default(old.key, given["default"].tree)
                return old
            before = self.game.constants[old.key]
            made = super().declared(name, value, statement)
            after = self.game.constants[old.key]
            after.about, after.label, after.role = (
                after.about or before.about,
                after.label or before.label,
                after.role or before.role,
            )
            return made
        if isinstance(old, SharedSituation) and not word:
            return SharedSituation(value, self._with(name, old), name, description=old.description)
        if isinstance(old, Formula) and not word and from_old:
            return Formula(value, self._with(name, old), name)
        return super().declared(name, value, statement)

    def _is_like(self, value: ast.expr, old: Constant) -> bool:
        """Whether it is a plain value for this constant, rather than a formula to take its place."""
        if isinstance(value, ast.List | ast.Tuple | ast.Dict):
            holds_names = any(isinstance(node, ast.Name) for node in nodes_in(value))
            return self.game.constants[old.key].type is list and not holds_names
        return is_literal(value) or (isinstance(value, ast.Constant) and self.game.constants[old.key].default is None)

    def _with(self, name: str, old: Binding) -> Module:
        """Where a replacement's own name means what it replaces, as in prices = prices + [9]."""
        return Module(self.module.source, ChainMap({name: old}, self.module.names))

    def _set_default(self, key: str, node: ast.expr) -> None:
        value = Evaluator(self.game.constants)(node, self.module)
        if not is_data(value):
            raise self.error(node, "Write a plain value here: a number, True or False, a word or dice.")
        old = self.game.constants[key]
        try:
            self.game.constants[key] = self.game.with_default(old, value)
        except ValueError as error:
            raise self.error(node, f"{error}{_LIMITS if old.low is not None else ''}") from None

    def key(self, name: str, statement: ast.stmt) -> str:
        old = self.originals.get(name)
        if isinstance(old, Constant | Table):
            return old.key if isinstance(old, Constant) else old.name
        return super().key(name, statement)

    def bind(self, name: str, binding: Binding, statement: ast.stmt) -> None:
        if name not in self.originals:
            super().bind(name, binding, statement)
            self.new[name] = binding
            return
        old = self.originals[name]
        self._check_replaceable(name, old, binding, statement)
        if isinstance(old, Function) and isinstance(binding, Function):
            self._inherit(binding, old)
        elif isinstance(old, Constant) and not isinstance(binding, Constant):
            del self.game.constants[old.key]
        elif isinstance(old, Table) and not isinstance(binding, Table):
            tables.drop(old.name, self.game)
        for module in self.game.modules:
            for other, bound in module.names.items():
                if bound is old and not (module is self.module and other in self.kept):
                    module.names[other] = binding

    def _check_replaceable(self, name: str, old: Binding, new: Binding, statement: ast.stmt) -> None:
        holders = [module for module in self.amended if module.names.get(name, old) is not old]
        if holders:
            first = next(module for module in self.amended if name in module.names)
            raise self.error(
                statement,
                f"{first.source.name} and {holders[0].source.name} each have their own {name}. Rename one of them.",
            )
        if isinstance(old, Module) or isinstance(old, Function) != isinstance(new, Function):
            what = f"a function: write def {old.signature}:" if isinstance(old, Function) else "not a function."
            raise self.error(statement, f"In the game, {name} is {'a whole game.' if type(old) is Module else what}")
        if isinstance(old, Formula) and old in self.game.copied:
            raise self.error(statement, f"{self.game.copied[old]} was made from {name}. Replace that instead.")

    def _inherit(self, new: Function, old: Function) -> None:
        """What the replacement does not say of its arguments, or of being a procedure, stays as it was."""
        for place, name in enumerate(new.arguments[: len(old.arguments)]):
            if name in old.arguments and old.arguments[place] != name and not old.declared:
                raise self.error(new.tree, f"This replaces {old.signature}, so its arguments must be in that order.")
        new.replaces = old
        if old.declared and new.declared and new.declared.name == new.name:
            new.declared = replace(new.declared, name=old.declared.name)
        if old.declared and new.declared and not new.declared.objective:
            new.declared = replace(old.declared, name=new.declared.name)
        new.declared = new.declared or old.declared
        for name in new.arguments:
            before, now = old.defaults.get(name), new.defaults.get(name)
            if before and not now:
                new.defaults[name] = before
            elif now and (described := situation_of(before)) and not situation_of(now):
                new.defaults[name] = SharedSituation(now.tree, now.module, description=described.description)

    def imported(self, name: str, original: str, binding: Binding, statement: ast.stmt) -> None:
        if name != original and isinstance(binding, Function):
            self.kept.add(name)
        if isinstance(binding, Module) and isinstance(self.originals.get(name), Module):
            return
        super().imported(name, original, binding, statement)

    def check_used(self, checker: Checker) -> None:
        """A new name that nothing uses was meant to replace something."""
        names = self.module.names
        replacements = [names[name] for name in self.own if name in self.originals]
        procedures = [names[name] for name, one in self.new.items() if isinstance(one, Function) and one.declared]
        used = checker.reach([*replacements, *procedures])
        for name in self.new:
            if names[name] not in used and not self._in_a_declaration(name):
                hint = did_you_mean(name, list(self.originals))
                hint = hint or f"`oddsmith describe {self.amended[0].source.name}` lists what can be replaced."
                raise self.error(
                    self.own[name], f"The game has nothing called {name}, and nothing here uses it. {hint}"
                )

    def _in_a_declaration(self, name: str) -> bool:
        """As a limit, a list of choices or the like."""
        others = (statement for other, statement in self.own.items() if other != name)
        return any(isinstance(node, ast.Name) and node.id == name for one in others for node in nodes_in(one))
