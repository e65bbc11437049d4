"""Overpriced parts, wrong records and duplicates."""

from api.operations import Operations
from cbr import Castbook

routes = Operations("anomalies", __doc__)
routes.question("GET", "/anomalies", Castbook.anomalies_stored)
routes.job("/anomalies/prices", Castbook.price_anomalies)
routes.job("/anomalies/records", Castbook.record_anomalies)
routes.job("/anomalies/duplicates", Castbook.duplicates)
routes.question("POST", "/anomalies/verdict", Castbook.price_verdict)
routes.question("POST", "/expected-price", Castbook.expected_price)
