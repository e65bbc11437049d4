"""Demand groups, their verification, forecasts and the backtest."""

from typing import Any

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import files, forms
from api.pages.addresses import go_to
from api.pages.forms import render
from api.pages.waiting import ask, named_job, start_job
from api.routing import SVG, Routes, only_reads
from cbr import Castbook, NotFoundError

routes = Routes("demand", __doc__)
routes.question("GET", "/demand/parts/<id:part>", Castbook.part_demand)
routes.change("PUT", "/demand/parts/<id:part>", Castbook.put_demand)
routes.change("DELETE", "/demand/parts/<id:part>", Castbook.delete_demand)
routes.question("GET", "/demand/like/<id:part>", Castbook.moves_like)
routes.question("GET", "/demand/conversion/<id:basis>", Castbook.convert_demand)
routes.job("/demand/groups", Castbook.demand_groups)
routes.job("/demand/verify", Castbook.verify_demand)
routes.job("/demand/forecast", Castbook.forecast)
routes.job("/demand/backtest", Castbook.backtest_demand)


views = Blueprint("demand", __name__)


def plot_part_demand(book: Castbook, **arguments: Any) -> str:
    """A part's recent demand, its forecast and the 80% band."""
    from cbr.plots import demand

    return demand.plot_part_demand(book.part_demand(**arguments))


def plot_conversion(book: Castbook, **arguments: Any) -> str:
    """A basis and the parts that move like it, before and after conversion."""
    from cbr.plots import demand

    return demand.plot_conversion(book.convert_demand(**arguments))


routes.document("/demand/plots/forecast/<id:part>", plot_part_demand, SVG, like=Castbook.part_demand)
routes.document("/demand/plots/conversion/<id:basis>", plot_conversion, SVG, like=Castbook.convert_demand)


@views.get("/demand/conversion.svg")
def conversion_plot() -> Response:
    options = {"basis": request.args["id"], "parts": forms.texts("with"), "periods": forms.whole("periods", 12)}
    return files.plot(plot_conversion(current_book(), **options, **_conversion()))


@views.get("/demand/forecast.svg")
def forecast_plot() -> Response:
    return files.plot(plot_part_demand(current_book(), part=request.args["part"]))


@views.get("/demand")
def groups() -> Page:
    return render("demand/groups.html", found=ask(current_book().demand_groups, **_rule(), by="group"), rule=_rule())


@views.get("/demand/group")
def group() -> Page:
    leader = request.args["id"]
    found = ask(_verified, book=current_book(), leader=leader, **_rule(), **_conversion())
    return render("demand/group.html", leader=leader, found=found, rule=_rule(), **_conversion())


@views.get("/demand/forecast")
def forecast() -> Page:
    book, part = current_book(), forms.text("part")
    largest = ask(_largest, book=book)
    if not part and largest.answer is not None and len(largest.answer):
        part = largest.answer["part"].iloc[0]
    outlook = part and ask(book.part_demand, part=part)
    return render("demand/forecast.html", largest=largest, part=part, outlook=outlook, has_page=_is_stored(part))


@views.get("/demand/backtest")
def backtest() -> Page:
    return render("demand/backtest.html", job=named_job("backtest_demand"))


@views.post("/demand/backtest")
@only_reads
def run_backtest() -> Response:
    return go_to("demand.backtest", job=start_job("backtest_demand", current_book().backtest_demand))


@views.get(f"/demand/<any(groups, members, verification, forecast, backtest):table>.{files.FORMAT}")
def download(table: str, format: str) -> Response:
    book = current_book()
    tables = {
        "groups": lambda: book.demand_groups(**_rule(), by="group"),
        "members": lambda: book.demand_groups(**_rule()),
        "verification": lambda: book.verify_demand(**_rule(), **_conversion()),
        "forecast": book.forecast,
        "backtest": book.backtest_demand,
    }
    return files.download(tables[table](), table, format)


def _rule() -> dict[str, Any]:
    """The options of the grouping that this page's address gives."""
    given = {"basis": forms.texts("basis"), "criterion": forms.text("criterion")}
    given |= {name: forms.whole(name) for name in ("periods", "min_matches", "classes")}
    return {name: value for name, value in given.items() if value not in (None, [])}


def _conversion() -> dict[str, Any]:
    return {"conversion": forms.text("conversion") or "normal", "negatives": forms.text("negatives") or "shift"}


def _verified(book: Castbook, leader: str, conversion: Any, negatives: Any, **rule: Any) -> dict[str, Any]:
    """A group's members against its basis, best matches first, and their means beside those of the unmatched."""
    if leader not in set(book.demand_groups(**rule, by="group")["basis"]):
        raise NotFoundError(f"{leader} is not the basis of a group with these options")
    errors = book.verify_demand(**rule, conversion=conversion, negatives=negatives)
    own = errors[errors["basis"] == leader]
    members = own[own["matched"]].sort_values(["matches", "mape_after"], ascending=[False, True])
    means = book.verify_demand(**rule, conversion=conversion, negatives=negatives, by="group")
    return {"members": members, "means": means[means["basis"] == leader]}


def _is_stored(part: str | None) -> bool:
    """Demand may name parts that have no other record."""
    try:
        return bool(part and current_book().part(part))
    except NotFoundError:
        return False


def _largest(book: Castbook) -> Any:
    """Every part with demand, by its yearly volume."""
    return book.demand_groups().sort_values("yearly", ascending=False, kind="stable")
