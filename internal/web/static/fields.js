// The controls of the form for a schedule.

import { h } from "./dom.js"
import { conditionFields } from "./draft.js"
import { card } from "./parts.js"

/** @typedef {import("./draft.js").Values} Values */

const timings = { every: "Every", cron: "By cron", in: "Once, in", at: "Once, at" }

/** @type {Values} */
const timingExamples = { every: "5m", cron: "0 9 * * mon-fri", in: "20m", at: "2030-01-31 09:00" }

const kinds = {
  none: "At every slot",
  code: "When a script says so",
  page: "When a web page changes",
  uptime: "When a site goes down or comes back",
  command: "When a command succeeds",
  file: "When a file appears, changes or goes",
}

const exampleCode = `const r = await tools.http.get({ url: "https://example.com/feed.json" })
return { wake: r.json.length > (state ?? 0), state: r.json.length }`

/**
 * Draws every control once. {@link adapt} shows those that apply.
 * @param {Values} values
 * @param {Choices} choices
 * @param {{slots: HTMLElement, kept: HTMLElement, trial: Child, editing: boolean}} parts
 */
export function controls(values, choices, { slots, kept, trial, editing }) {
  /**
   * @param {string} tag
   * @param {string} name
   * @param {string} label
   * @param {{hint?: Child, options?: Values} & Fields} [more] The rest are attributes.
   */
  const field = (tag, name, label, { hint, options, ...attributes } = {}) => {
    const plain = name !== "prompt" && { spellcheck: "false", autocapitalize: "off", autocomplete: "off" }
    const control = /** @type {HTMLInputElement} */ (h(tag, { id: name, name, "aria-describedby": hint && `${name}-hint`, ...plain, ...attributes },
      options && Object.entries(options).map(([value, text]) => h("option", { value }, text))))
    control.value = values[name]
    return h("div.field", { "data-field": name }, h("label", { for: name }, label), control, hint && h("p.hint", { id: `${name}-hint` }, hint))
  }
  /** @type {(name: string, label: string) => Child} */
  const box = (name, label) => h("label.tick", { "data-field": name }, h("input", { type: "checkbox", name, checked: Boolean(values[name]) }), label)
  /** @type {(names: string[], present: string) => Values} */
  const among = (names, present) => Object.fromEntries([...names, present].map(name => [name, name]))
  return [
    card("What",
      field("input", "name", "Name", { placeholder: "Optional" }),
      field("textarea", "prompt", "Prompt", { rows: 3, required: true, hint: "What the session is told when it is woken." })),
    card("When",
      h("div.inline", {},
        field("select", "timing", "Repeat", { options: timings }),
        field("input.mono", "when", "Timing", { required: true }),
        field("input", "tz", "Time zone", { placeholder: choices.timezone, list: "zones" })),
      h("datalist", { id: "zones" }, Intl.supportedValuesOf("timeZone").map(value => h("option", { value }))),
      slots),
    card("Condition",
      field("select", "kind", "Wake", { options: kinds }),
      field("textarea.mono", "code", "Script", {
        rows: 9, required: true, placeholder: exampleCode,
        hint: "The body of an async function. It sees state, now and tools, and returns { wake, state, message } or a boolean.",
      }),
      field("textarea.mono", "allow", "Grants", {
        rows: 2, placeholder: "http.get https://example.com/*", hint: "One on each line. Left empty, the tools that the script names are granted whole.",
      }),
      field("input.mono", "url", "URL", { required: true, inputmode: "url", placeholder: "https://example.com/pricing" }),
      field("input.mono", "select", "CSS selector", { placeholder: "Optional, such as .price" }),
      field("input.mono", "jq", "jq filter", { placeholder: "Optional, for JSON" }),
      field("input", "status", "Status when up", { required: true, inputmode: "numeric" }),
      field("input.mono", "command", "Command", { required: true, placeholder: "test -e build/done" }),
      field("input.mono", "regex", "Wake instead when the text matches", { placeholder: "Optional regular expression" }),
      field("input.mono", "path", "File or pattern", { required: true, placeholder: "reports/*.csv" }),
      kept,
      field("input.mono", "directory", "Directory", { hint: "On the server. Commands run there, and relative paths start there." }),
      box("until", "Wake only once, then end"),
      editing && box("keepState", "Keep the state if the condition changes"),
      h("div", { "data-field": "trial" }, trial)),
    h("details.card", { open: editing },
      h("summary", {}, h("h2", {}, "Delivery and end")),
      h("div.inline", {},
        field("input", "sessionID", "Session", { placeholder: "default" }),
        field("select", "target", "Target", { options: among(choices.targets, values.target) }),
        field("select", "agent", "Rules of agent", { options: among(choices.agents, values.agent) })),
      h("div.inline", {},
        field("input", "times", "End after this many wakes", { inputmode: "numeric", placeholder: "No limit" }),
        field("input", "after", "End after this long", { placeholder: "No limit, or such as 7d" }))),
  ]
}

/**
 * Shows the controls that the chosen kind of condition has. The others keep their values.
 * @param {HTMLFormElement} form
 * @param {Values} values
 */
export function adapt(form, values) {
  /** @type {Record<string, boolean>} */
  const shown = { directory: ["code", "command", "file"].includes(values.kind) || values.directory !== "" }
  for (const name of ["until", "keepState", "trial"]) shown[name] = values.kind !== "none"
  for (const name of Object.values(conditionFields).flat()) shown[name] = conditionFields[values.kind].includes(name)
  for (const part of /** @type {NodeListOf<HTMLElement>} */ (form.querySelectorAll("[data-field]"))) {
    part.hidden = shown[part.dataset.field ?? ""] === false
    part.querySelector("[required]")?.toggleAttribute("disabled", part.hidden)
  }
  form.querySelector("#when")?.setAttribute("placeholder", timingExamples[values.timing])
}
