"""The cluster browser."""

from flask import Blueprint
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import forms
from api.pages.forms import render
from api.pages.waiting import ask
from cbr import Castbook
from cbr.retrieval.answers import Branch, ClusterDetail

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
