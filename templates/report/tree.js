// Fields as a tree, whose branches are drawn when they are opened.

import { append, badge, code, dim, el } from "./dom.js";
import { comesBack, notable, notablePaths, replyGraph } from "./graph.js";

/** @import { Field } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Finding, Graph } from "./graph.js" */

// How many paths are opened for each word, and how far. Other branches say what they hold.
const OPENED_PATHS = 8;
const OPENED_LEVELS = 50;

/**
 * A field's name, its type and what becomes of it.
 * @param {Field} field
 * @returns {Child}
 */
export function fieldLabel(field) {
  const name = code(field.name);
  name.classList.toggle("gone", !comesBack(field));
  return [
    name,
    field.type && [" ", dim(field.type)],
    field.template && [dim(" from "), code(field.template)],
    field.mark && [" ", badge(field.mark, field.mark.replace("-", " "))],
    field.reason && ` ${field.reason}`,
  ];
}

/**
 * It opens at what was searched for, or else at what is withheld.
 * @param {Graph} graph
 * @param {number} root
 * @param {Finding[]} findings
 * @param {(field: Field) => Child} note More to say of a field of the root.
 */
export function fieldTree(graph, root, findings, note) {
  /** @type {Field[][]} */
  const matches = [];
  for (const finding of findings) {
    let left = OPENED_PATHS;
    for (const path of graph.paths(root, finding, OPENED_PATHS)) {
      matches.push(path);
      if (--left === 0) break;
    }
  }
  const isReply = graph === replyGraph;
  const opened = matches.length || !isReply ? matches : notablePaths(root).slice(0, OPENED_PATHS);

  /** @type {(finding: Finding, field: Field) => boolean} */
  const holds = (finding, field) => field.holds !== undefined && finding.holders.has(field.holds);

  /** @type {(position: number, paths: Field[][], depth: number) => Child} */
  function branches(position, paths, depth) {
    if (!graph.objects[position]) return el("div.leaf.notice", "Abridged: the report has no room for these fields.");
    const drawn = graph.fields(position).map((field) => {
      const own = paths.filter((path) => path[depth] === field);
      const below = depth < OPENED_LEVELS ? own.filter((path) => path.length > depth + 1) : [];
      const isMatch =
        findings.some((finding) => finding.match(field)?.length === 1) ||
        (matches.length > 0 && own.some((path) => path.length === depth + 1));
      const holdsMatch = findings.some((finding) => holds(finding, field));
      const holdsNotable = isReply && holds(notable, field);
      const label = el(
        isMatch ? "span.match" : "span",
        fieldLabel(field),
        depth === 0 && note(field),
        holdsMatch && el("span.inside", " ", badge("found", "match inside")),
        holdsNotable && el("span.inside", " ", badge("withheld", "marked inside")),
      );
      const order = [isMatch, below.length > 0, holdsMatch, notable.match(field), holdsNotable, !field.mark, true];
      return { node: branch(field, label, below, depth), rank: order.findIndex(Boolean) };
    });
    return drawn.sort((one, other) => one.rank - other.rank).map(({ node }) => node);
  }

  /** @type {(field: Field, label: Child, paths: Field[][], depth: number) => HTMLElement} */
  function branch({ holds: inner }, label, paths, depth) {
    if (inner === undefined) return el("div.leaf", label);
    const details = el("details", el("summary", label));
    if (paths.length) {
      details.toggleAttribute("open");
      append(details, branches(inner, paths, depth + 1));
    } else {
      details.addEventListener("toggle", () => append(details, branches(inner, [], depth + 1)), { once: true });
    }
    return details;
  }

  return el("div.tree", branches(root, opened, 0));
}
