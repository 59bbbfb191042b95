// The report that is embedded in the page, as `codegen/src/output/report/page.rs` writes it.

/**
 * @typedef {object} Field
 * @property {string} name `*` is any key of a map.
 * @property {string} type
 * @property {number} [holds] A position among the objects of its graph.
 * @property {"withheld" | "masked" | "unfiltered" | "left-out"} [mark]
 * @property {string} [reason]
 * @property {string} [template] What gives it, in a task's `output`.
 */

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} [alias]
 * @property {string} description
 * @property {string[]} tags
 * @property {"read" | "write" | "destructive"} effect
 * @property {string[]} operations
 * @property {{method: string, path: string, server: string | null}[]} requests
 * @property {Argument[]} arguments
 * @property {number} argument_root
 * @property {number} reply_root
 * @property {string} [other_arguments]
 * @property {string[]} [loose]
 * @property {{what: string, from: string}[]} adds
 * @property {{name: string, reason: string}[]} dropped
 * @property {string[]} [ids_from]
 * @property {string[]} [audit]
 * @property {Step[]} steps
 * @property {{select?: string[], headers?: string[], output?: unknown}} returns
 * @property {string[]} [allow]
 * @property {Record<string, number>} size
 * @property {string} [paging]
 * @property {string} [keeps]
 * @property {string} [envelope]
 * @property {string} [confirm]
 * @property {string[]} [scopes]
 * @property {string} [allow_credentials]
 * @property {boolean} [follow_redirects]
 */

/**
 * @typedef {object} Step
 * @property {string} id
 * @property {string} operation
 * @property {Record<string, unknown>} arguments
 * @property {string} [for_each]
 * @property {string} [when]
 * @property {string} [confirm]
 * @property {string} [paging]
 * @property {number[]} [accept]
 * @property {boolean} [read_only]
 * @property {string} [poll]
 * @property {string} [require]
 */

/**
 * @typedef {{name: string, required: boolean, in: string, wire?: string, default?: unknown}} Argument
 * @typedef {{operation: string, kind: string, reason: string, rule?: string}} Skipped
 * @typedef {{message: string, help: string, tool?: string, file?: string, line?: number, pointer?: string}} Warning
 * @typedef {{role: string, file: string, sha256: string | null, api?: string, version?: string, text?: string}} Source
 * @typedef {{uri: string, description?: string, tool?: string, media_type?: string, text?: string}} Resource
 * @typedef {{name: string, description?: string, arguments: string[], text: string}} Prompt
 */

/**
 * @typedef {object} Report
 * @property {string} name
 * @property {string} title
 * @property {string} generator
 * @property {string | null} instructions
 * @property {string | null} about What the server says of the API, if it has no instructions.
 * @property {Source[]} sources
 * @property {string[]} servers
 * @property {{set: string, purpose: string}[]} variables
 * @property {Tool[]} tools
 * @property {(Field[] | null)[]} argument_objects `null` is an object that the report had no room for.
 * @property {(Field[] | null)[]} reply_objects
 * @property {Resource[]} resources
 * @property {Prompt[]} prompts
 * @property {Skipped[]} skipped
 * @property {Warning[]} warnings
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("report")?.textContent ?? "");

export const reportTitle = report.title || report.name;
