"""The review server's routes."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import HTMLResponse, JSONResponse

from untemplate.review import saved_page, table
from untemplate.review.desk import Desk
from untemplate.review.edits import Edit, EditTarget, item_at, record_edit
from untemplate.review.entity import entity
from untemplate.review.preview import Previews, Step
from untemplate.review.published import Json
from untemplate.review.teach.pointing import Pointing, Tutor, Unpointing
from untemplate.review.teach.site_pages import SitePages
from untemplate.review.teach.teaching import Trials, teaching_state
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Strict
from untemplate.schemas.review import Answer, Entry, FieldEdit, Restriction
from untemplate.warehouse.verdicts.sheets.handout import export_sheet
from untemplate.warehouse.verdicts.wording import entry_in_words

_SAVED_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; "
    "sandbox allow-same-origin"  # without allow-scripts; the same origin lets the review page scroll the frame
)

Start = Annotated[int, Query(ge=0, le=10**12)]


class Judgement(Strict):
    item: str
    answer: Answer
    correction: str = ""


class Typed(Strict):
    site: str = ""
    field: str
    text: str


class Undo(Strict):
    entry: str


class Click(Strict):
    site: str
    page: str
    element: int
    text: str = ""


def _inert(page: str) -> Response:
    return HTMLResponse(page, headers={"Content-Security-Policy": _SAVED_PAGE_POLICY})


def _logged(desk: Desk, entry: Entry) -> Json:
    return {"entry": entry.id, "words": entry_in_words(entry)} | desk.progress()


def queue_routes(desk: Desk) -> APIRouter:
    routes = APIRouter()

    @routes.get("/api/run")
    def run() -> Response:
        return JSONResponse(desk.run())

    @routes.get("/api/progress")
    def progress() -> Json:
        return desk.progress()

    @routes.post("/api/correction")
    def correction(typed: Typed) -> Json:
        return desk.published().queues.correction(typed.site, typed.field, typed.text)._asdict()

    @routes.post("/api/verdicts")
    def judge(judgement: Judgement) -> Json:
        entry = desk.judge(judgement.item, judgement.answer, judgement.correction)
        item = entry.verdicts[0].item
        doubt = desk.published().queues.correction(item.record.site, item.field or "", judgement.correction).doubt
        return {"doubt": doubt} | _logged(desk, entry)

    @routes.post("/api/undo")
    def undo(request: Undo) -> Json:
        entry = desk.undo(request.entry)
        return {"items": [v.item.id for v in entry.verdicts], "words": entry_in_words(entry)} | desk.progress()

    @routes.get("/api/history")
    def history(words: str = "", start: Start = 0) -> Json:
        return desk.history(words, start)

    @routes.get("/api/sheet.{suffix}")
    def download(suffix: Literal["csv", "xlsx"]) -> Response:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"verdicts.{suffix}")
            export_sheet(desk.workspace, desk.published().queues, path)
            headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), media_type="application/octet-stream", headers=headers)

    @routes.post("/api/sheet.{suffix}")
    def upload(suffix: Literal["csv", "tsv", "xlsx", "ods"], content: Annotated[bytes, Body()] = b"") -> Json:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"verdicts.{suffix}")
            path.write_bytes(content)
            try:
                entry, sheet = desk.import_sheet(path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), "The sheet")) from None
        counts = {"imported": len(sheet.verdicts), "unchanged": sheet.unchanged, "conflicts": sheet.conflicts}
        return {"entry": entry and entry.id} | counts | desk.progress()

    @routes.get("/saved/{name}")
    def saved(name: str, other: bool = False) -> Response:
        item = desk.item(name)
        return _inert(desk.page(item.model_copy(update={"record": item.other}) if other and item.other else item))

    return routes


def table_routes(desk: Desk) -> APIRouter:
    routes = APIRouter()

    @routes.get("/api/table")
    def search(query: str = "", site: str = "", lacking: str = "", start: Start = 0) -> Json:
        return table.search(desk, query, site, lacking, start)

    @routes.get("/api/entity")
    def one_entity(id: str) -> Json:
        return entity(desk, id)

    @routes.post("/api/edits")
    def edit(edit: Edit) -> Json:
        return _logged(desk, record_edit(desk, edit))

    @routes.get("/source")
    def source(target: Annotated[EditTarget, Query()]) -> Response:
        with desk.newest.connect() as db:
            (record,) = table.records_at(desk, db, [target.place])
        return _inert(desk.page(item_at(record, target)))

    return routes


def teaching_routes(desk: Desk) -> APIRouter:
    routes, tutor, trials = APIRouter(), Tutor(desk), Trials(desk)

    @routes.get("/api/teaching")
    def state(site: str, page: str = "") -> Json:
        return teaching_state(desk, site, page)

    @routes.post("/api/teaching/point")
    def point(pointing: Pointing) -> Json:
        return _logged(desk, tutor.point(pointing))

    @routes.post("/api/teaching/unpoint")
    def unpoint(step: Unpointing) -> Json:
        return _logged(desk, tutor.unpoint(step))

    @routes.post("/api/teaching/field")
    def edit_field(edit: FieldEdit) -> Json:
        return _logged(desk, tutor.edit_field(edit))

    @routes.post("/api/teaching/only")
    def restrict(restriction: Restriction) -> Json:
        return _logged(desk, tutor.restrict(restriction))

    @routes.get("/api/teaching/pages")
    def pages(site: str, part: str = "") -> list[str]:
        return SitePages(desk, site).names(part)

    @routes.post("/api/teaching/choices")
    def choices(click: Click) -> list[str]:
        return SitePages(desk, click.site).choices(click.page, click.element, click.text)

    @routes.get("/api/teaching/trial")
    def trial(site: str, page: str) -> Json:
        return trials.tried(site, page)

    @routes.get("/pointable")
    def pointable(site: str, page: str) -> Response:
        return _inert(saved_page.render_for_pointing(SitePages(desk, site).page(page)))

    return routes


def preview_routes(previews: Previews) -> APIRouter:
    routes = APIRouter()

    @routes.get("/api/preview")
    def state() -> Json:
        return previews.state()

    @routes.post("/api/preview")
    def start(step: Step) -> Json:
        previews.start(step)
        return previews.state()

    return routes
