// The list of tools: which of them the address asks for, and why each is there.

import { BLIND_SPOTS, CONCERNS, tagsOf } from "./concerns.js";
import { contract, toolHeading } from "./contract.js";
import { report } from "./data.js";
import { code, dim, el, joined, link, number } from "./dom.js";
import { argumentGraph, dotted, hiddenIn, replyGraph } from "./graph.js";
import { PLACES, requestFilter, Search } from "./search.js";
import { fieldTree } from "./tree.js";

/** @import { Tool } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Finding, Graph } from "./graph.js" */

/**
 * The values that a tool has for each filter.
 * @type {Record<string, (tool: Tool) => (string | undefined)[]>}
 */
const TOOL_FILTERS = {
  effect: (tool) => [tool.effect],
  tag: tagsOf,
  concern: (tool) => Object.keys(CONCERNS).filter((concern) => CONCERNS[concern](tool)),
  tool: (tool) => [tool.name, tool.alias],
  field: (tool) => hiddenIn(tool).map(({ name }) => name),
};

/** @param {URLSearchParams} state */
export function chooseTools(state) {
  const filters = Object.entries(TOOL_FILTERS).filter(([key]) => state.get(key));
  const isWanted = requestFilter(state);
  const filtered = report.tools.filter(
    (tool) =>
      tool.requests.some(isWanted) && filters.every(([key, values]) => values(tool).includes(state.get(key) ?? "")),
  );
  const search = new Search(state.get("q"), state.get("in"));
  const tools = filtered.filter((tool) => search.finds(tool));
  if (state.get("order")) tools.sort((one, other) => other.size.total - one.size.total);
  return { tools, search, note: search.words.length > 0 && searchNote(search, filtered, state) };
}

/**
 * How many tools the words find in each place, and what no search can see.
 * @type {(search: Search, tools: Tool[], state: URLSearchParams) => Child}
 */
function searchNote(search, tools, state) {
  const { open: _, ...kept } = Object.fromEntries(state);
  const places = Object.entries(PLACES).map(([place, name]) => {
    const text = `${number(tools.filter((tool) => search.finds(tool, [place])).length)} by ${name}`;
    return state.get("in") === place ? el("b", text) : link({ ...kept, in: place }, text);
  });
  const { q: _query, in: _place, ...filters } = kept;
  const unseen = Object.entries(BLIND_SPOTS).flatMap(([concern, applies]) => {
    const { length } = tools.filter(applies);
    return length ? [link({ ...filters, concern }, `${concern.toLowerCase()} (${number(length)})`)] : [];
  });
  return [
    el("p.places", "Tools found: ", joined(places, comma), "."),
    unseen.length > 0 && el("p.notice", "A field may also be in tools that ", joined(unseen, comma), "."),
  ];
}

const comma = () => ", ";

/**
 * The shortest path to each thing that the search found in a tool.
 * @type {(tool: Tool, search: Search) => Child}
 */
export function whyFound(tool, search) {
  const found = [
    firstPaths("returns", replyGraph, tool.reply_root, search.findings("returns")),
    firstPaths("takes", argumentGraph, tool.argument_root, search.findings("arguments")),
    firstPaths("withholds", replyGraph, tool.reply_root, search.findings("withheld")),
  ].flat();
  return found.length > 0 && el("span.why", joined(found, comma));
}

/** @type {(verb: string, graph: Graph, root: number, findings: Finding[]) => HTMLElement[]} */
function firstPaths(verb, graph, root, findings) {
  return findings.flatMap((finding) => {
    const [first, second] = graph.paths(root, finding, 2);
    return first ? [el("span", dim(`${verb} `), code(dotted(first)), second && dim(" and more"))] : [];
  });
}

/** @type {(tool: Tool, search: Search, isOpen: boolean) => HTMLElement} */
export function toolRow(tool, search, isOpen) {
  const details = el("details.tool", el("summary", toolHeading(tool), whyFound(tool, search)));
  details.dataset.tool = tool.name;
  function draw() {
    const [taken, given] = [search.findings("arguments"), search.findings("returns", "withheld")];
    details.append(
      contract(tool, (graph, root, note) => fieldTree(graph, root, graph === replyGraph ? given : taken, note)),
    );
  }
  if (isOpen) {
    details.toggleAttribute("open");
    draw();
  } else {
    details.addEventListener("toggle", draw, { once: true });
  }
  return details;
}
