"""Users' journeys in Chromium, against `castbook serve` on loopback. Any console error fails the test."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cbr import Castbook
from tests.api.pages.shop import ODD_DEFECT, ODD_FEATURE, ODD_ID, ODD_NOTE, fill
from tests.api.processes import server
from tests.records.files import picture

PATIENCE = 120_000  # ms; the first question of all compiles the kernels
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        skip_outside_ci("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser:
        yield browser


@pytest.fixture(scope="module")
def foundry(sample_file, tmp_path_factory):
    """The address of the sample, with the awkward records added."""
    path = shutil.copy(sample_file, tmp_path_factory.mktemp("served") / "foundry.db")
    with Castbook(path) as book:
        fill(book)
    with server(path) as process:
        yield process.address


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def title(page):
    return page.get_by_role("heading", level=1)


def test_import_with_a_corrected_role(browser, page, tmp_path):
    (tmp_path / "erp.csv").write_text("Part No.;Features;Drawing\n007;rib;cover\n008;boss;cover\n")
    with server(tmp_path / "new.db") as process:
        page.goto(process.address)
        expect(title(page)).to_have_text("Welcome to Castbook")
        page.locator("[type=file]").set_input_files(tmp_path / "erp.csv")
        press(page, "Check the file")
        page.get_by_label("Role of Drawing").select_option("name")
        press(page, "Check again")
        expect(page.get_by_text("Your choice")).to_be_visible()
        press(page, "Import")
        follow(page, "Browse the parts")
        follow(page, "007")
        expect(title(page)).to_have_text("007 cover")
        page.close()  # or it would still be loading when its server ends


def test_review_by_keyboard_and_follow_a_risk_to_its_episode_and_cure(page, foundry):
    page.goto(foundry)
    page.get_by_label("Features", exact=True).focus()
    for typed, feature in (
        ("gs-52", "material: GS-52"),
        ("no-b", "process: no-bake sand"),
        ("sharp", "sharp inside corner"),
    ):
        page.keyboard.type(typed)
        expect(page.get_by_role("option", name="part")).to_have_text([re.compile(feature)])
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
    for feature in ("through hole", "boss", "slot"):
        page.keyboard.type(feature)
        page.keyboard.press("Enter")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?f=material.*sharp\+inside\+corner&f=through\+hole&f=boss$"))

    expect(page.locator("#similar li")).to_have_count(10)
    expect(page.locator("#price")).to_contain_text("EUR")
    page.get_by_label("Without").select_option("sharp inside corner")
    press(page, "Compare")
    expect(page.locator("#what-if tr", has_text="hot tear")).to_contain_text("▼")

    risk = page.locator("#risks details").first
    expect(risk.locator("summary")).to_contain_text("hot tear")
    risk.get_by_role("link", name="RUN-").first.click()
    expect(title(page)).to_contain_text("hot tear")
    cure = page.locator("dt:text-is('Cure') + dd a")
    name = cure.inner_text()
    cure.click()
    expect(title(page)).to_have_text(f"{name} cure")


def test_a_review_prints_its_answers_without_the_forms(page, foundry):
    page.goto(f"{foundry}/?part=VB-1001")
    page.emulate_media(media="print")
    expect(page.locator("#risks summary").first).to_be_visible()
    expect(page.locator(".on-paper")).to_contain_text("through hole", use_inner_text=True)
    expect(page.locator("nav:visible, input:visible, button:visible")).to_have_count(0)


def test_recording_an_outcome_changes_the_ranking(page, foundry):
    def record(cure):
        page.locator("#record").get_by_label("Cure tried").fill(cure)
        page.keyboard.press("Enter")
        expect(page.locator("#unverified")).to_contain_text(cure)

    def ranking():
        return page.locator("#cures summary > .grow")

    page.goto(f"{foundry}/postmortem?defect=flash&part=CV-1001")
    record("reface the parting line")
    press(page, "It failed")
    expect(page.locator("#unverified")).to_have_count(0)
    expect(ranking().first).to_contain_text("weight or clamp the mould")

    record("close with more force")
    press(page, "It worked")
    expect(ranking().first).to_contain_text("close with more force")


def test_walk_the_tree(page, foundry):
    page.goto(f"{foundry}/clusters")
    branch = page.locator(".tree li li").first
    expect(branch.get_by_role("button")).to_have_attribute("aria-expanded", "false")
    expect(branch.locator("li")).to_have_count(0)
    branch.get_by_role("button").press("Enter")
    child = branch.locator("li a").first
    name = child.locator("span").inner_text()
    child.click()

    expect(page.locator("#chosen h2")).to_have_text(name)
    expect(page.locator(".tree [aria-current] span")).to_have_text(name)
    member = page.locator("#members tbody a").first
    part = member.inner_text()
    member.click()
    expect(title(page)).to_contain_text(part)


def test_markup_stays_text_and_an_odd_id_links(page, foundry, tmp_path):
    page.goto(foundry)
    page.get_by_label("Features", exact=True).fill("injected")
    page.get_by_role("option", name=ODD_FEATURE).click()
    expect(page.locator(".picker .chip")).to_have_text(ODD_FEATURE)
    expect(page.locator(".injected")).to_have_count(0)
    press(page, "Review")
    follow(page.locator("#similar"), ODD_ID)
    expect(title(page)).to_have_text(f"{ODD_ID} {ODD_NOTE}")
    follow(page, "E/1 #")
    expect(page.locator(".prose")).to_have_text(ODD_NOTE)

    page.locator("[type=file]").set_input_files({"name": "lap.png", "mimeType": "image/png", "buffer": picture()})
    press(page, "Attach")
    expect(page.get_by_role("link", name="Open lap.png")).to_be_visible()
    follow(page, ODD_DEFECT)
    expect(page.locator(".gallery img")).to_have_js_property("naturalWidth", 480)
    expect(page.locator(".injected")).to_have_count(0)


def test_a_cad_model_fills_the_form_for_the_designer_to_correct(page, foundry, tmp_path):
    try:
        from tests.cad.solids import paper_design, save
    except ImportError:
        skip_outside_ci("the cad extra is not installed")
    save(paper_design(4), tmp_path / "design.step")
    page.goto(foundry)
    page.get_by_text("Or from a CAD file").click()
    page.locator("[type=file]").set_input_files(tmp_path / "design.step")
    press(page, "Read the model")
    press(page, "Remove blind hole")
    press(page, "Review")
    expect(page).to_have_url(re.compile(r"^(?!.*blind).*f=top\+face\+pocket.*m\.length="))
    expect(page.locator("#similar li").first).to_be_visible()


def test_every_section_fits_a_tablet(page, foundry):
    page.set_viewport_size({"width": 768, "height": 1024})
    for address in (
        "?part=VB-1001",
        "postmortem?defect=misrun",
        "clusters",
        "parts",
        "families",
        "demand",
        "reference",
    ):
        page.goto(f"{foundry}/{address}")
        expect(page.locator("[data-waiting]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, address


def test_an_edit_survives_a_new_sign_in_and_a_colleague_and_can_be_undone(browser, five_designs):
    five_designs.record("1", "scab", episode="NCR-9")
    token = five_designs.add_user("quality", "write").token
    with server(five_designs.path) as served, browser.new_context() as context:
        page = context.new_page()

        def sign_in():
            page.get_by_label("Token").fill(token)
            press(page, "Sign in")

        page.goto(f"{served.address}/episode/edit?id=NCR-9")
        sign_in()
        page.get_by_label("Notes").fill("two\nlines")
        context.clear_cookies()
        five_designs.update_episode("NCR-9", notes="theirs", outcome="failed")
        press(page, "Save")
        sign_in()
        expect(page.get_by_text("Somebody changed the same fields")).to_be_visible()
        press(page, "Save")
        expect(page.get_by_text("Saved.")).to_be_visible()
        assert (five_designs.episode("NCR-9").notes, five_designs.episode("NCR-9").outcome) == ("two\nlines", "failed")

        page.locator("#history summary", has_text="quality").click()
        page.locator("#history details[open]").get_by_role("link").click()
        page.on("dialog", lambda dialog: dialog.accept())
        press(page, "Undo")
        expect(page.get_by_text("Undone by")).to_be_visible()
    assert five_designs.episode("NCR-9").notes == "theirs"
