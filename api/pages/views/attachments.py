"""Adding and deleting photographs and drawings. The API's routes serve them."""

from collections.abc import Iterable
from typing import Any

from flask import Blueprint, Response, request

from api.context import current_book
from api.pages.addresses import go_back
from api.routes.attachments import allow_attachment
from cbr.front.attachments import Attachment

views = Blueprint("attachments", __name__)
views.before_request(allow_attachment)


@views.post("/attachments")
def attach() -> Response:
    file = request.files["file"]
    owner = {name: request.args.get(name) for name in ("part", "episode")}
    current_book().attach(file.read(), filename=file.filename, **owner)
    return go_back("attached")


@views.post("/attachments/<int:attachment>/delete")
def remove(attachment: int) -> Response:
    current_book().delete_attachment(attachment)
    return go_back("deleted")


@views.app_template_global()
def pictures(episodes: Iterable[Any], most: int = 8) -> list[Attachment]:
    """The first few attachments of these episodes."""
    book = current_book()
    return [each for episode in episodes for each in book.attachments(episode=episode.episode).attachments][:most]
