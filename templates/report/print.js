// The review on paper: all of it, or the list that the address filters, under a notice that says so.

import { contract, toolHeading } from "./contract.js";
import { report } from "./data.js";
import { card, code, dim, el, headedTable, joined, number } from "./dom.js";
import { dotted, notablePaths, replyGraph } from "./graph.js";
import { overview } from "./overview.js";
import { curations, offers, sourceFiles } from "./sections.js";
import { chooseTools, whyFound } from "./tools.js";
import { fieldLabel } from "./tree.js";
import { filtersOf, VIEWS, viewName } from "./views.js";

/** @import { Field } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Graph } from "./graph.js" */

/**
 * @param {URLSearchParams} state
 * @returns {Child}
 */
export function printed(state) {
  const name = viewName(state);
  const { title, list, count = 0 } = VIEWS[name];
  const filters = filtersOf(state);
  if (list && filters.length) {
    const chosen = filters.map(([key, value]) => `${key === "q" ? "search" : key} = ${value}`).join("; ");
    const notice = `This is a part of the review. ${title}: ${number(list(state).rows.length)} of ${number(count)}, with ${chosen}.`;
    return [el("p.notice", notice), sourceFiles(), name === "tools" ? printedTools(state) : printedTable(name, state)];
  }
  const all = new URLSearchParams();
  return [
    el("p", `This is the whole review, with the contract of every tool (${number(report.tools.length)}).`),
    sourceFiles(),
    overview(),
    curations(),
    offers(),
    ["withheld", "skipped", "warnings"].map((table) => printedTable(table, all)),
    printedTools(all),
  ];
}

/** @type {(name: string, state: URLSearchParams) => Child} */
function printedTable(name, state) {
  const { title, head = [], list } = VIEWS[name];
  const rows = list?.(state, true).rows.map((draw) => draw()) ?? [];
  return card(`${title} (${number(rows.length)})`, rows.length > 0 && headedTable(head, el("tbody", rows)));
}

/** @type {(state: URLSearchParams) => Child} */
function printedTools(state) {
  const { tools, search, note } = chooseTools(state);
  const appendix = new Appendix();
  const contracts = tools.map((tool) =>
    el(
      "article.tool",
      el("header", toolHeading(tool), whyFound(tool, search)),
      contract(tool, (graph, root, note) => [
        graph === replyGraph && printedMarks(root),
        appendix.fields(graph, root, note),
      ]),
    ),
  );
  return [el("h2", `Tools (${number(tools.length)})`), note, contracts, appendix.draw()];
}

/**
 * What is withheld below a reply's own fields, which a reader would otherwise have to look up.
 * @param {number} root
 */
function printedMarks(root) {
  const deep = notablePaths(root).filter((path) => path.length > 1);
  return deep.map((path) => el("div", fieldLabel({ ...path[path.length - 1], name: dotted(path) })));
}

/** Numbers the objects that fields hold, so that each is printed once. */
class Appendix {
  /** @type {Map<unknown, {id: number, graph: Graph, position: number}>} */
  entries = new Map();

  /**
   * @param {Graph} graph
   * @param {number} position
   * @param {(field: Field) => Child} [note]
   */
  fields(graph, position, note) {
    const fields = graph.objects[position];
    if (!fields) return el("p.notice", "Abridged: the report has no room for these fields.");
    const labels = fields.map((field) => [
      fieldLabel(field),
      field.holds !== undefined && el("b", `\u00a0#${this.id(graph, field.holds)}`),
      note?.(field),
    ]);
    return el(
      "p.fields",
      joined(labels, () => "; "),
    );
  }

  /**
   * @param {Graph} graph
   * @param {number} position
   */
  id(graph, position) {
    const key = graph.objects[position];
    const entry = this.entries.get(key) ?? { id: this.entries.size + 1, graph, position };
    this.entries.set(key, entry);
    return entry.id;
  }

  draw() {
    const drawn = [];
    // Drawing an entry may add more, which this loop then reaches.
    for (const { id, graph, position } of this.entries.values()) {
      drawn.push(el("div.object", el("b", `#${id}`), this.fields(graph, position)));
    }
    const about = el("p", dim("What a field marked ", code("#N"), " holds."));
    return drawn.length > 0 && [el("h2", `Objects (${number(drawn.length)})`), about, drawn];
  }
}
