#!/usr/bin/env node
// Runs the program from this platform's package, and passes on stdio, signals and the way it ends.

const { spawn } = require("node:child_process");
const { isatty } = require("node:tty");

const platform = `openapi2mcp-${process.platform}-${process.arch}`;

/** @returns {string} */
function program() {
  try {
    return require.resolve(`${platform}/openapi2mcp${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    console.error(
      `error: ${platform} is not installed. Install with optional dependencies, ` +
        "or if this platform has no package, build openapi2mcp with Cargo.",
    );
    process.exit(2);
  }
}

const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });

process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
// A terminal sends Ctrl-C to both, and at a second signal the server no longer waits for its records.
process.on("SIGINT", () => isatty(0) || child.kill("SIGINT"));

child.on("error", (error) => {
  console.error(`error: cannot start ${platform}: ${error.message}`);
  process.exit(2);
});
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 1;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
