// Run from the repository's root, with NODE_PATH leading to @eslint/js and globals.
const { readFileSync } = require("node:fs")
const js = require("@eslint/js")
const globals = require("globals")

/** @param {string} file A .d.ts. */
function declaredIn(file) {
  const declared = readFileSync(file, "utf8").matchAll(/^declare \w+ (\w+)/gm)
  return { globals: Object.fromEntries(Array.from(declared, match => [match[1], "readonly"])) }
}

module.exports = [
  js.configs.recommended,
  { ignores: ["internal/mcpserver/plugin.js", "internal/web/**"], languageOptions: declaredIn("schemas/script.d.ts") },
  { files: ["internal/web/**"], languageOptions: { globals: globals.browser } },
  { files: ["condition/watch.js"], languageOptions: declaredIn("condition/watch.d.ts") },
  {
    // A script is the body of an async function. Wrapped like this, its lines keep their numbers.
    files: ["examples/**/*.js", "condition/watch.js", "sandbox/testdata/*.js"],
    processor: {
      preprocess: text => [`(async () => {${text}\n})`],
      postprocess: messages => messages.flat(),
    },
  },
]
