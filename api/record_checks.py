"""Records that look wrong. Their page is one of the three lists in `prices`."""

from api.routing import Routes
from cbr import Castbook

routes = Routes("record checks", __doc__)
routes.job("/anomalies/records", Castbook.record_anomalies)
