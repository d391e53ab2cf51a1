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
  { ignores: ["**/plugin.js", "internal/web/**"], languageOptions: declaredIn("schemas/script.d.ts") },
  { files: ["internal/web/**"], languageOptions: { globals: globals.browser } },
  { files: ["recipes/lib/*.js"], languageOptions: { sourceType: "commonjs" } },
  {
    // These files share one scope. The type checker, which reads them together, finds a name that is undefined.
    files: ["condition/watch/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
  {
    // A script is the body of an async function. Wrapped like this, its lines keep their numbers.
    files: ["examples/**/*.js", "recipes/*.js", "internal/track/*.js", "**/testdata/**/*.js"],
    processor: {
      preprocess: text => [`(async () => {${text}\n})`],
      postprocess: messages => messages.flat(),
    },
  },
]
