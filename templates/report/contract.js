// One tool's contract, for the screen and for paper.

import { asks } from "./concerns.js";
import { badge, bytes, code, dim, el, literal, pairs, part } from "./dom.js";
import { argumentGraph, hiddenIn, replyGraph } from "./graph.js";

/** @import { Argument, Field, Step, Tool } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Graph } from "./graph.js" */

/** @typedef {(graph: Graph, root: number, note: (field: Field) => Child) => Child} DrawFields */

/**
 * @param {Tool} tool
 * @returns {Child}
 */
export function toolHeading(tool) {
  const withheld = hiddenIn(tool).length;
  const name = code(tool.name);
  name.className = "name";
  return [
    name,
    el("span.route.dim", code(tool.operations.join(" → "))),
    tool.allow_credentials && badge("credential", "handles credentials"),
    withheld > 0 && badge("withheld", `${withheld} withheld`),
    asks(tool) && badge("asks", "asks first"),
    badge(tool.effect),
    dim(bytes(tool.size.total)),
  ];
}

/**
 * @param {Tool} tool
 * @param {DrawFields} drawFields
 */
export function contract(tool, drawFields) {
  const servers = new Set(tool.requests.map(({ server }) => server));
  const addresses = [...servers].map((url) => el("div", url ? code(url) : "The one that --base-url gives"));
  const request = [
    part("The model passes", passed(tool, drawFields)),
    part("Other arguments go in the", tool.other_arguments),
    part("The spec's rules are left to the API for", names(tool.loose)),
    part("Secret inputs, dropped", pairs(tool.dropped.map(({ name, reason }) => [code(name), reason]))),
    part("The server adds", pairs(tool.adds.map(({ what, from }) => [what, code(from)]))),
    part("The caller needs the scopes", names(tool.scopes)),
    part("The person is asked", tool.confirm),
    part("Its ids come from", names(tool.ids_from)),
    part("The audit log holds", names(tool.audit)),
    part("Alias", tool.alias && code(tool.alias)),
    part("Requests", tool.steps.length ? el("ol", tool.steps.map(step)) : names(tool.operations)),
    part(servers.size > 1 ? "Servers" : "Server", addresses),
    part("The write keeps", tool.keeps),
    part("Pages", tool.paging),
    part("Replies are taken out of", tool.envelope && code(tool.envelope)),
    part("Let through by allow rules", names(tool.allow)),
    part("Redirects", tool.follow_redirects && "Followed to other origins, with no credential."),
    part("Handles credentials, because", tool.allow_credentials),
  ];
  return el(
    "div.contract",
    el("p.prose", tool.description),
    el("div.grid", el("div.request", request), el("div.reply", part("Comes back", returned(tool, drawFields)))),
  );
}

/** @param {string[] | undefined} list */
const names = (list) => list && code(list.join(", "));

/** @type {(tool: Tool, drawFields: DrawFields) => Child} */
function passed(tool, drawFields) {
  if (argumentGraph.objects[tool.argument_root]?.length === 0) return dim("Nothing.");
  return drawFields(argumentGraph, tool.argument_root, (field) => {
    const argument = tool.arguments.find(({ name }) => name === field.name);
    return argument && argumentNote(argument);
  });
}

/** @type {(argument: Argument) => Child} */
function argumentNote(argument) {
  return [
    "default" in argument && [" = ", literal(argument.default)],
    argument.required && " required",
    dim(` (${argument.in}${argument.wire ? `, as ${argument.wire}` : ""})`),
  ];
}

/** @type {(tool: Tool, drawFields: DrawFields) => Child} */
function returned({ returns, reply_root: root }, drawFields) {
  const isUndeclared = replyGraph.objects[root]?.length === 0;
  return [
    returns.headers && el("p", "Headers ", names(returns.headers)),
    returns.select && el("p", "Only ", names(returns.select)),
    isUndeclared ? el("p.dim", "The spec declares no fields.") : drawFields(replyGraph, root, () => null),
    returns.output !== undefined && el("p.dim", "The replies are filtered before the template reads them."),
  ];
}

/** @type {(step: Step) => HTMLElement} */
function step(step) {
  return el(
    "li",
    code(`${step.id} = ${step.operation}`),
    Object.entries(step.arguments).map(([name, value]) => el("div.dim", `${name}: `, literal(value))),
    step.for_each && el("div", "For each of ", code(step.for_each)),
    step.when && el("div", "Only if ", code(step.when)),
    step.confirm && el("div", "Asks ", code(step.confirm)),
    step.paging && el("div", `Pages ${step.paging}`),
    step.accept && el("div", `Accepts ${step.accept.join(", ")}`),
    step.read_only && el("div", "Only reads, as the curation says"),
    step.poll && el("div", `Repeats ${step.poll}`),
    step.require && el("div", "Requires ", code(step.require)),
  );
}
