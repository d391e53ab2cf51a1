// What happens when a button is pressed: the request, a word on how it went, and a redraw.

import { byID, h, patch } from "./dom.js"

let fade = 0

/**
 * @param {string} text
 * @param {"bad" | "info"} [tone]
 */
export function toast(text, tone = "info") {
  patch(byID("toast"), h(`p.${tone}`, {}, text))
  clearTimeout(fade)
  fade = setTimeout(() => patch(byID("toast"), null), tone === "bad" ? 12_000 : 5000)
}

export const redraw = () => dispatchEvent(new Event("redraw"))

/** @param {unknown} error */
export const messageOf = error => (error instanceof Error ? error.message : String(error))

/** Disabling a button would lose the keyboard's place, so presses on a busy one are ignored. */
const busy = new WeakSet()

/**
 * Makes a button's handler.
 * @param {() => Promise<string | void>} action It gives the word for its success.
 * @param {(message: string) => void} [report] Shows a failure.
 */
export function act(action, report = message => toast(message, "bad")) {
  return async (/** @type {Event} */ event) => {
    event.preventDefault()
    const control = /** @type {Element} */ (event.currentTarget)
    if (busy.has(control)) return
    busy.add(control)
    try {
      const word = await action()
      if (word) toast(word)
    } catch (error) {
      report(messageOf(error))
    }
    busy.delete(control)
    redraw()
  }
}

/**
 * Asks in a dialog. Escape means no, and no has the focus.
 * @param {string} title
 * @param {Child} content
 * @param {string} yes
 * @param {"primary" | "danger"} tone
 * @returns {Promise<boolean>}
 */
export function confirm(title, content, yes, tone) {
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-labelledby": "question" },
    h("h2", { id: "question" }, title),
    content,
    h("div.actions", {},
      h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel"),
      h(`button.${tone}`, { onclick: () => dialog.close("yes") }, yes))))
  document.body.append(dialog)
  dialog.showModal()
  addEventListener("hashchange", () => dialog.close(), { once: true })
  return new Promise(resolve => dialog.addEventListener("close", () => {
    dialog.remove()
    resolve(dialog.returnValue === "yes")
  }))
}
