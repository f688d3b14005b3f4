"""Check the evidence of the prover: make the conditions again, and ask whether the invariants discharge them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.support.graphs import reachable
from hflz_chc.support.limits import unlimited
from hflz_chc.terms import FALSE, TRUE, Term, and_, or_
from hflz_ocaml.audit.summaries.conditions.abstracts import ABSTRACT, makers, predicates
from hflz_ocaml.audit.summaries.conditions.calls import LEVELS, RESULT
from hflz_ocaml.audit.summaries.conditions.claims import TRENDS, Claim, features_of, frozen, is_stable, paths_of
from hflz_ocaml.audit.summaries.conditions.machine import DATA, FIELD, KEPT, Setting
from hflz_ocaml.audit.summaries.conditions.preconditions import meaning, spelled, spellings
from hflz_ocaml.audit.summaries.conditions.problems import Invariants, Problem, functions_in
from hflz_ocaml.audit.summaries.conditions.stored import Stored
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.verdicts.sites import Exposure, Site
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.audit.verdicts.tasks import Checker, Conclusion, Facts, Json, Precondition, Proved
from hflz_ocaml.ir.core import Definition, Function, plain_variable
from hflz_ocaml.ir.types import Declaration
from hflz_ocaml.ir.units import Export

FUNCTION, UNITS, CALLERS, CLOSURES, MAKERS = "function", "units", "callers", "closures", "makers"

_MOST_KEPT_PROBLEMS = 200
_INVARIANTS = ("claims", "trends", "fields", ABSTRACT)
_NOTHING: Json = {"owned": [], "claims": {}, "trends": {}, "fields": {}}


class Question(NamedTuple):
    """What evidence about sites is about. Unless it `owns`, it uses no invariant of what a record owns."""

    kind: str
    name: str
    level: int
    wraps: bool = False
    owns: bool = True


class Posed(NamedTuple):
    """The `given` invariants of data have been established. A site is proved if it is in all the `problems`."""

    problems: Sequence[Problem]
    given: Invariants
    sites: Sequence[Site]


class ProofChecker(Checker):
    """It keeps the latest problems, so that a search and its check evaluate the code once."""

    def __init__(self, subject: Subject, exposures: Mapping[str, Exposure]) -> None:
        self._subject, self._exposures = subject, exposures
        self._problems: dict[object, Problem] = {}

    @cached_property
    def survey(self) -> Survey:
        with unlimited():
            return Survey(self._subject, self._exposures)

    @cached_property
    def stored(self) -> Stored:
        return Stored(self.survey, self._exposures)

    @cached_property
    def makers(self) -> Mapping[str, tuple[Declaration, Sequence[Export]]]:
        return makers(self._subject.reading)

    @cached_property
    def homes(self) -> dict[str, tuple[Sequence[Definition], list[Site]]]:
        """The sites by the units that hold them. A place in a functor is in one for each application."""
        survey, names = self.survey, self.survey.unit_names
        found: dict[str, tuple[Sequence[Definition], list[Site]]] = {}
        for site in sorted(survey.sites):
            if units := list(survey.units_at.get(site.at, ())):
                found.setdefault(" ".join([names[each] for each in units]), (units, []))[1].append(site)
        return found

    @cached_property
    def exposed(self) -> dict[Site, list[str]]:
        found = defaultdict(list)
        for name, exposure in self._exposures.items():
            for site in exposure.sites:
                found[site].append(name)
        return found

    def check(self, evidence: Json, facts: Facts, oracle: Oracle) -> Conclusion:
        try:
            with unlimited():
                if RESULT in evidence:
                    return self._result(evidence, facts, oracle)
                if ABSTRACT in evidence:
                    return self._abstract(evidence, oracle)
                if DATA in evidence:
                    return self._data(evidence, oracle)
                kinds = [own for each in facts.values() if each for kind in _INVARIANTS if (own := each.get(kind))]
                use_invariants = any(claims for own in kinds for claims in own.values())
                return self._sites(evidence, facts, oracle)._replace(use_invariants=use_invariants)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise Rejected(f"the evidence of a proof is damaged: {error!r}") from error

    def _problem(self, setting: Setting, code: Export | Definition) -> Problem:
        if setting.level not in range(len(LEVELS)):
            raise Rejected("there is no such level")
        key = id(code), setting
        if key not in self._problems:
            if len(self._problems) > _MOST_KEPT_PROBLEMS:
                self._problems.clear()
            self._problems[key] = Problem(self.survey, setting, code)
        return self._problems[key]

    # Invariants of data

    def writers(
        self, group: str, owned: Sequence[str], level: int, wraps: bool, is_modular: bool, fields: Collection[str] = ()
    ) -> list[Problem]:
        """All the ways in which the values of a group of constructors are made or changed.

        If it `is_modular`, each unit that makes one stands alone. That covers only constructors without state, or
        else these `fields`.
        """
        survey = self.survey
        constructors, slots = tuple(survey.groups[group]), frozenset([survey.slots[name] for name in owned])
        if not all(slot in survey.ownable and slot.constructor in constructors for slot in slots):
            raise Rejected("a field of another type is said to be owned")
        owners = {slot.constructor for slot in slots}
        stateful = tuple([each for each in constructors if each.is_mutable or each in owners])
        setting, units = Setting(level, constructors, stateful, slots, True, wraps=wraps), survey.touching(constructors)
        refined = frozenset([survey.slots[name] for name in fields])
        if not refined <= set(survey.refinable(group) if is_modular else ()):
            raise Rejected("this field can have no invariant of its own")
        if is_modular:
            constructors = () if refined else tuple([each for each in constructors if each not in stateful])
            setting = Setting(level, constructors, establishes=True, wraps=wraps, refined=refined)
            filling = survey.filling(refined)
            units = [unit for unit in units if unit in filling or not survey.touches[unit].isdisjoint(constructors)]
            return [self._problem(setting._replace(followed=functions_in(unit)), unit) for unit in units]
        exports = {(each.binder, id(each.type)): each for each in survey.reading.exports.values()}
        calls = [each for each in exports.values() if survey.unit_of[each.binder] in units]
        effects = [unit for unit in units if not all(value in survey.top_functions for _, value in unit.bindings)]
        codes: list[Export | Definition] = [*calls, *effects]
        codes += [survey.initialisers[each] for each in constructors if each in survey.initialisers]
        return [self._problem(setting, code) for code in codes]

    def _data(self, evidence: Json, oracle: Oracle) -> Conclusion:
        survey, wraps = self.survey, bool(evidence["wraps"])
        fields = {name: frozen(claims) for name, claims in evidence.get("fields", {}).items()}
        problems = self.writers(
            evidence[DATA], evidence["owned"], evidence["level"], wraps, evidence["modular"], fields
        )
        owned = frozenset([survey.slots[name] for name in evidence["owned"]])
        data = {
            survey.names[each]: frozen(evidence["claims"].get(survey.names[each], ()))
            for each in survey.groups[evidence[DATA]]
        }
        if not all(
            is_stable(path, owned, survey) for claims in data.values() for path in paths_of(features_of(claims))
        ):
            raise Rejected("an invariant speaks of state that its record does not own")
        has_state = [
            each.is_mutable or each in survey.initialisers
            for each in [survey.constructors[name] for name in data if data[name]]
        ]
        if evidence["modular"] and (owned or evidence["trends"] or any(has_state)):
            raise Rejected("the invariant of a record with state needs all its writers")
        if fields and any(data.values()):
            raise Rejected("the invariants of fields are proved by themselves")
        trends = {name: frozen(claims) for name, claims in evidence["trends"].items()}
        for name, claims in trends.items():
            if survey.slots[name].constructor not in survey.groups[evidence[DATA]] or not set(claims) <= set(TRENDS):
                raise Rejected("a field of this type has no such trend")
        given = {f"{DATA} {name}": claims for name, claims in (data | trends).items()}
        given |= {f"{FIELD} {name}": claims for name, claims in fields.items()}
        for problem, own in zip(problems, evidence["invariants"], strict=True):
            _confirm(problem, {**_local(own), **given}, FALSE, oracle)
        data = {name: claims for name, claims in data.items() if claims or not evidence["modular"]}
        facts = {"claims": data, "trends": trends, "fields": {name: each for name, each in fields.items() if each}}
        return Conclusion(facts={"wraps": wraps, "owned": evidence["owned"], **facts})

    def making(self, name: str, wraps: bool) -> list[Problem]:
        """The calls that may return a value of this abstract type."""
        declaration, exports = self.makers[name]
        setting = Setting(1, establishes=True, wraps=wraps, abstract=((name, declaration),))
        return [self._problem(setting, each) for each in exports]

    def _abstract(self, evidence: Json, oracle: Oracle) -> Conclusion:
        name, claims, wraps = evidence[ABSTRACT], frozen(evidence["claims"]), bool(evidence["wraps"])
        for problem, own in zip(self.making(name, wraps), evidence["invariants"], strict=True):
            _confirm(problem, {**_local(own), **predicates(name, claims)}, FALSE, oracle)
        return Conclusion(facts={**_NOTHING, "wraps": wraps, ABSTRACT: {name: claims}})

    # Summaries of results

    def _results(self, facts: Facts, wraps: bool) -> tuple[frozenset[Function], Invariants]:
        """They hold for unbounded integers."""
        known = {
            name: own for each in facts.values() if each and not wraps for name, own in each.get(RESULT, {}).items()
        }
        functions = frozenset([self.survey.functions[name] for name in known])
        return functions, {f"{RESULT} {name}": frozen(claims) for name, claims in known.items()}

    def returning(self, name: str, facts: Facts) -> tuple[Problem, Invariants]:
        """Any call of this function, in any state, with the summaries of those that it calls."""
        function, (summarised, given) = self.survey.functions[name], self._results(facts, False)
        unit = self.survey.top_functions[function]
        if not all(plain_variable(each) and isinstance(value, Function) for each, value in unit.bindings):
            raise Rejected("only a definition of functions has a summary")
        problem = self._problem(Setting(0, summarised=summarised, returning=function), unit)
        if problem.log.unread:
            raise Rejected("some of the code was not read")
        return problem, given

    def _result(self, evidence: Json, facts: Facts, oracle: Oracle) -> Conclusion:
        name, claims = evidence[RESULT], frozen(evidence["claims"])
        problem, given = self.returning(name, facts)
        _confirm(problem, {**_local(evidence["invariants"]), **given, f"{RESULT} {name}": claims}, FALSE, oracle)
        return Conclusion(facts={**_NOTHING, "wraps": False, RESULT: {name: claims}})

    # Sites

    def posed(self, question: Question, facts: Facts) -> Posed:
        survey, given, owned = self.survey, dict[str, Sequence[Claim]](), set[str]()
        trends, fields, types = [dict[str, Sequence[Claim]]() for _ in range(3)]
        for fact in [each for _, each in sorted(facts.items()) if each and (each["wraps"] or not question.wraps)]:
            owned.update(fact["owned"] if question.owns and question.kind == FUNCTION else ())
            trends.update({name: frozen(claims) for name, claims in fact["trends"].items()})
            fields.update({name: (*fields.get(name, ()), *frozen(own)) for name, own in fact["fields"].items()})
            types.update(fact.get(ABSTRACT, {}))
            for name, claims in fact["claims"].items():
                # A function of a unit may be called in the middle of an update.
                most = 0 if question.kind != FUNCTION else None if question.owns else 1
                kept = [claim for claim in frozen(claims) if most is None or _depends_on_state(claim) <= most]
                given[name] = list(dict.fromkeys([*given.get(name, ()), *kept]))
        slots = frozenset([survey.slots[name] for name in owned])
        guarded = tuple([survey.constructors[name] for name in given])
        owners = {slot.constructor for slot in slots}
        stateful = tuple(
            [each for each in guarded if question.kind == FUNCTION and (each.is_mutable or each in owners)]
        )
        monotone = frozenset([survey.slots[name] for name in trends])
        setting = Setting(question.level, guarded, stateful, slots, wraps=question.wraps, monotone=monotone)
        setting = setting._replace(refined=frozenset([survey.slots[name] for name in fields]))
        given = {f"{DATA} {name}": claims for name, claims in (given | trends).items()}
        given |= {f"{FIELD} {name}": claims for name, claims in fields.items()}
        summarised, results = self._results(facts, question.wraps)
        setting, given = setting._replace(summarised=summarised), {**given, **results}
        if question.kind == FUNCTION:
            setting = setting._replace(abstract=tuple([(name, self.makers[name][0]) for name in types]))
            for name, claims in types.items():
                given |= predicates(name, frozen(claims))
            export, exposure = survey.reading.exports[question.name], self._exposures[question.name]
            setting = setting._replace(stored=survey.stored_places(exposure.runs))
            if survey.is_fresh(export):
                late = {
                    survey.bits[x.at] for x in exposure.sites if exposure.indirect is None or x in exposure.indirect
                }
                setting = setting._replace(is_fresh=True, late=sum(late))
            problem = self._problem(setting, export)
            problem.indirect = exposure.indirect
            return Posed([problem], given, sorted(exposure.sites))
        units, sites = self.homes[question.name]
        if question.kind in (CALLERS, MAKERS):
            inlined = reachable(survey.callers, units) if question.kind == MAKERS else units
            below = frozenset[Function]().union(*map(functions_in, inlined))
            callers = self.frontier(question.kind, units)
            problems = [self._problem(setting._replace(followed=below | functions_in(each)), each) for each in callers]
            return Posed(problems, given, sites)
        probes = dict.fromkeys(units, setting.probes)
        if question.kind == CLOSURES:
            probes = self.stored.probes(sites := [site for site in sites if self.stored.holders(site)])
        if any(unit in units or unit in probes for unit, _ in survey.hidden):
            raise Rejected("some of the code was not read")
        settings = {
            each: setting._replace(followed=functions_in(each) | self.stored.helpers(own), probes=own)
            for each, own in probes.items()
        }
        return Posed([self._problem(own, each) for each, own in settings.items()], given, sites)

    def beneficiaries(self, site: Site, careless: Collection[Definition] = ()) -> list[str]:
        """The functions that do not hand out the closure with this site, nor get to a `careless` caller of that."""
        survey, holders, exposures = self.survey, self.stored.holders(site), self._exposures
        names = [name for name in self.exposed[site] if not any(each in exposures[name].entered for each in holders)]
        return self._apart_from(reachable(survey.callers, careless), names) if careless else names

    def _apart_from(self, units: Collection[Definition], names: Sequence[str]) -> list[str]:
        """Those of the functions that cannot run these units, among which are all their own callers."""
        survey, exports = self.survey, self.survey.reading.exports
        if not survey.storing.isdisjoint(units):
            return []
        return [name for name in names if name in exports and survey.unit_of[exports[name].binder] not in units]

    def frontier(self, kind: str, units: Sequence[Definition]) -> list[Definition]:
        """Those that mention these units. For `MAKERS`, the nearest above them that make closures to keep, and the
        exported ones in between that may call such a closure. All of their code was read.
        """
        survey, unread = self.survey, {unit for unit, _ in self.survey.hidden}
        found = list({caller: None for unit in units for caller in survey.callers[unit]})
        if kind == MAKERS:
            below = self._short_of(survey.storing, units)
            near = {caller for unit in below for caller in survey.callers[unit]} - below
            near |= {each for each in below if survey.summary(each).is_indirect and survey.is_exported(each)}
            found = [each for each in survey.reading.units if each in near]
        return [each for each in found if each not in unread and each not in units] if unread.isdisjoint(units) else []

    def _short_of(self, stops: Collection[Definition], units: Collection[Definition]) -> set[Definition]:
        """These units, and those that can get to them without passing one of the `stops`."""
        callers = self.survey.callers
        return reachable(
            {x: [each for each in callers[x] if each not in stops] for x in reachable(callers, units)}, units
        )

    def spared(self, kind: str, site: Site, careful: Collection[Definition]) -> list[str]:
        """The functions that can get to a site only through the `careful` ones among the frontier of its units."""
        survey, units = self.survey, self.survey.units_at[site.at]
        others = [caller for unit in units for caller in survey.callers[unit] if caller not in careful]
        # Only for `MAKERS` does the proof of a caller cover its longer ways to the site.
        exposed = self._short_of(careful, units) if kind == MAKERS else reachable(survey.callers, others) | set(units)
        return self._apart_from(exposed, self.exposed[site]) if survey.is_modelled(site, False) else []

    def _calls(self, question: Question, evidence: Json, facts: Facts, oracle: Oracle) -> Conclusion:
        problems, given, sites = self.posed(question, facts)
        careful: dict[Site, list[Definition]] = defaultdict(list)
        callers = self.frontier(question.kind, self.homes[question.name][0])
        callers = [*self.stored.probes(sites)] if question.kind == CLOSURES else callers
        for caller, problem, numbers, own in zip(
            callers, problems, evidence["avoided"], evidence["invariants"], strict=True
        ):
            avoided = [sites[number] for number in numbers]
            failures = [each for site in avoided for each in (problem.failing(site), problem.exceeding(site))]
            _confirm(problem, {**_local(own), **given}, or_(failures), oracle)
            for site in avoided:
                careful[site].append(caller)
        if question.kind == CLOSURES:
            careless = {site: self.stored.probes([site]).keys() - units for site, units in careful.items()}
            return Conclusion(
                [Proved(name, [site]) for site in careful for name in self.beneficiaries(site, careless[site])]
            )
        return Conclusion(
            [
                Proved(name, [site], is_universal=True)
                for site, units in careful.items()
                for name in self.spared(question.kind, site, units)
            ]
        )

    def _sites(self, evidence: Json, facts: Facts, oracle: Oracle) -> Conclusion:
        if (question := Question(*evidence["question"])).kind in (CALLERS, CLOSURES, MAKERS):
            return self._calls(question, evidence, facts, oracle)
        problems, given, sites = self.posed(question, facts)
        proved, huge = [[sites[number] for number in evidence[key]] for key in ("proved", "huge")]
        if not all(self.survey.is_modelled(site, question.kind == FUNCTION) for site in proved + huge):
            raise Rejected("a site has no model")
        requires = [(sites[number], frozen(atoms)) for number, atoms in evidence.get("requires", ())]
        if not all(question.kind == FUNCTION and self.survey.is_modelled(site, True) for site, _ in requires):
            raise Rejected("a site has no precondition")
        for problem, own in zip(problems, evidence["invariants"], strict=True):
            invariants = _local(own)
            for name in [name for name in invariants if name.startswith(f"{KEPT} ")]:
                if not set(invariants[name]) <= set(given[DATA + name.removeprefix(KEPT)]):
                    raise Rejected("loops are said to keep more than the invariant of a record")
            failures = [each for site in proved for each in (problem.failing(site), problem.exceeding(site))]
            failures += [and_([problem.assuming_ordinary(), or_([problem.failing(site) for site in huge])])]
            failures += [and_([meaning(problem, atoms), problem.failing(site)]) for site, atoms in requires]
            _confirm(problem, {**invariants, **given}, or_(failures), oracle)
        if requires:
            names = spellings(problems[0], self.survey.reading.exports[question.name])
            return Conclusion(
                preconditions=[Precondition(question.name, [site], spelled(atoms, names)) for site, atoms in requires]
            )
        if question.kind == FUNCTION:
            return Conclusion([Proved(question.name, proved, huge, question.wraps)])
        found = [Proved(name, [site], (), question.wraps, True) for site in proved for name in self.exposed[site]]
        return Conclusion(found + [Proved(name, (), [site]) for site in huge for name in self.exposed[site]])


def _local(data: Json) -> Invariants:
    return {
        name: frozen(claims)
        for name, claims in data.items()
        if not name.startswith((f"{DATA} ", f"{FIELD} ", f"{ABSTRACT} ", f"{RESULT} "))
    }


def _depends_on_state(claim: Claim) -> int:
    """0 if not at all, 1 if on the record's own fields, and 2 if on what that owns."""
    steps = [
        position
        for path in paths_of(features_of([claim]))
        for position, step in enumerate(path)
        if step.startswith("in ")
    ]
    return min(max(steps, default=0), 2)


def _confirm(problem: Problem, invariants: Invariants, failure: Term, oracle: Oracle) -> None:
    if problem.machine.disowned:
        raise Rejected("there is another way to a value that is said to be owned")
    if (bad := or_([problem.violation(invariants), failure])) is not FALSE:
        formulas = [bad, *problem.hypotheses(invariants), *problem.machine.reader.congruences()]
        formulas = problem.with_facts(formulas, seen := set[Term]())
        if problem.meanings.is_ordinary in seen:
            formulas += problem.with_facts([problem.ordinary_bounds()], seen)
        if oracle([each for each in formulas if each is not TRUE]):
            raise Rejected("the invariants do not prove what they should")
