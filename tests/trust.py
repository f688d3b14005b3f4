"""The import contract for trusted code. `pyproject.toml` names that code, and `lint-imports` runs this."""

from importlinter import Contract, ContractCheck, fields, output


def is_among(module, folders):
    return any(f"{module}.".startswith(f"{folder}.") for folder in folders)


def is_trusted(module, trusted):
    """A folder named `searches` is never trusted, wherever it lies."""
    return is_among(module, trusted) and "searches" not in module.split(".")


class Closed(Contract):
    """The `trusted` modules import no others of the project. Each import that is `excepted` must exist."""

    trusted = fields.ListField(subfield=fields.StringField())
    excepted = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        own = self.session_options["root_packages"]
        self.faults = [f"{each} does not exist" for each in self.trusted if each not in graph.modules]
        self.faults += [
            f"{module} -> {imported}"
            for module in sorted(graph.modules)
            if is_trusted(module, self.trusted)
            for imported in sorted(graph.find_modules_directly_imported_by(module))
            if is_among(imported, own) and not is_trusted(imported, self.trusted)
        ]
        self.faults = sorted(set(self.faults) ^ set(self.excepted))
        return ContractCheck(kept=not self.faults)

    def render_broken_contract(self, check):
        for fault in self.faults:
            output.print_error(fault, bold=False)
