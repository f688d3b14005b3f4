"""The caller's side of `hflz check`: choose the solver, and prove again what a stale certificate says."""

from hflz.race.caller import run
from hflz.race.request import Request, Result
from hflz.support.outputs import json_text
from hflz_chc.support.source import InputError


def check_request(request: Request, timeout: float, started: float, renew: bool) -> Result:
    """The result has a `certificate` only if that is to replace the one that was checked."""
    if request.solver == "coq":
        from hflz.api.exporting import check_with_coq

        if renew:
            raise InputError("a certificate cannot be renewed with Coq; renew it first")
        return check_with_coq(request, timeout, started)
    checked = run(request, timeout, started=started)
    if not renew or (stored := checked.details.get("stale")) is None:
        return checked
    options = {**request.options, **stored["question"]}
    search = request._replace(command=stored["command"], format=stored["format"], options=options)
    found = run(search._replace(certify=True), timeout, started=started)
    if found.certificate is None:
        return found._replace(report=checked.report, reason=f"the certificate is not renewed: {found.reason}")
    if (verdict := found.certificate["verdict"]) != stored["verdict"]:
        reason = f"the stored verdict is not true: the answer to its question is {verdict}"
        return Result("rejected", False, reason, report=checked.report, seconds=found.seconds)
    renewed = run(request._replace(to_check=json_text(found.certificate)), timeout, started=started)
    if not renewed.holds:
        return renewed
    return renewed._replace(certificate=found.certificate, report=[*renewed.report, "renewed"])
