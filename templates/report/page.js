// The entry point. The address holds the view, its filters and the open tools, so that a finding can be linked to.

import { report, reportTitle } from "./data.js";
import { append, el, fill, headedTable, link, number } from "./dom.js";
import { printed } from "./print.js";
import { filtersOf, VIEWS, viewName } from "./views.js";

/** @import { Child } from "./dom.js" */
/** @import { Control, Listing, View } from "./views.js" */

// Rows are drawn this many at a time, and a contract only when it is opened.
const BATCH = 200;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const [nav, form, main, paper] = ["views", "search", "view", "paper"].map(byId);

const address = () => new URLSearchParams(location.hash.slice(1));

/** The view that the form has the controls of. */
let formView = "";
/**
 * The box that is being typed in. Its changes share one entry of the history.
 * @type {EventTarget | null}
 */
let typedIn = null;
let printsAll = false;

function show() {
  const state = address();
  const name = viewName(state);
  const view = VIEWS[name];
  for (const [index, key] of Object.keys(VIEWS).entries()) {
    nav.children[index].ariaCurrent = key === name ? "page" : null;
  }
  if (formView !== name) fill(byId("controls"), view.controls?.map(control));
  formView = name;
  form.hidden = !view.list || state.has("tool");
  byId("filters").hidden = !view.controls;
  for (const input of form.querySelectorAll("input, select")) setInput(input, state);
  main.ariaLabel = view.title;
  drawView(view, state);
}

/** @param {Control} control */
function control({ name, label = name, blank, options }) {
  const choices = options && [["", blank], ...options].map(([value, text]) => new Option(text, value));
  const input = choices ? el("select", choices) : Object.assign(el("input"), { placeholder: blank });
  return Object.assign(input, { name, ariaLabel: label });
}

/** @type {(input: Element, state: URLSearchParams) => void} */
function setInput(input, state) {
  if (!(input instanceof HTMLInputElement || input instanceof HTMLSelectElement)) return;
  const value = state.get(input.name) ?? "";
  input.value = value;
  // A filter from an older report's link still applies, so it must be seen.
  if (input instanceof HTMLSelectElement && input.value !== value) input.add(new Option(value, value, false, true));
}

/** @type {(view: View, state: URLSearchParams) => void} */
function drawView(view, state) {
  if (!view.list) return fill(main, view.draw?.());
  const listing = view.list(state);
  const total = number(view.count ?? 0);
  const { length: set } = filtersOf(state).filter(([key]) => key !== "q");
  byId("filters-title").textContent = set ? `Filters (${set} set)` : "Filters";
  byId("found").textContent = `${number(listing.rows.length)} of ${total}`;
  fill(main, [
    state.has("tool") && el("p", link({ view: "tools" }, `← All tools (${total})`)),
    listing.note,
    listing.rows.length ? batches(view, listing) : el("p.dim", "Nothing here."),
  ]);
}

/** @type {(view: View, listing: Listing) => Child} */
function batches({ head }, { rows, lastOpen = -1 }) {
  const holder = el(head ? "tbody" : "div");
  const [more, all, shown] = [el("button", "Show more"), el("button", "Show all"), el("span.notice")];
  const footer = el("p.more", shown, more, all);

  /** @param {number} count */
  function drawUpTo(count) {
    const added = rows.slice(holder.childElementCount, count).map((draw) => draw());
    append(holder, added);
    shown.textContent = `Only the first ${number(count)} of ${number(rows.length)} are shown.`;
    footer.hidden = count >= rows.length;
    return added;
  }

  /** @param {number} count */
  function extend(count) {
    const [first] = drawUpTo(count);
    history.replaceState({ rows: count }, "");
    const summary = first.querySelector("summary");
    if (!summary) first.tabIndex = -1;
    (summary ?? first).focus();
  }

  more.onclick = () => extend(holder.childElementCount + BATCH);
  all.onclick = () => extend(rows.length);
  drawUpTo(Math.max(history.state?.rows ?? 0, BATCH, lastOpen + 1));
  return [head ? el("div.card", headedTable(head, holder)) : holder, footer];
}

/** After a link, the page starts at its top or at the open tool. After Back, the browser restores its place. */
function arrive() {
  const isNew = history.state === null;
  if (isNew) history.replaceState({}, "");
  const focused = document.activeElement;
  typedIn = null;
  show();
  if (!focused?.isConnected) main.focus({ preventScroll: true });
  if (!isNew) return;
  scrollTo(0, 0);
  const tool = main.querySelector(`[data-tool="${CSS.escape(address().getAll("open").at(-1) ?? "")}"]`);
  tool?.scrollIntoView();
  tool?.querySelector("summary")?.focus({ preventScroll: true });
}

/** @param {Event} event */
function filter({ target }) {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  const state = address();
  state.delete("open");
  if (target.value) state.set(target.name, target.value);
  else state.delete(target.name);
  if (typedIn === target) history.replaceState({}, "", `#${state}`);
  else history.pushState({}, "", `#${state}`);
  typedIn = target instanceof HTMLInputElement ? target : null;
  drawView(VIEWS[viewName(state)], state);
}

/** @param {Event} event */
function recordOpenTool({ target }) {
  if (!(target instanceof HTMLDetailsElement) || !target.dataset.tool || !target.isConnected) return;
  const [state, name] = [address(), target.dataset.tool];
  if (state.has("tool") || state.has("open", name) === target.open) return;
  if (target.open) state.append("open", name);
  else state.delete("open", name);
  history.replaceState(history.state, "", `#${state}`);
}

function start() {
  const spec = report.sources.find(({ role }) => role === "spec");
  byId("title").textContent = reportTitle;
  document.title = `${reportTitle}: MCP server review`;
  byId("origin").textContent =
    `${spec?.version ? `Version ${spec.version}. ` : ""}MCP server review, by ${report.generator}`;
  for (const [view, { title, count }] of Object.entries(VIEWS)) {
    nav.append(link({ view }, title, count !== undefined && ` (${number(count)})`));
  }
  byId("filters").toggleAttribute("open", matchMedia("(min-width: 40rem)").matches);

  form.addEventListener("input", filter);
  form.addEventListener("change", () => {
    typedIn = null;
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  main.addEventListener("toggle", recordOpenTool, { capture: true });
  byId("print").addEventListener("click", () => {
    printsAll = true;
    print();
  });
  addEventListener("beforeprint", () => fill(paper, printed(printsAll ? new URLSearchParams() : address())));
  addEventListener("afterprint", () => {
    printsAll = false;
    paper.replaceChildren();
  });
  addEventListener("popstate", arrive);
  arrive();
}

start();
