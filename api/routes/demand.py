"""Demand groups and forecasts."""

from typing import Any

from flask import Response

from api.context import current_book
from api.operations import Operations
from cbr import Castbook
from cbr.schemas import argument_schema

routes = Operations("demand", __doc__)
routes.question("GET", "/demand/parts/<id:part>", Castbook.part_demand)
routes.change("PUT", "/demand/parts/<id:part>", Castbook.put_demand)
routes.change("DELETE", "/demand/parts/<id:part>", Castbook.delete_demand)
routes.question("GET", "/demand/like/<id:part>", Castbook.moves_like)
routes.question("GET", "/demand/conversion/<id:basis>", Castbook.convert_demand)
routes.job("/demand/groups", Castbook.demand_groups)
routes.job("/demand/verify", Castbook.verify_demand)
routes.job("/demand/forecast", Castbook.forecast)
routes.job("/demand/backtest", Castbook.backtest_demand)

_SVG = "image/svg+xml"
_PLOT = {200: {"description": "The plot.", "content": {_SVG: {"schema": {"type": "string", "format": "binary"}}}}}


@routes.get("/demand/plots/forecast/<id:part>")
@routes.doc(operationId="plot_part_demand", responses=_PLOT)
@routes.arguments(argument_schema(Castbook.part_demand, ["part"], from_text=True), location="query", as_kwargs=True)
def forecast_plot(**arguments: Any) -> Response:
    """A part's recent demand, its forecast and the 80% band."""
    from cbr.plots.demand import plot_part_demand

    return Response(plot_part_demand(current_book().part_demand(**arguments)), mimetype=_SVG)


@routes.get("/demand/plots/conversion/<id:basis>")
@routes.doc(operationId="plot_conversion", responses=_PLOT)
@routes.arguments(argument_schema(Castbook.convert_demand, ["basis"], from_text=True), location="query", as_kwargs=True)
def conversion_plot(**arguments: Any) -> Response:
    """A basis and the parts that move like it, before and after conversion."""
    from cbr.plots.demand import plot_conversion

    return Response(plot_conversion(current_book().convert_demand(**arguments)), mimetype=_SVG)
