"""Similar parts and the cluster tree."""

from api.operations import Operations
from cbr import Castbook

routes = Operations("retrieval", __doc__)
routes.question("POST", "/similar", Castbook.similar)
routes.question("POST", "/similar/batch", Castbook.similar_batch)
routes.question("GET", "/features", Castbook.features)
routes.question("GET", "/tree", Castbook.outline)
routes.question("GET", "/clusters/<int:cluster>", Castbook.cluster)
