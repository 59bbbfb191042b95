"""The HTML report works in a real browser, for a small server and for all of GitHub.

Screenshots and a printed review are left in target/report-pages.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from playwright.sync_api import Page, expect, sync_playwright

from support import ROOT, TARGET, Json, Word, binary, chromium, inspect, run, spec

PAGES = TARGET / "report-pages"
SHOP = ROOT / "examples/shop"

# The words of up to 20 letters that are drawn on more than one line.
BROKEN_WORDS = """() => {
  const [broken, texts] = [[], document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)];
  while (texts.nextNode()) {
    const node = texts.currentNode;
    if (node.parentElement.closest("script, style, .hash")) continue;
    for (const word of node.data.matchAll(/\\b[a-z]{2,20}\\b/gi)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


def write_report(name: str, *source: Word) -> str:
    file = PAGES / f"{name}.html"
    file.write_text(run(binary("openapi2mcp"), "inspect", *source, "--format", "html"))
    return file.as_uri()


@cache
def shop() -> str:
    return write_report("shop", SHOP / "openapi.yaml", "--curation", SHOP / "curation.yaml")


@cache
def github() -> str:
    return write_report("github", spec("github"))


@cache
def github_tools() -> list[Json]:
    return list(inspect(spec("github"))["tools"])


def report_of(name: str, paths: Json, title: str = "Test", **schemas: Json) -> str:
    file = PAGES / f"{name}.json"
    info = {"title": title, "version": "1"}
    file.write_text(json.dumps({"openapi": "3.0.3", "info": info, "paths": paths, "components": {"schemas": schemas}}))
    return write_report(name, file)


def replying(schema: Json) -> Json:
    return {"responses": {"200": {"description": "", "content": {"application/json": {"schema": schema}}}}}


def photograph(page: Page, name: str) -> None:
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} scrolls sideways"
    page.screenshot(path=PAGES / f"{name}.png")


def go_to(page: Page, view: str) -> None:
    page.locator("nav a", has_text=view).click()
    expect(page.locator("nav [aria-current]")).to_contain_text(view)


def expect_found(page: Page, count: int) -> None:
    assert count > 0
    expect(page.locator("#found")).to_have_text(f"{count:,} of {len(github_tools()):,}")


def returns_field(document: Json, route: str, is_wanted: Callable[[str], bool]) -> bool:
    """Whether a successful reply has such a property at any depth, by the spec alone."""
    method, path = route.split(" ")
    replies = document["paths"][path][method.lower()]["responses"]
    pending: list[Any] = [reply for status, reply in replies.items() if status.startswith("2")]
    followed = set()
    while pending:
        node = pending.pop()
        if not isinstance(node, dict):
            continue
        if (reference := node.get("$ref")) and reference not in followed:
            followed.add(reference)
            _, section, kind, name = reference.split("/")
            pending.append(document[section][kind][name])
        if any(map(is_wanted, node.get("properties", {}))):
            return True
        pending += [*node.get("properties", {}).values(), *node.get("content", {}).values()]
        pending += [node.get(key) for key in ("schema", "items", "additionalProperties")]
        pending += [branch for key in ("allOf", "anyOf", "oneOf") for branch in node.get(key, [])]
    return False


def check_shop(page: Page) -> None:
    page.goto(shop())
    main = page.locator("main")
    expect(main).to_contain_text("SHOP_TOKEN")
    photograph(page, "shop-overview")
    page.get_by_role("link", name="get_order").click()
    expect(page.locator(".tree .leaf", has_text="notes")).to_contain_text("the curation says so")
    photograph(page, "shop-reply")
    go_to(page, "Tools")
    page.get_by_role("searchbox").fill("refund_order")
    expect(page.locator(".tool li")).to_have_count(3)
    page.get_by_role("searchbox").fill("track_order")
    expect(page.locator("h3:text-is('Servers') + div code")).to_have_count(2)
    photograph(page, "shop-task")
    go_to(page, "Skipped")
    page.get_by_label("kind").select_option("excluded")
    expect(page.locator("main .badge.credential")).to_have_count(0)
    expect(page.locator("tr", has_text="/admin/").first).to_contain_text("exclude: [{path: /admin/**}]")
    go_to(page, "Resources")
    for text in ("Amounts are in cents", "shop://orders/{id}", "triage", "Say whether the order can be refunded"):
        expect(main).to_contain_text(text)
    assert str(ROOT) not in page.content()


def check_search(page: Page) -> None:
    document = json.loads(spec("github").read_text())
    page.goto(f"{github()}#view=tools&in=returns")
    for query, is_wanted in (('"email"', "email".__eq__), ("email", lambda name: "email" in name.lower())):
        wanted = [own["name"] for own in github_tools() if returns_field(document, own["operations"][0], is_wanted)]
        page.get_by_role("searchbox").fill(query)
        page.get_by_role("button", name="Show all").click()
        found = page.locator(".tool .name").all_text_contents()
        assert found == wanted, set(found) ^ set(wanted)
        print(f"{query}: {len(found)} tools")
    expect(page.locator("main .notice").first).to_contain_text("declare no fields")
    page.locator("[data-tool=repos_get] > summary").click()
    expect(page.locator(".match", has_text="email").first).to_be_visible()
    photograph(page, "github-search")

    page.get_by_label("search in").select_option("arguments")
    expect(page.locator("[data-tool=repos_get]")).to_have_count(0)
    expect(page.locator("[data-tool=git_create_commit] .why")).to_contain_text("takes author.email")
    page.goto(f"{github()}#view=tools&in=returns&q=temp_clone_token")
    expect(page.locator(".tool")).to_have_count(0)
    page.get_by_role("link", name="by withheld fields").click()
    expect(page.locator("[data-tool=repos_get]")).to_be_visible()
    assert (PAGES / "github.html").stat().st_size < 2_500_000


def check_depth(page: Page) -> None:
    """A field lies past a billion paths and a loop, and another past what a report has room for."""

    def level(number: int) -> Json:
        return {"$ref": f"#/components/schemas/L{number}"}

    levels = {f"L{n}": {"properties": {"a": level(n + 1), "b": level(n + 1), "top": level(0)}} for n in range(30)}
    paths = {"/tree": {"get": replying(level(0))}}
    report = report_of("deep", paths, "Deep", **levels, L30={"properties": {"needle": {"type": "string"}}})
    for query in ("needle", "b.needle"):
        page.goto(f"{report}#view=tools&q={query}")
        expect(page.locator(".match", has_text="needle").first).to_be_visible()

    cut = PAGES / "cut.html"
    last = '[{"name":"needle","type":"string"}]'
    cut.write_text((PAGES / "deep.html").read_text().replace(last, "null"))
    page.goto(f"{cut.as_uri()}#view=tools&q=needle")
    expect(page.locator("main .notice")).to_contain_text("are abridged in this report (1)")


def check_filters(page: Page) -> None:
    routes = [tool["operations"][0] for tool in github_tools()]
    page.goto(github())
    expect(page.locator(".bar")).to_have_count(24)
    photograph(page, "github-overview")
    page.get_by_role("link", name="Destroy or overwrite", exact=True).click()
    expect_found(page, sum(tool["effect"] == "destructive" for tool in github_tools()))
    page.get_by_label("concern").select_option("Overwrite, by PUT or PATCH")
    overwriting = sum(route.startswith(("PUT", "PATCH")) for route in routes)
    expect_found(page, overwriting)
    page.get_by_label("method").select_option("PUT")
    page.get_by_label("path").press_sequentially("/orgs/*/teams/**")
    expect_found(page, sum(route.startswith("PUT /orgs/{org}/teams/") for route in routes))
    photograph(page, "github-filters")
    # Each filter is one step back, however many keys it took.
    page.go_back()
    expect_found(page, sum(route.startswith("PUT") for route in routes))
    expect(page.get_by_label("path")).to_have_value("")
    page.go_back()
    expect_found(page, overwriting)
    page.goto(f"{github()}#view=tools&server=https://uploads.github.com")
    expect(page.locator(".contract")).to_contain_text("https://uploads.github.com")
    go_to(page, "Resources")
    expect(page.locator("main .prose")).to_contain_text("GitHub")
    assert str(spec("github").parent) not in page.content()


def check_keyboard_and_address(page: Page) -> None:
    page.goto(github())
    tab = page.locator("nav a", has_text="Tools")
    tab.press("Enter")
    expect(page.locator(".more")).to_contain_text("Only the first 200")
    expect(tab).to_be_focused()
    # The page stays quick by drawing a part of the list, and no contract until it is opened.
    expect(page.locator(".contract")).to_have_count(0)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator(".tool")).to_have_count(400)
    expect(page.locator(".tool > summary").nth(200)).to_be_focused()
    page.keyboard.press("Enter")
    name = github_tools()[200]["name"]
    expect(page).to_have_url(re.compile(f"open={name}$"))
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator(f"[data-tool={name}] .prose")).to_be_in_viewport()


def check_phone(page: Page) -> None:
    page.set_viewport_size({"width": 375, "height": 667})
    for name, report in (("shop", shop()), ("github", github())):
        for view in ("tools", "withheld", "skipped", "offers", "warnings", "sources", "overview"):
            page.goto(f"{report}#view={view}")
            assert not (broken := page.evaluate(BROKEN_WORDS)), (name, view, broken)
            photograph(page, f"phone-{name}-{view}")
    page.emulate_media(color_scheme="dark")
    page.locator(".chart a").last.click()
    expect(page.locator(".tool > summary")).to_be_in_viewport(ratio=1)
    assert page.evaluate("scrollY") == 0
    assert not (broken := page.evaluate(BROKEN_WORDS)), broken
    photograph(page, "phone-github-tool")


def check_print(page: Page) -> None:
    paper = page.locator("#paper")
    page.goto(shop())
    page.evaluate("addEventListener('beforeprint', () => { window.printed = paper.textContent })")
    page.pdf(path=PAGES / "shop.pdf")
    printed = page.evaluate("printed")
    digest = hashlib.sha256((SHOP / "openapi.yaml").read_bytes()).hexdigest()
    generator = run(binary("openapi2mcp"), "--version").strip()
    for text in (digest, generator, (SHOP / "curation.yaml").read_text(), "order = GET /orders/{id}", "triage"):
        assert text in printed, text

    # Laying out some hundred pages is slow, so these are only built.
    page.goto(f"{github()}#view=tools")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(paper.locator(".contract")).to_have_count(len(github_tools()))
    version = json.loads(spec("github").read_text())["info"]["version"]
    expect(paper.locator("table").first).to_contain_text(f"version {version}")
    page.goto(f"{github()}#view=tools&method=DELETE&path=/gists")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(paper.locator(".notice").first).to_contain_text("a part of the review. Tools: 3 of")
    expect(page.locator(".contract:visible")).to_have_count(3)


def check_text_stays_text(page: Page) -> None:
    markup = "</script><mark>$&</mark><!--"
    paths = {"/notes": {"get": {"tags": [markup], **replying({"properties": {markup: {}}})}}}
    page.goto(report_of("markup", paths, markup))
    expect(page.locator("h1")).to_have_text(markup)
    page.get_by_role("link", name=markup).click()
    expect(page.locator(".tree code")).to_have_text(markup)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("mark")).to_have_count(0)


CHECKS = (
    check_shop,
    check_search,
    check_depth,
    check_filters,
    check_keyboard_and_address,
    check_phone,
    check_print,
    check_text_stays_text,
)


def main() -> None:
    PAGES.mkdir(parents=True, exist_ok=True)
    faults: list[str] = []
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium(), args=offline)
        for check in CHECKS:
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", lambda message: faults.append(message.text))
            page.on("request", lambda sent: None if sent.url.startswith(PAGES.as_uri()) else faults.append(sent.url))
            check(page)
            page.close()
            assert not faults, faults
            print(f"{check.__name__}: ok")


if __name__ == "__main__":
    main()
