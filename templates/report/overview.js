// The first view: figures, what deserves a look, and where the context's bytes go.

import { BLIND_SPOTS, CHANGES, EXPOSURES, tagsOf, tallied } from "./concerns.js";
import { report } from "./data.js";
import { bytes, card, code, dim, el, link, number, pairs, part, toolLink } from "./dom.js";
import { hiddenFields } from "./graph.js";

/** @import { Tool } from "./data.js" */
/** @import { Child } from "./dom.js" */

const BARS = 12;
const SIZE_PARTS = Object.entries({ description: "descriptions", input_schema: "arguments", output_schema: "results" });

/** @type {(tools: Tool[], key?: string) => number} */
const sizeOf = (tools, key = "total") => tools.reduce((total, tool) => total + tool.size[key], 0);

export function overview() {
  const { tools, skipped } = report;
  const reads = tools.filter((tool) => tool.effect === "read").length;
  const byTag = Map.groupBy(tools, (tool) => tagsOf(tool)[0]);
  const byName = Map.groupBy(tools, (tool) => tool.name);
  return [
    el(
      "div.grid.figures",
      figure({ view: "tools" }, number(tools.length), `tools, ${number(reads)} of them read-only`),
      figure({ view: "skipped" }, number(skipped.length), "operations skipped"),
      figure({ view: "withheld" }, number(hiddenFields.length), "declared fields withheld"),
      figure({ view: "tools", order: "Largest first" }, bytes(sizeOf(tools)), "to list every tool"),
    ),
    el(
      "div.grid",
      card("What can change", el("div.tally", part("Tools that…", pairs(tallied(CHANGES))))),
      card("What can be seen", el("div.tally", part("Tools that…", pairs(tallied(EXPOSURES))))),
    ),
    el("div.grid", connections(), coverage()),
    el(
      "div.grid",
      chart("Bytes of context, by tag", byTag, (tag) => link({ view: "tools", tag }, tag)),
      chart("Bytes of context, by tool", byName, toolLink),
    ),
  ];
}

/** @type {(state: Record<string, string>, value: string, label: string) => Child} */
function figure(state, value, label) {
  return Object.assign(link(state, el("b", value), label), { className: "card" });
}

function connections() {
  const variables = pairs(report.variables.map(({ set, purpose }) => [code(set), purpose]));
  const servers = report.servers.map((server) => {
    const { length } = report.tools.filter((tool) => tool.requests.some((request) => request.server === server));
    const users = length ? link({ view: "tools", server }, `${number(length)}\u00a0tool${length > 1 ? "s" : ""}`) : "";
    return [code(server), users];
  });
  return card(
    "What the server reads",
    variables || el("p", "No variable."),
    part("Where requests and credentials go", pairs(servers) || el("p", "To --base-url; the spec names no server.")),
  );
}

function coverage() {
  return card(
    "What this page cannot show",
    el(
      "p",
      "It has the fields that the spec declares for a successful reply. Other fields, and secrets inside text, ",
      "are judged as replies arrive. The filter is a heuristic: only ",
      code("select"),
      " guarantees what comes back.",
    ),
    el("div.tally", part("Tools that…", pairs(tallied(BLIND_SPOTS)))),
  );
}

/** @type {(title: string, groups: Map<string, Tool[]>, label: (name: string) => Child) => Child} */
function chart(title, groups, label) {
  const sorted = [...groups].sort(([, one], [, other]) => sizeOf(other) - sizeOf(one));
  const bars = sorted
    .slice(0, BARS)
    .map(([name, tools]) => [label(name), bar(tools, sizeOf(sorted[0][1])), dim(bytes(sizeOf(tools)))]);
  const rest = sorted.slice(BARS).flatMap(([, tools]) => tools);
  const legend = SIZE_PARTS.map(([key, name]) => el(`span.${key}`, `■\u00a0${name}\u2003`));
  return card(
    title,
    el("p", legend),
    el("div.chart", bars),
    rest.length > 0 && el("p.dim", `${number(sorted.length - BARS)} more take ${bytes(sizeOf(rest))}.`),
  );
}

/** @type {(tools: Tool[], largest: number) => Child} */
function bar(tools, largest) {
  const pieces = SIZE_PARTS.map(([key, name]) => {
    const piece = el(`i.${key}`);
    piece.title = `${name}: ${bytes(sizeOf(tools, key))}`;
    piece.style.width = `${(100 * sizeOf(tools, key)) / largest}%`;
    return piece;
  });
  return el("div.bar", pieces);
}
