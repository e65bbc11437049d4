"""Single parts, episodes and prices."""

from api.operations import Operations
from cbr import Castbook

routes = Operations("records", __doc__)
routes.question("GET", "/parts", Castbook.parts)
routes.question("GET", "/parts/<id:part>", Castbook.part)
routes.change("PUT", "/parts/<id:part>", Castbook.put_part)
routes.change("DELETE", "/parts/<id:part>", Castbook.delete_part)
routes.question("GET", "/episodes", Castbook.episodes)
routes.change("POST", "/episodes", Castbook.record, status=201)
routes.question("GET", "/episodes/<id:episode>", Castbook.episode)
routes.change("PATCH", "/episodes/<id:episode>", Castbook.update_episode)
routes.change("DELETE", "/episodes/<id:episode>", Castbook.delete_episode)
routes.question("GET", "/words", Castbook.words)
routes.question("GET", "/links", Castbook.links)
routes.question("GET", "/prices/<id:part>", Castbook.prices)
routes.change("PUT", "/prices/<id:part>", Castbook.put_price)
routes.change("DELETE", "/prices/<id:part>", Castbook.delete_price)
