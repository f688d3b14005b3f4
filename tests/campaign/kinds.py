"""The generators of the campaign by name. Those that read with the OCaml compiler are there only if it is."""

from shutil import which

from campaign import audits, conjectures, flowcharts, formulas, horn, models, programs, sentences, theories

KINDS = {
    "formulas-nu": formulas.greatest,
    "formulas-mu": formulas.alternating,
    "formulas-first-order": formulas.first_order,
    "formulas-pure": formulas.pure,
    "sentences": sentences.without_fixpoints,
    "sentences-recursive": sentences.with_fixpoints,
    "clauses-small": horn.small,
    "clauses-counters": horn.counters,
    "clauses-words": theories.words,
    "clauses-arrays": theories.arrays,
    "clauses-reals": theories.reals,
    "clauses-data": theories.data,
    "conjectures": conjectures.equations,
    "transition-systems": flowcharts.systems,
    "dimacs": horn.dimacs,
    "models": models.models,
    "models-data": models.with_data,
    "models-sizes": models.every_size,
    "programs-expressions": programs.expressions,
    "programs-recursions": programs.recursions,
    "programs-data": programs.data,
    "programs-effects": programs.effects,
    "programs-opens": programs.opens,
    "programs-inputs": programs.inputs,
    "programs-products": programs.products,
    "programs-orders": programs.orders,
    "programs-termination": programs.termination,
    "programs-overflow": programs.overflow,
    "programs-contracts": programs.contracts,
    "programs-temporal": programs.temporal,
}
if which("ocamlc"):
    KINDS |= {
        "compiler": programs.compiled,
        "compiler-any-typing": programs.any_typing,
        "audits-claims": audits.claims,
        "audits-modules": audits.modules,
    }

DRAWS = {
    **dict.fromkeys(["formulas-nu", "formulas-mu", "programs-orders", "programs-products"], 2),
    **dict.fromkeys(["formulas-first-order", "clauses-counters", "clauses-reals", "sentences", "programs-opens"], 3),
    **dict.fromkeys(["formulas-pure", "clauses-small", "transition-systems", "models-data", "programs-temporal"], 4),
    "dimacs": 4,
    "clauses-words": 8,
    "programs-effects": 1 / 3,
}
"""For each seed, if not 1. The kinds whose cases are cheap are drawn more often."""
