// Turns a schedule into the values of the form and back. What the form has no field for is kept.

import { conditionOf } from "./parts.js"

/** @typedef {Record<string, string>} Values A ticked box is "on". */

/** The fields of each kind of condition. @type {Record<string, string[]>} */
export const conditionFields = {
  none: [],
  code: ["code", "allow"],
  page: ["url", "select", "jq", "regex"],
  uptime: ["url", "status"],
  command: ["command", "regex"],
  file: ["path"],
}

const timings = ["every", "cron", "in", "at"]

/** @param {Fields} [condition] */
function kindOf(condition) {
  if (!condition) return "none"
  if (condition.url) return condition.status ? "uptime" : "page"
  return condition.path ? "file" : "code" in condition ? "code" : "command"
}

/**
 * @param {Spec} spec
 * @returns {Values}
 */
export function valuesOf(spec) {
  const c = conditionOf(spec)
  const timing = timings.find(name => spec.when[name]) ?? "every"
  const values = {
    name: spec.name, prompt: spec.action.prompt, sessionID: spec.sessionID, target: spec.target, agent: spec.agent, directory: spec.directory,
    timing, when: spec.when[timing], tz: spec.when.tz, times: spec.ends?.times, after: spec.ends?.after,
    kind: kindOf(c), until: spec.until && "on",
    code: c?.code, allow: c?.allow?.join("\n"), url: c?.url, select: c?.select, jq: c?.jq, regex: c?.matches,
    status: c?.status ?? 200, command: c?.command ?? c?.run, path: c?.path,
  }
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value ?? "")]))
}

/** Drops the fields that are empty. @param {Fields} fields */
const filled = fields => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== "" && value !== undefined))

/** Leaves what is no number for the server to explain. @param {string} text */
const numeric = text => (/^\s*\d+\s*$/.test(text) ? Number(text) : text)

/**
 * @param {Values} v
 * @param {Spec} base
 */
function conditionFrom(v, base) {
  const old = conditionOf(base)
  const c = { ...(kindOf(old) === v.kind && old) }
  const before = valuesOf(base)
  for (const name of conditionFields[v.kind]) {
    if (before.kind === v.kind && v[name] === before[name]) continue
    if (name === "allow") c.allow = v.allow.trim() ? v.allow.split("\n").map(line => line.trim()).filter(Boolean) : undefined
    else if (name === "status") c.status = numeric(v.status)
    else if (name === "regex") Object.assign(c, { matches: v.regex }, v.regex ? { is: undefined, changes: undefined } : { not: undefined, repeat: undefined })
    else c[name === "command" && c.run ? "run" : name] = v[name]
  }
  return filled(c)
}

/**
 * @param {Values} v
 * @param {Spec} base The schedule that the form started from.
 * @returns {Fields} Every top-level field of the form; null where it is empty.
 */
export function specFrom(v, base) {
  const condition = v.kind === "none" ? null : conditionFrom(v, base)
  const ends = filled({ ...base.ends, times: numeric(v.times), after: v.after })
  const kept = Object.fromEntries(Object.entries(base.when).filter(([name]) => !timings.includes(name)))
  if (v.timing === "in" || v.timing === "at") delete kept.immediate
  return {
    name: v.name || null, sessionID: v.sessionID || null, target: v.target || null, agent: v.agent || null, directory: v.directory || null,
    when: filled({ ...kept, [v.timing]: v.when, tz: v.tz }),
    if: v.until ? null : condition,
    until: v.until ? condition : null,
    ends: Object.keys(ends).length ? ends : null,
    prompt: v.prompt,
  }
}

/**
 * The fields that differ from those the form started with. Only they are sent.
 * @param {Values} v
 * @param {Spec} base
 */
export function changesFrom(v, base) {
  const before = specFrom(valuesOf(base), base)
  return Object.fromEntries(Object.entries(specFrom(v, base)).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])))
}

/**
 * The fields of the condition that the form keeps without a control for them.
 * @param {Values} v
 * @param {Spec} base
 */
export function keptFields(v, base) {
  const controlled = [...conditionFields[v.kind], "type", "run", "matches"]
  return Object.entries(conditionFrom(v, base)).filter(([name]) => !controlled.includes(name)).map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
}

/**
 * The fields among changes that someone else has changed too, since the form was opened.
 * @param {Fields} changes
 * @param {Spec} base
 * @param {Spec} present
 */
export function conflicts(changes, base, present) {
  const [then, now] = [base, present].map(spec => /** @type {Fields} */ ({ ...spec, prompt: spec.action.prompt }))
  return Object.keys(changes).filter(name => JSON.stringify(then[name]) !== JSON.stringify(now[name]))
}

/** @param {Fields} fields */
export const withoutNulls = fields => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null))
