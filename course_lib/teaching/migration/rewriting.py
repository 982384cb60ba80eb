"""Replacing old names in Python source. LibCST keeps every other byte as it was.

What the learner's code calls a thing never changes: a name that is spelled anew is imported
`as` the old one.
"""

import re
from collections import defaultdict

import libcst as cst
from libcst.helpers import get_full_name_for_node

from course_lib.teaching.migration.table import Changes

QUALIFIED = re.compile(r"(course_lib(?:\.\w+)+)(?::(\w+))?(?=$|[:.])")


def _text(node: cst.CSTNode | None) -> str:
    """The dotted name that `node` is, or nothing if it is any other expression."""
    inner = node
    while isinstance(inner, cst.Attribute):
        inner = inner.value
    return get_full_name_for_node(node) or "" if node and isinstance(inner, cst.Name) else ""


class Rewriter(cst.CSTTransformer):
    """Rewrites one file, or the cells of one notebook in order."""

    def __init__(self, changes: Changes) -> None:
        super().__init__()
        self.changes = changes
        self.modules = {"course_lib": "course_lib"}
        """The old name of what each imported name stands for."""
        self.needed: dict[str, None] = {}
        """Modules that the current statement now spells out, and so must import."""

    def visit_Import(self, node: cst.Import) -> bool:
        return False

    def visit_ImportFrom(self, node: cst.ImportFrom) -> bool:
        return False

    def leave_Import(self, original_node: cst.Import, updated_node: cst.Import) -> cst.Import:
        names = []
        for alias in updated_node.names:
            if alias.evaluated_alias:
                self.modules[alias.evaluated_alias] = alias.evaluated_name
            if (new := self.changes.module(alias.evaluated_name)) != alias.evaluated_name:
                alias = alias.with_changes(name=cst.parse_expression(new))
            names.append(alias)
        return updated_node.with_changes(names=names)

    def leave_ImportFrom(
        self, original_node: cst.ImportFrom, updated_node: cst.ImportFrom
    ) -> cst.FlattenSentinel[cst.BaseSmallStatement] | cst.BaseSmallStatement:
        """One statement for each module that these names are in now."""
        node, old = updated_node, _text(updated_node.module)
        if node.relative:
            return node
        if isinstance(node.names, cst.ImportStar):
            return node.with_changes(module=cst.parse_expression(self.changes.module(old)))
        homes = defaultdict(list)
        for alias in node.names:
            name, local = alias.evaluated_name, alias.evaluated_alias or alias.evaluated_name
            self.modules[local] = f"{old}.{name}"
            home, new = self.changes.member(old, name)
            if new != name:
                asname = alias.asname or cst.AsName(cst.Name(local))
                alias = alias.with_changes(name=cst.Name(new), asname=asname)
                alias = alias.with_changes(asname=None) if new == local else alias
            homes[home].append(alias)
        statements: list[cst.BaseSmallStatement] = []
        for home, names in homes.items():
            if not node.lpar:
                names[-1] = names[-1].with_changes(comma=cst.MaybeSentinel.DEFAULT)
            copy = node.with_changes(module=cst.parse_expression(home), names=names)
            if statements and node.lpar:  # a comment after the bracket stays with the first
                space = cst.SimpleWhitespace("")
                copy = copy.with_changes(lpar=node.lpar.with_changes(whitespace_after=space))
            statements.append(copy)
        return cst.FlattenSentinel(statements)

    def leave_Attribute(
        self, original_node: cst.Attribute, updated_node: cst.Attribute
    ) -> cst.BaseExpression:
        """`module.name`, where the name has not gone the same way as the module."""
        first, dot, rest = _text(original_node.value).partition(".")
        if first not in self.modules:
            return updated_node
        old, name = self.modules[first] + dot + rest, original_node.attr.value
        home, new = self.changes.member(old, name)
        if home == self.changes.module(old):
            return updated_node.with_changes(attr=cst.Name(new))
        if f"{old}:{name}" in self.changes.renamed:
            self.needed[home] = None
        elif first != "course_lib":  # or else the learner's own `import` names this module
            self.needed[f"{home}.{new}"] = None
        return updated_node.with_changes(value=cst.parse_expression(home), attr=cst.Name(new))

    def leave_SimpleString(
        self, original_node: cst.SimpleString, updated_node: cst.SimpleString
    ) -> cst.SimpleString:
        old = updated_node.raw_value
        return cst.SimpleString(updated_node.value.replace(old, self.qualified(old), 1))

    def leave_FormattedStringText(
        self, original_node: cst.FormattedStringText, updated_node: cst.FormattedStringText
    ) -> cst.FormattedStringText:
        return updated_node.with_changes(value=self.qualified(updated_node.value))

    def qualified(self, text: str) -> str:
        """A string that is "module" or "module:name", brought up to date."""
        if not (match := QUALIFIED.match(text)):
            return text
        module, name = match.groups()
        new = ":".join(self.changes.member(module, name)) if name else self.changes.module(module)
        return new + text[match.end() :]

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> cst.FlattenSentinel[cst.BaseStatement] | cst.BaseStatement:
        """An import that became several gets a line for each."""
        if len(original_node.body) > 1 or len(updated_node.body) == 1:
            return updated_node
        first, *others = updated_node.body
        lines = [cst.SimpleStatementLine([other]) for other in others]
        return cst.FlattenSentinel([updated_node.with_changes(body=[first]), *lines])

    def rewrite(self, tree: cst.Module) -> cst.Module:
        """A whole file or cell. An import that it comes to need goes just before its first use."""
        body: list[cst.BaseStatement] = []
        imported: set[str] = set()
        for statement in tree.body:
            self.needed.clear()
            new = tree.with_changes(body=[statement]).visit(self).body
            body += [cst.parse_statement(f"import {m}") for m in self.needed if m not in imported]
            imported |= self.needed.keys()
            body += new
        return tree.with_changes(body=body)
