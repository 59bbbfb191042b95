"""The HTML report works in a real browser, for a small server and for all of GitHub.

Screenshots are left in target/report-pages.
"""

from __future__ import annotations

import json

from playwright.sync_api import Page, expect, sync_playwright

from support import ROOT, TARGET, Word, binary, chromium, inspect, run, spec

PAGES = TARGET / "report-pages"


def open_report(page: Page, name: str, *source: Word) -> None:
    file = PAGES / f"{name}.html"
    file.write_text(run(binary("openapi2mcp"), "inspect", *source, "--format", "html"))
    page.goto(file.as_uri())


def photograph(page: Page, name: str) -> None:
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} scrolls sideways"
    page.screenshot(path=PAGES / f"{name}.png")


def go_to(page: Page, view: str) -> None:
    page.locator("nav a", has_text=view).click()
    expect(page.locator("nav [aria-current]")).to_contain_text(view)


def check_shop(page: Page) -> None:
    shop = ROOT / "examples/shop"
    open_report(page, "shop", shop / "openapi.yaml", "--curation", shop / "curation.yaml")
    expect(page.locator("main")).to_contain_text("SHOP_TOKEN")
    photograph(page, "shop-overview")
    page.get_by_role("link", name="get_order").click()
    expect(page.locator(".tree .gone", has_text="notes")).to_contain_text("the curation says so")
    photograph(page, "shop-reply")
    go_to(page, "Tools")
    page.get_by_role("searchbox").fill("refund_order")
    expect(page.locator(".tool li")).to_have_count(3)
    photograph(page, "shop-task")
    go_to(page, "Skipped")
    page.get_by_label("kind").select_option("excluded")
    expect(page.locator("main .badge").first).to_have_text("excluded")
    expect(page.locator("main .badge.credential")).to_have_count(0)


def check_github(page: Page) -> None:
    tools = inspect(spec("github"))["tools"]
    open_report(page, "github", spec("github"))
    expect(page.locator(".bar")).to_have_count(24)
    photograph(page, "github-overview")
    go_to(page, "Withheld")
    photograph(page, "github-withheld")
    go_to(page, "Tools")
    # The page stays quick by drawing a part of the list, and no contract until it is opened.
    assert page.locator("body *").count() < 3000
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".tool")).to_have_count(400)
    page.get_by_label("effect").select_option("destructive")
    destructive = sum(tool["effect"] == "destructive" for tool in tools)
    expect(page.locator("#found")).to_have_text(f"{destructive:,} of {len(tools):,}")
    page.reload()
    expect(page.get_by_label("effect")).to_have_value("destructive")
    photograph(page, "github-tools")
    page.set_viewport_size({"width": 400, "height": 900})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{(PAGES / 'github.html').as_uri()}#view=tools&tool=repos_get")
    expect(page.locator(".tree")).to_contain_text("temp_clone_token")
    photograph(page, "github-narrow")


def check_text_stays_text(page: Page) -> None:
    markup = "</script><mark>$&</mark><!--"
    reply = {"description": "", "content": {"application/json": {"schema": {"properties": {markup: {}}}}}}
    paths = {"/notes": {"get": {"tags": [markup], "responses": {"200": reply}}}}
    file = PAGES / "markup.json"
    file.write_text(json.dumps({"openapi": "3.0.3", "info": {"title": markup, "version": "1"}, "paths": paths}))
    open_report(page, "markup", file)
    expect(page.locator("h1")).to_have_text(markup)
    page.get_by_role("link", name=markup).click()
    expect(page.locator(".tree code")).to_have_text(markup)
    expect(page.locator("mark")).to_have_count(0)


def main() -> None:
    PAGES.mkdir(parents=True, exist_ok=True)
    faults: list[str] = []
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium(), args=offline)
        for check in (check_shop, check_github, check_text_stays_text):
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", lambda message: faults.append(message.text))
            page.on("request", lambda sent: None if sent.url.startswith(PAGES.as_uri()) else faults.append(sent.url))
            check(page)
            assert not faults, faults
            print(f"{check.__name__}: ok")


if __name__ == "__main__":
    main()
