// Loaded first by each Node process of a check whose `node_modules` lead to another checkout. Each file of that
// checkout's own is replaced by this one's. Before 22.15, Node has no such hook, and the run is seen to load the other.
"use strict";
const { existsSync } = require("fs");
const { pathToFileURL } = require("url");

const plan = require("./checkouts.json");
const root = pathToFileURL(plan.root).href;
const others = plan.others.map((folder) => pathToFileURL(folder).href);

function ours(url) {
  const other = others.find((folder) => url.startsWith(folder));
  if (!other || url.startsWith(root) || url.includes("/node_modules/", other.length - 1)) return url;
  const twin = root + url.slice(other.length);
  return existsSync(new URL(twin)) ? twin : url;
}

require("module").registerHooks?.({
  resolve(specifier, context, next) {
    const found = next(specifier, context);
    return { ...found, url: ours(found.url) };
  },
});
