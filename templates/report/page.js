// Draws the report that is embedded in the page. The entry point is `show`.
// Everything reaches the page through `el`, as text nodes: a spec's text is never parsed as markup.
"use strict";

const report = JSON.parse(document.getElementById("report").textContent);
const [heading, nav, form, query, filters, found, main] =
  ["h1", "nav", "form", "#query", "#filters", "#found", "main"].map((name) => document.querySelector(name));

// Rows are drawn this many at a time, and a contract only when it is opened.
const BATCH = 200;
const PARTS = { description: "descriptions", input_schema: "arguments", output_schema: "results" };

function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const code = (text) => el("code", text);
const dim = (text) => el("span.dim", text);
const number = (value) => value.toLocaleString("en");
const bytes = (n) => (n < 1e4 ? `${number(n)} B` : n < 1e6 ? `${Math.round(n / 1e3)} kB` : `${(n / 1e6).toFixed(2)} MB`);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const badge = (kind, text = kind) => el(`span.badge.${kind}`, text);
const card = (title, ...children) => el("section.card", el("h2", title), ...children);
const row = (cells) => el("tr", cells.map((cell) => el("td", cell)));
const table = (head, rows) => el("table", head.length > 0 && el("tr", head.map((name) => el("th", name))), rows.map(row));
const part = (title, content) => (content ? [el("h3", title), content] : []);
const link = (state, ...children) => Object.assign(el("a", ...children), { href: `#${new URLSearchParams(state)}` });
const toolLink = (name) => link({ view: "tools", tool: name }, code(name));
const template = (value) => code(typeof value === "string" ? value : JSON.stringify(value));
const tagsOf = (tool) => (tool.tags.length ? tool.tags : ["(no tag)"]);

// What a reviewer should look at before signing.
const CONCERNS = {
  "Handle credentials, by an exemption": (tool) => tool.allow_credentials,
  "Are under an allow rule": (tool) => tool.allow,
  "Follow redirects to other origins": (tool) => tool.follow_redirects,
  "Destroy without asking the person": (tool) => tool.effect === "destructive" && !asks(tool),
  "Write without asking the person": (tool) => tool.effect === "write" && !asks(tool),
  "Rely on the filter, with no select": (tool) => !tool.returns.select,
  "Have declared fields withheld": (tool) => tool.withheld.length,
  "Have secret inputs dropped": (tool) => tool.dropped.length,
};

const withheld = [...Map.groupBy(
  report.tools.flatMap((tool) => tool.withheld.map((field) => ({ ...field, tool: tool.name }))),
  (field) => JSON.stringify([field.name, field.reason, field.masked]),
).values()].sort((a, b) => b.length - a.length);

function overview() {
  const figure = (state, value, label) => Object.assign(link(state, el("b", value), label), { className: "card" });
  const reads = report.tools.filter((tool) => tool.effect === "read").length;
  const concerns = Object.entries(CONCERNS).map(([concern, applies]) => {
    const count = report.tools.filter(applies).length;
    return count ? [link({ view: "tools", concern }, concern), number(count)] : [dim(concern), dim("none")];
  });
  const variables = report.variables.map(({ set, purpose }) => [code(set), purpose]);
  const byTag = Map.groupBy(report.tools, (tool) => tagsOf(tool)[0]);
  return [
    el("div.grid.figures",
      figure({ view: "tools" }, number(report.tools.length), `tools, ${number(reads)} of them read-only`),
      figure({ view: "skipped" }, number(report.skipped.length), "operations skipped"),
      figure({ view: "withheld" }, number(withheld.length), "declared fields withheld"),
      figure({ view: "tools", order: "Largest first" }, bytes(sum(report.tools, (tool) => tool.size.total)), "to list every tool")),
    el("div.grid",
      card("Tools that…", table([], concerns)),
      card("What the server reads", variables.length ? table([], variables) : el("p", "No variable."),
        part("Where requests and credentials go", report.servers.length ? table([], report.servers.map((url) => [code(url)])) :
          el("p", "To --base-url; the spec names no server.")),
        part("What this page covers", el("p", "The fields that the spec declares. Other fields, and secrets inside text, " +
          "are judged as replies arrive. The filter is a heuristic: only ", code("select"), " guarantees what comes back.")))),
    el("div.grid",
      chart("Bytes of context, by tag", [...byTag].map(([tag, tools]) => [link({ view: "tools", tag }, tag), tools])),
      chart("Bytes of context, by tool", report.tools.map((tool) => [tool.name, [tool]]), toolLink)),
  ];
}

function chart(title, groups, label = (name) => name) {
  const BARS = 12;
  const size = (tools, key) => sum(tools, (tool) => tool.size[key]);
  groups.sort((a, b) => size(b[1], "total") - size(a[1], "total"));
  const bar = (tools) => el("div.bar", Object.entries(PARTS).map(([key, name]) => {
    const piece = Object.assign(el(`i.${key}`), { title: `${name}: ${bytes(size(tools, key))}` });
    piece.style.width = `${(100 * size(tools, key)) / size(groups[0][1], "total")}%`;
    return piece;
  }));
  const rest = groups.slice(BARS).flatMap(([, tools]) => tools);
  return card(title,
    el("p", Object.entries(PARTS).map(([key, name]) => el(`span.${key}`, `■ ${name}\u2003`))),
    el("div.chart", groups.slice(0, BARS).map(([name, tools]) => [label(name), bar(tools), dim(bytes(size(tools, "total")))])),
    rest.length > 0 && el("p.dim", `${number(groups.length - BARS)} more take ${bytes(size(rest, "total"))}.`));
}

function toolRow(tool, isOnly) {
  const details = el("details.tool", el("summary",
    code(tool.name), el("code.route.dim", tool.operations.join(" → ")),
    tool.allow_credentials && badge("credential", "handles credentials"),
    tool.withheld.length > 0 && badge("withheld", `${tool.withheld.length} withheld`),
    asks(tool) && badge("asks", "asks first"), badge(tool.effect), dim(bytes(tool.size.total))));
  details.addEventListener("toggle", () => details.append(contract(tool)), { once: true });
  details.open = isOnly;
  return details;
}

function contract(tool) {
  const rows = (items, cells) => items.length > 0 && table([], items.map(cells));
  const argument = (a) => [
    [code(a.name), a.required && dim(" required")],
    [a.type, "default" in a && [" = ", template(a.default)]],
    dim(a.wire ? `${a.in}, as ${a.wire}` : a.in),
  ];
  return el("div", el("p.prose", tool.description), el("div.grid",
    el("div",
      part("The model passes", rows(tool.arguments, argument) || dim("Nothing.")),
      part("Other arguments go in the", tool.other_arguments),
      part("The spec's rules are left to the API for", tool.loose && code(tool.loose.join(", "))),
      part("Secret inputs, dropped", rows(tool.dropped, (input) => [code(input.name), input.reason])),
      part("The server adds", rows(tool.adds, (added) => [added.what, code(added.from)])),
      part("The caller needs the scopes", tool.scopes && code(tool.scopes.join(" "))),
      part("The person is asked", tool.confirm),
      part("Its ids come from", tool.ids_from && code(tool.ids_from.join(", "))),
      part("Alias", tool.alias && code(tool.alias)),
      part("Requests", tool.steps.length ? el("ol", tool.steps.map(step)) : code(tool.operations.join(", "))),
      part("The write keeps", tool.keeps),
      part("Pages", tool.paging),
      part("Replies are taken out of", tool.envelope && code(tool.envelope)),
      part("Let through by allow rules", tool.allow && code(tool.allow.join(", "))),
      part("Redirects", tool.follow_redirects && "Followed to other origins, with no credential."),
      part("Handles credentials, because", tool.allow_credentials)),
    el("div", part("Comes back", reply(tool)))));
}

// A step that may be skipped does not always ask.
function asks(tool) {
  return Boolean(tool.confirm) || tool.steps.some(({ confirm, when }) => confirm && !when);
}

function step({ id, operation, arguments: given, for_each, when, confirm, paging, accept, read_only, poll, require }) {
  return el("li", code(`${id} = ${operation}`),
    Object.entries(given).map(([name, value]) => el("div.dim", `${name}: `, template(value))),
    for_each && el("div", "For each of ", code(for_each)), when && el("div", "Only if ", code(when)),
    confirm && el("div", "Asks ", code(confirm)), paging && el("div", `Pages ${paging}`),
    accept && el("div", `Accepts ${accept.join(", ")}`), read_only && el("div", "Only reads, as the curation says"),
    poll && el("div", `Repeats ${poll}`), require && el("div", "Requires ", code(require)));
}

function reply({ returns, withheld }) {
  const select = returns.select && el("p", "Only ", code(returns.select.join(", ")));
  if (returns.output) {
    const output = el("code.prose", JSON.stringify(returns.output, null, "\u00a0\u00a0"));
    return el("div", el("p", output), select, el("p.dim", "The replies are filtered before this reads them."));
  }
  const marks = new Map();
  for (const path of returns.left_out ?? []) marks.set(path, { kind: "left", text: "left out", gone: true });
  for (const path of returns.allowed ?? []) marks.set(path, { kind: "unfiltered", text: "unfiltered", alerts: true });
  for (const { path, also = [], masked, reason } of withheld) {
    const kind = masked ? "masked" : "withheld";
    for (const each of [path, ...also]) marks.set(each, { kind, text: kind, reason, gone: !masked, alerts: true });
  }
  const fields = tree(returns.fields, marks);
  return el("div",
    returns.headers && el("p", "Headers ", code(returns.headers.join(", "))),
    select,
    fields.length ? el("div.tree", branches(fields)) : el("p.dim", "The spec declares no fields."),
    returns.abridged && el("p.dim", returns.partly_searched
      ? "Deeper fields are filtered by the same rules, but not shown."
      : "Of the deeper fields, only withheld ones are shown."));
}

// Nests dotted paths. A field that is marked opens the branches above it.
function tree(fields, marks) {
  const root = { children: new Map() };
  for (const [path, type] of Object.entries(fields)) {
    const mark = marks.get(path);
    let node = root;
    for (const name of path.split(".")) {
      if (!node.children.has(name)) node.children.set(name, { name, children: new Map(), alerts: false });
      node = node.children.get(name);
      node.alerts ||= Boolean(mark?.alerts);
    }
    Object.assign(node, { type, mark });
  }
  return [...root.children.values()];
}

function branches(nodes) {
  const rank = (node) => (node.alerts ? 0 : node.mark ? 2 : 1);
  return nodes.sort((a, b) => rank(a) - rank(b)).map(({ name, type, mark, children, alerts }) => {
    const label = el(mark?.gone ? "span.gone" : "span", code(name), " ", dim(type), " ",
      mark && [badge(mark.kind, mark.text), " ", mark.reason]);
    if (!children.size) return el("div.leaf", label);
    return Object.assign(el("details", el("summary", label), branches([...children.values()])), { open: alerts });
  });
}

function withheldRow(uses) {
  const NAMED = 3;
  const [{ name, reason, masked }] = uses;
  const more = uses.length > NAMED && link({ view: "tools", field: name }, `all ${number(uses.length)}`);
  return row([code(name), badge(masked ? "masked" : "withheld"), reason,
    [uses.slice(0, NAMED).map((use) => el("div", toolLink(use.tool))), more]]);
}

// A view lists `items`. Each filter gives the values that an item has, for a menu or for links alone.
const VIEWS = {
  overview: { title: "Overview" },
  tools: {
    title: "Tools", items: report.tools, draw: toolRow,
    text: (tool) => [tool.name, tool.alias, tool.operations, tool.description, tool.arguments.map((a) => a.name),
      tool.withheld.map((field) => [field.path, field.reason])],
    menus: {
      effect: (tool) => [tool.effect],
      tag: tagsOf,
      concern: (tool) => Object.keys(CONCERNS).filter((concern) => CONCERNS[concern](tool)),
    },
    links: { tool: (tool) => [tool.name], field: (tool) => tool.withheld.map((field) => field.name) },
  },
  withheld: {
    title: "Withheld fields", items: withheld, draw: withheldRow, head: ["Field", "", "Reason", "Tools"],
    text: (uses) => uses.map((use) => [use.path, use.reason, use.tool]),
  },
  skipped: {
    title: "Skipped", items: report.skipped, head: ["Operation", "Kind", "Reason"],
    draw: (skipped) => row([code(skipped.operation), badge(skipped.kind), skipped.reason]),
    text: Object.values, menus: { kind: (skipped) => [skipped.kind] },
  },
  warnings: {
    title: "Warnings", items: report.warnings, head: ["Where", "Warning", "Next step"],
    draw: (w) => row([w.tool ? toolLink(w.tool) : code([w.file, w.line ?? w.pointer].filter(Boolean).join(":")), w.message, w.help]),
    text: Object.values,
  },
};

function list(view, state) {
  view.texts ??= view.items.map((item) => view.text(item).flat(3).join(" ").toLowerCase());
  const words = (state.get("q") ?? "").toLowerCase().split(/\s+/);
  const chosen = Object.entries({ ...view.menus, ...view.links }).filter(([key]) => state.get(key));
  const items = view.items.filter((item, index) =>
    words.every((word) => view.texts[index].includes(word)) &&
    chosen.every(([key, values]) => values(item).includes(state.get(key))));
  if (state.get("order") && view === VIEWS.tools) items.sort((a, b) => b.size.total - a.size.total);
  found.value = `${number(items.length)} of ${number(view.items.length)}`;
  if (!items.length) return [el("p.dim", "Nothing here.")];

  const holder = view.head ? table(view.head, []) : el("div");
  const more = el("button", "Show more");
  let drawn = 0;
  more.onclick = () => {
    holder.append(...items.slice(drawn, (drawn += BATCH)).map((item) => view.draw(item, items.length === 1)));
    more.hidden = drawn >= items.length;
  };
  more.onclick();
  return [view.head ? el("div.card", holder) : holder, more];
}

function menu(name, blank, values, state) {
  const select = el("select", new Option(blank, ""), [...new Set(values)].sort().map((value) => new Option(value, value)));
  return Object.assign(select, { name, ariaLabel: name, value: state.get(name) ?? "" });
}

// The address holds the view and its filters, so that a finding can be linked to.
function show() {
  const state = new URLSearchParams(location.hash.slice(1));
  const name = Object.hasOwn(VIEWS, state.get("view")) ? state.get("view") : "overview";
  const view = VIEWS[name];
  nav.replaceChildren(...Object.entries(VIEWS).map(([key, { title, items }]) =>
    Object.assign(link({ view: key }, title, items && ` (${number(items.length)})`), { ariaCurrent: key === name ? "page" : null })));
  form.hidden = !view.items;
  query.value = state.get("q") ?? "";
  filters.replaceChildren(
    ...Object.entries(view.menus ?? {}).map(([key, values]) => menu(key, `Any ${key}`, view.items.flatMap(values), state)),
    ...Object.keys(view.links ?? {}).filter((key) => state.has(key)).map((key) => menu(key, `Any ${key}`, [state.get(key)], state)),
    ...(view === VIEWS.tools ? [menu("order", "Spec's order", ["Largest first"], state)] : []));
  main.replaceChildren(...(view.items ? list(view, state) : overview()));
  form.oninput = ({ target }) => {
    state.set(target.name || "q", target.value);
    history.replaceState(null, "", `#${state}`);
    main.replaceChildren(...list(view, state));
  };
}

heading.textContent = report.title || report.name;
document.title = `${heading.textContent}: MCP server review`;
form.onsubmit = (event) => event.preventDefault();
addEventListener("hashchange", show);
show();
