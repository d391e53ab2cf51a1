// Making and editing a schedule.

import { act, confirm, messageOf, toast } from "./act.js"
import { h, patch } from "./dom.js"
import { changesFrom, conflicts, keptFields, specFrom, valuesOf, withoutNulls } from "./draft.js"
import { adapt, controls } from "./fields.js"
import { moment, took } from "./format.js"
import { outcomeLabel } from "./outcomes.js"
import { block, grantList, nameOf, notice, scheduleLink, traceOf } from "./parts.js"
import { Problem, request } from "./server.js"

/**
 * What has been typed and neither saved nor cancelled, by the schedule's id or "", with what it started from.
 * @type {Map<string, {base: Spec, values: import("./draft.js").Values}>}
 */
const drafts = new Map()

/** @returns {Promise<Drawn>} */
export async function newSchedule() {
  /** @type {Choices} */
  const choices = await request("GET", "page/choices")
  const blank = { when: { every: "5m" }, if: { code: "" }, action: { prompt: "" }, target: choices.defaultTarget, agent: "default" }
  return { title: "New schedule", still: true, content: form("New schedule", blank, choices) }
}

/**
 * @param {Place} place
 * @returns {Promise<Drawn>}
 */
export async function editSchedule({ id }) {
  /** @type {[Choices, Detail]} */
  const [choices, detail] = await Promise.all([request("GET", "page/choices"), request("GET", `page/schedules/${id}`)])
  const title = `Edit ${nameOf(detail.schedule)}`
  return { title, still: true, content: form(title, detail.schedule, choices, detail.schedule) }
}

/**
 * Returns a way to send requests that may need approval. It shows what the rules ask about, once for each set of asks.
 * @returns {(method: string, path: string, body: Fields, directory: string) => Promise<any>} It gives undefined if the answer is no.
 */
function consenting() {
  const agreed = new Set()
  return async (method, path, body, directory) => {
    try {
      return await request(method, `${path}?pending=false`, body)
    } catch (error) {
      if (!(error instanceof Problem) || !error.asks) throw error
      const asks = JSON.stringify(error.asks)
      if (!agreed.has(asks)) {
        const grants = grantList(await request("POST", `page/grants?${new URLSearchParams({ directory })}`, error.asks))
        if (!(await confirm("Allow this check to do the following?", grants, "Allow", "primary"))) return undefined
        agreed.add(asks)
      }
      return request(method, `${path}?approve=true`, body)
    }
  }
}

/**
 * @param {string} title
 * @param {Spec} start
 * @param {Choices} choices
 * @param {Schedule} [stored] The schedule that is being edited.
 */
function form(title, start, choices, stored) {
  const id = stored?.id ?? ""
  const { base, values } = drafts.get(id) ?? { base: start, values: valuesOf(start) }
  const kept = h("p.hint")
  const send = consenting()
  const slots = h("div.preview", { id: "slots", "aria-live": "polite" })
  const verdict = h("div", { id: "verdict", "aria-live": "polite" })
  const refusal = h("div", { id: "refusal", role: "alert" })
  const fetchSlots = previewer(slots, id)
  const preview = () => {
    const fields = keptFields(values, base)
    patch(kept, fields.length > 0 && ["It also has, and keeps: ", fields.map(field => [h("code", {}, field), " "])])
    // An edit keeps the phase unless it changes the timing.
    const { when, until } = changesFrom(values, base)
    const same = stored && !when && (until === undefined || Boolean(until) === Boolean(stored.until))
    fetchSlots(specFrom(values, base), same ? { timing: stored.timing, tz: stored.tz, slots: stored.upcoming, warnings: [] } : undefined)
  }

  const tryOut = async () => {
    const spec = specFrom(values, base)
    const { code } = values
    verdict.classList.remove("outdated")
    patch(verdict, h("p.quiet", {}, "Checking…"))
    const body = { if: spec.if ?? spec.until, directory: spec.directory, agent: spec.agent, sessionID: spec.sessionID }
    const trial = await send("POST", "v1/try", withoutNulls(body), values.directory)
    patch(verdict, trial && verdictOf(trial, values.kind === "code" ? code : ""))
  }
  const edit = async () => {
    const changes = changesFrom(values, base)
    /** @type {Schedule} */
    const present = await request("GET", `v1/schedules/${id}`)
    const clash = conflicts(changes, base, present)
    if (clash.length) throw new Error(`Someone has changed “${clash.join("”, “")}” since you began. Copy what you need, cancel, and edit it again.`)
    if (!Object.keys(changes).length) return present
    const body = { ...changes, keepState: Boolean(values.keepState) }
    // An agent's request is approved where its code and its asker are shown, never as a side effect.
    return present.status === "pending" ? request("PATCH", `v1/schedules/${id}`, body) : send("PATCH", `v1/schedules/${id}`, body, values.directory)
  }
  const save = async () => {
    patch(refusal, null)
    /** @type {Schedule | undefined} */
    const saved = await (stored ? edit() : send("POST", "v1/schedules", withoutNulls(specFrom(values, base)), values.directory))
    if (!saved) return
    drafts.delete(id)
    location.hash = scheduleLink(saved.id)
    toast([stored ? "Saved." : "Created.", ...(saved.warnings ?? []).map(warning => `Note: ${warning}.`)].join(" "))
  }
  const changed = (/** @type {Event} */ event) => {
    const control = /** @type {HTMLInputElement} */ (event.target)
    values[control.name] = control.type === "checkbox" && !control.checked ? "" : control.value
    drafts.set(id, { base, values })
    if (control.closest("[data-key=Condition]")) verdict.classList.add("outdated")
    adapt(element, values)
    preview()
  }

  const trial = [
    h("div.actions", {},
      h("button", { type: "button", onclick: act(tryOut, message => patch(verdict, notice("bad", message))) }, "Try"),
      h("span.quiet.small", {}, "Runs one first check now. Nothing is saved and nobody is woken.")),
    verdict,
  ]
  const element = /** @type {HTMLFormElement} */ (h("form.narrow", { oninput: changed, onsubmit: act(save, message => patch(refusal, notice("bad", message))) },
    h("div.heading", {}, h("h1", {}, title)),
    stored?.source && notice("info", `It was applied from ${stored.source}. The next apply will undo this edit.`),
    stored?.approvalID && notice("warn", stored.status === "pending" ? "It will still need approval." : "Saving withdraws the edit that waits for approval."),
    drafts.has(id) && notice("info", "This is what you typed earlier. Cancel discards it."),
    controls(values, choices, { slots, kept, trial, editing: Boolean(stored) }),
    refusal,
    h("div.actions", {},
      h("button.primary", {}, stored ? "Save" : "Create"),
      h("a.button", { href: stored ? scheduleLink(id) : "#/", onclick: () => void drafts.delete(id) }, "Cancel"))))
  adapt(element, values)
  preview()
  return element
}

/**
 * Returns a function that shows the next slots of what is being typed.
 * @param {HTMLElement} region
 * @param {string} id Of a stored schedule. It decides the jitter.
 */
function previewer(region, id) {
  let newest = ""
  return async (/** @type {Fields} */ spec, /** @type {Slots | undefined} */ known) => {
    // Only the presence of a condition bears on the slots, and it may be half written.
    const standIn = { code: "return false" }
    const body = withoutNulls({ when: spec.when, ends: spec.ends, if: spec.if && standIn, until: spec.until && standIn, prompt: "preview" })
    const mine = JSON.stringify(body)
    if (mine === newest) return
    newest = mine
    /** @type {Slots} */
    const next = known ?? await request("POST", `page/slots?id=${id}`, body).catch(error => ({ problem: messageOf(error) }))
    if (mine !== newest) return
    if (next.problem) newest = "" // so that the next keystroke asks again
    patch(region, next.problem ? h("p.error", {}, next.problem) : [
      h("p", {}, h("b", {}, "Next slots"), ` · ${next.timing}`),
      h("ol.slots", {}, next.slots.map(slot => h("li", {}, moment(slot, next.tz)))),
      next.warnings?.map(warning => notice("warn", warning)),
    ])
  }
}

/**
 * @param {Trial} trial
 * @param {string} code
 */
function verdictOf(trial, code) {
  const label = !trial.ok ? outcomeLabel("failed", "The check failed") : trial.wake ? outcomeLabel("fired", "It would wake") : outcomeLabel("checked", "It would stay quiet")
  return h("div.preview.trace", {},
    h("p", {}, h("b", {}, label), trial.done && " and end", h("span.quiet", {}, ` · ${took(trial.durationMs)}`)),
    trial.message && [h("h3", {}, "Message"), block(trial.message)],
    trial.value !== undefined && [h("h3", {}, "The value that it watches"), block(trial.value)],
    trial.ok && code && [h("h3", {}, "State"), block(JSON.stringify(trial.state, null, 2))],
    traceOf(trial, code))
}
