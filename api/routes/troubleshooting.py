"""The defects to expect, and the cures that worked."""

from api.operations import Operations
from cbr import Castbook

routes = Operations("troubleshooting", __doc__)
routes.question("POST", "/predict", Castbook.predict)
routes.question("POST", "/predict/batch", Castbook.predict_batch)
routes.question("POST", "/what-if", Castbook.what_if)
routes.question("POST", "/postmortem", Castbook.postmortem)
routes.question("GET", "/defects", Castbook.defects)
routes.question("GET", "/aliases", Castbook.aliases)
routes.change("PUT", "/aliases", Castbook.alias)
routes.change("DELETE", "/aliases", Castbook.unalias)
routes.job("/refit", Castbook.refit, writes=True)
