// What a server offers beside tools, and what it was made from.

import { report } from "./data.js";
import { card, code, dim, el, headedTable, row, toolLink } from "./dom.js";

/** @import { Prompt, Resource, Source } from "./data.js" */

export function offers() {
  const none = () => el("p.dim", "None.");
  return [
    card("Instructions for the model", instructions()),
    card("Resources", report.resources.length ? report.resources.map(resource) : none()),
    card("Prompts", report.prompts.length ? report.prompts.map(prompt) : none()),
  ];
}

function instructions() {
  if (report.instructions) return el("p.prose", report.instructions);
  return [
    report.about && el("p.prose", report.about),
    el("p.dim", "The curation has none, so the server says what the API is, and in search mode names its main areas."),
  ];
}

/** @param {Resource} resource */
function resource({ uri, description, tool, media_type, text }) {
  return el(
    "div.entry",
    el("p", el("b", code(uri)), " ", tool ? [dim("calls "), toolLink(tool)] : dim(media_type)),
    description && el("p.prose", description),
    text && el("pre", text),
  );
}

/** @param {Prompt} prompt */
function prompt({ name, description, arguments: taken, text }) {
  return el(
    "div.entry",
    el("p", el("b", code(name)), taken.length > 0 && [dim(" takes "), code(taken.join(", "))]),
    description && el("p.prose", description),
    el("pre", text),
  );
}

export function sourceFiles() {
  const files = headedTable(["File", "Role", "SHA-256"], el("tbody", report.sources.map(sourceRow)));
  const hasCuration = report.sources.some(({ role }) => role === "curation");
  return card("Made from", el("p", `By ${report.generator}`, !hasCuration && ", with no curation", "."), files);
}

/** @param {Source} source */
function sourceRow({ file, role, api, version, sha256 }) {
  const what = [role === "other" ? "file that another names" : role, api && ` of ${api}`];
  return row([
    code(file),
    [what, version && `, version ${version}`],
    sha256 ? el("code.hash", sha256) : dim("It could not be read."),
  ]);
}

export function curations() {
  const files = report.sources.filter(({ role }) => role === "curation");
  return files.map(({ file, text }) => card(`The curation ${file}`, el("pre", text)));
}
