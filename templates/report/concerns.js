// What a reviewer should look at before signing.

import { report } from "./data.js";
import { dim, link, number } from "./dom.js";
import { argumentGraph, comesBack, hiddenIn, replyGraph } from "./graph.js";

/** @import { Tool } from "./data.js" */

/**
 * A step that may be skipped does not always ask.
 * @param {Tool} tool
 */
export const asks = (tool) => Boolean(tool.confirm) || tool.steps.some(({ confirm, when }) => confirm && !when);

/** @param {Tool} tool */
export const tagsOf = (tool) => (tool.tags.length ? tool.tags : ["(no tag)"]);

/** @type {(tool: Tool, ...methods: string[]) => boolean} */
const writesBy = (tool, ...methods) =>
  tool.effect !== "read" && tool.requests.some(({ method }) => methods.includes(method));

const freeForm = replyGraph.find((field) =>
  comesBack(field) && field.holds === undefined && /^(any|map)/.test(field.type) ? [field] : null,
);

/** @typedef {Record<string, (tool: Tool) => unknown>} Concerns */

/** @type {Concerns} */
export const CHANGES = {
  "Destroy or overwrite": (tool) => tool.effect === "destructive" || writesBy(tool, "DELETE", "PUT", "PATCH"),
  "Delete, by DELETE": (tool) => writesBy(tool, "DELETE"),
  "Overwrite, by PUT or PATCH": (tool) => writesBy(tool, "PUT", "PATCH"),
  "Destroy or overwrite, by another method": (tool) =>
    tool.effect === "destructive" && !writesBy(tool, "DELETE", "PUT", "PATCH"),
  "Destroy without asking the person": (tool) => tool.effect === "destructive" && !asks(tool),
  "Write without asking the person": (tool) => tool.effect === "write" && !asks(tool),
};

/** @type {Concerns} */
export const EXPOSURES = {
  "Handle credentials, by an exemption": (tool) => tool.allow_credentials,
  "Are under an allow rule": (tool) => tool.allow,
  "Follow redirects to other origins": (tool) => tool.follow_redirects,
  "Rely on the filter, with no select": (tool) => !tool.returns.select,
  "Have declared fields withheld": (tool) => hiddenIn(tool).length,
  "Have secret inputs dropped": (tool) => tool.dropped.length,
};

/**
 * The tools that may take or return a field which the page cannot show.
 * @type {Concerns}
 */
export const BLIND_SPOTS = {
  "Declare no fields in their reply": (tool) => replyGraph.objects[tool.reply_root]?.length === 0,
  "Return a free-form value": (tool) => freeForm.holders.has(tool.reply_root),
  "Return what a template builds": (tool) => tool.returns.output !== undefined,
  "Are abridged in this report": (tool) =>
    replyGraph.abridged.has(tool.reply_root) || argumentGraph.abridged.has(tool.argument_root),
};

export const CONCERNS = { ...CHANGES, ...EXPOSURES, ...BLIND_SPOTS };

/**
 * Each concern as a link to its tools, with their number.
 * @param {Concerns} concerns
 */
export function tallied(concerns) {
  return Object.entries(concerns).map(([concern, applies]) => {
    const count = report.tools.filter(applies).length;
    return count ? [link({ view: "tools", concern }, concern), number(count)] : [dim(concern), dim("none")];
  });
}
