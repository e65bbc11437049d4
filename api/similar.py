"""Similar parts and the cluster tree."""

from flask import Blueprint
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import forms
from api.pages.forms import render
from api.pages.waiting import ask
from api.routing import Routes
from cbr import Castbook
from cbr.similar.results import Branch, ClusterDetail

routes = Routes("similar", __doc__)
routes.question("POST", "/similar", Castbook.similar)
routes.question("POST", "/similar/batch", Castbook.similar_batch)
routes.question("GET", "/features", Castbook.features)
routes.question("GET", "/tree", Castbook.outline)
routes.question("GET", "/clusters/<int:cluster>", Castbook.cluster)


views = Blueprint("clusters", __name__)
BRANCHES = 25
MEMBERS = 20


@views.get("/clusters")
def browse() -> Page:
    opened = ask(_opened, book=current_book(), cluster=forms.whole("id", 0), offset=forms.whole("offset", 0))
    return render("clusters/browse.html", opened=opened, size=MEMBERS)


@views.get("/clusters/<int:cluster>/children")
def children(cluster: int) -> Page:
    """A piece of the tree, for the script to put in place."""
    offset = forms.whole("offset", 0)
    parent = current_book().outline(cluster, depth=1, width=BRANCHES, offset=offset)
    return render("clusters/children.html", parent=parent, offset=offset)


def _opened(book: Castbook, cluster: int, offset: int) -> tuple[ClusterDetail, dict[int, Branch]]:
    """A cluster, and each cluster on the way to it with its children."""
    detail = book.cluster(cluster, offset=offset, limit=MEMBERS)
    way = (*detail.path, detail.branch)
    return detail, {each.cluster: book.outline(each.cluster, depth=1, width=BRANCHES) for each in way}
