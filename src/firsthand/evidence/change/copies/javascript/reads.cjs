// Loaded first by each Node process of a run in a copy. It notes the source files that are read, and gives the probes
// a way to report that a test's mock of `fs` cannot take away.
"use strict";
const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const { openSync, writeSync } = fs;
const log = openSync(path.join(__dirname, "log"), "a");
const installed = require("./names.json").map((name) => path.join("/node_modules", name, "/"));
const SOURCE = /(?<!\.d)\.([cm]?[jt]sx?|vue|svelte|astro)$/;
// These read files that no test loads: to index them, or to check their types.
const SCANNER = /[\\/](jest-haste-map|typescript)[\\/]/;
const noted = new Set();
let pending = "";

function flush() {
  try {
    if (pending) writeSync(log, pending);
    pending = "";
  } catch {
    // The whole file system is mocked. The next note, or the exit, tries again.
  }
}

function note(line) {
  if (!noted.has(line)) {
    noted.add(line);
    pending += line + "\n";
  }
  flush();
}

function noteRead(file) {
  if (file instanceof URL && file.protocol === "file:") file = fileURLToPath(file);
  if (typeof file !== "string" || !SOURCE.test(file)) return;
  file = path.resolve(file);
  if (file.includes("node_modules") && !installed.some((folder) => file.includes(folder))) return;
  if (!SCANNER.test(new Error().stack)) note("read " + file);
}

for (const [owner, name] of [[fs, "readFileSync"], [fs, "openSync"], [fs, "readFile"], [fs.promises, "readFile"]]) {
  owner[name] = new Proxy(owner[name], {
    apply(read, self, args) {
      noteRead(args[0]);
      return Reflect.apply(read, self, args);
    },
  });
}
require("module").syncBuiltinESMExports();
// Jest hands each test file a copy of `process`, but no other global.
process.__firsthand = note;
Object.defineProperty(globalThis, "__firsthand", { value: note });
process.on("exit", flush);
