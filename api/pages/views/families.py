"""Part families, and the study that compares algorithms."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.operations import only_reads
from api.pages import files, forms
from api.pages.addresses import go_to
from api.pages.forms import render
from api.pages.waiting import ask, named_job, running_job, start_job
from cbr import InputError
from cbr.families.choices import NAMES, THE_NINE

views = Blueprint("families", __name__)


@views.get("/families")
def overview() -> Page:
    job = named_job("families")
    summary = job if job and job.progress else ask(current_book().family_summary)
    return render("families/overview.html", summary=summary, job=job, algorithms=NAMES)


@views.post("/families")
def regroup() -> Page:
    work = partial(current_book().families, forms.whole("k"), algorithm=forms.text("algorithm"))
    return go_to("families.overview", job=start_job("families", work))


@views.get("/families/<int:family>")
def show(family: int) -> Page:
    return render(
        "families/show.html", number=family, found=ask(current_book().family, family=family, **forms.paging())
    )


@views.get("/families/map.svg")
def map_plot() -> Response:
    return files.plot(current_book().family_map(family=forms.whole("family")))


@views.get("/families/dendrogram.svg")
def dendrogram() -> Response:
    return files.plot(current_book().family_dendrogram())


@views.get(f"/families/<any(families, members):table>.{files.FORMAT}")
def download(table: str, format: str) -> Response:
    book = current_book()
    found = book.family_summary() if table == "families" else book.families(**vars(book.families_status().options))
    return files.download(found, table, format)


@views.get("/study")
def study() -> Page:
    job = named_job("study") or running_job("study")
    latest = job if job and job.progress else ask(current_book().latest_study)
    return render("families/study.html", latest=latest, job=job, algorithms=THE_NINE)


@views.post("/study")
@only_reads
def run_study() -> Response:
    typed = (forms.text("ks") or "").replace(",", " ").split()
    if not all(k.isascii() and k.isdigit() and len(k) < 10 for k in typed):
        raise InputError.at("ks", "give whole numbers, such as 20, 40, 80")
    if not (algorithms := forms.texts("algorithm")):
        raise InputError.at("algorithm", "choose at least one")
    options: dict[str, Any] = {"algorithms": algorithms, "compare_pca": "compare_pca" in request.form}
    work = partial(current_book().study, [int(k) for k in typed] or None, forms.whole("runs", 30), **options)
    return go_to("families.study", job=start_job("study", work))


@views.get("/study/curves.svg")
def curves() -> Response:
    return files.plot(current_book().latest_study().plot())


@views.get(f"/study/<any(scores, ranking):table>.{files.FORMAT}")
def download_study(table: str, format: str) -> Response:
    return files.download(getattr(current_book().latest_study(), table), table, format)


@views.get("/study/report.html")
def report() -> Response:
    return Response(
        current_book().latest_study().report(), headers={"Content-Disposition": "attachment; filename=study.html"}
    )
