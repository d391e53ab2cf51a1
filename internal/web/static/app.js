// Finds the view for the address, and keeps it up to date.

import { act, messageOf, redraw } from "./act.js"
import { approval, approvals } from "./approval.js"
import { byID, h, patch, visible } from "./dom.js"
import { editSchedule, newSchedule } from "./form.js"
import { number, setClock } from "./format.js"
import { inbox } from "./inbox.js"
import { overview } from "./overview.js"
import { block, empty } from "./parts.js"
import { schedule } from "./schedule.js"
import { Problem, request, signIn, signOut } from "./server.js"

const period = 2000

/** @type {[RegExp, (place: Place) => Promise<Drawn>][]} */
const routes = [
  [/^\/?$/, overview],
  [/^\/new$/, newSchedule],
  [/^\/schedules\/(\w+)$/, schedule],
  [/^\/schedules\/(\w+)\/edit$/, editSchedule],
  [/^\/approvals$/, approvals],
  [/^\/approvals\/(\w+)$/, approval],
  [/^\/inbox$/, inbox],
]

/** The path whose view is shown, and how. @type {{path: string, still?: boolean} | undefined} */
let shown
let round = 0
let timer = 0
let answered = new Date()
/** Why the last link did not sign in. */
let refusal = ""

/**
 * @param {string} path
 * @param {Attention} [attention] Absent until the browser is known to be signed in.
 */
function drawHeader(path, attention) {
  /** @type {(href: string, label: string, here: boolean, waiting: number, meaning: string) => Child} */
  const tab = (href, label, here, waiting, meaning) => h("a", { href, "aria-current": here && "page" },
    label, waiting > 0 && h(`span.badge.${meaning}`, { title: meaning }, number(waiting), h("span.unseen", {}, ` ${meaning}`)))
  patch(byID("top"), h("div.bar", {},
    h("a.brand", { href: "#/" }, h("img", { src: "assets/icon.svg", alt: "" }), "scheduler"),
    attention && [
      h("nav", { "aria-label": "Main" },
        tab("#/", "Schedules", !/^\/(approvals|inbox)/.test(path), attention.failing, "failing"),
        tab("#/approvals", "Approvals", path.startsWith("/approvals"), attention.approvals, "waiting"),
        tab("#/inbox", "Inbox", path === "/inbox", attention.unread, "unread")),
      h("button.subtle", { onclick: act(signOut) }, "Sign out"),
    ]))
}

/**
 * @param {string} path
 * @param {Drawn} view
 */
function show(path, view) {
  const main = byID("view")
  if (shown?.path !== path) {
    main.replaceChildren()
    scrollTo(0, 0)
    if (shown) main.focus({ preventScroll: true })
  }
  patch(main, view.content)
  document.title = visible(`${view.title} · scheduler`)
  shown = { path, still: view.still }
}

/** @param {string} why */
function signedOut(why) {
  drawHeader("")
  show("signed out", {
    title: "Sign in",
    content: empty("Sign in from a terminal", h("p", {}, why, " Run this where the server's token is:"), block("scheduler open"),
      h("p.quiet", {}, "For another browser or device, ", h("code", {}, "scheduler open --print"), " prints the link.")),
  })
}

/** @param {Problem} [problem] */
function drawAway(problem) {
  document.body.classList.toggle("stale", Boolean(problem))
  patch(byID("away"), problem && h("p", {},
    h("b", {}, problem.status === 503 ? "The server cannot reach its database." : problem.message),
    shown ? ` This is how things stood at ${answered.toLocaleTimeString("en-GB")}.` : "",
    " The page keeps trying. ", h("code", {}, "scheduler doctor"), " may tell why."))
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 * @returns {Promise<Drawn>}
 */
async function viewOf(path, query) {
  let why = "There is no such page."
  try {
    for (const [pattern, view] of routes) {
      const match = pattern.exec(path)
      if (match) return await view({ id: match[1], query })
    }
  } catch (error) {
    if (!(error instanceof Problem) || error.away || error.status === 401) throw error
    why = error.status === 404 ? "It has been removed, or never existed." : error.message
  }
  return { title: "Nothing here", content: empty("Nothing here", h("p", {}, why), h("a.button", { href: "#/" }, "All schedules")) }
}

/** Uses a link's code and takes it out of the address. If the server is away, the code stays for the next try. */
async function useLink() {
  const code = /^#sign-in=(\w+)$/.exec(location.hash)?.[1]
  if (!code) return
  try {
    await signIn(code)
    refusal = ""
  } catch (error) {
    if (error instanceof Problem && error.away) throw error
    refusal = messageOf(error)
  }
  history.replaceState(null, "", "#/")
}

async function refresh() {
  clearTimeout(timer)
  const mine = ++round
  try {
    await useLink()
    const [path, ...search] = location.hash.slice(1).split("?")
    const [status, view] = await Promise.all([
      request("GET", "page/status").then(status => (setClock(status.now), status)),
      shown?.still && shown.path === path ? undefined : viewOf(path, new URLSearchParams(search.join("?"))),
    ])
    if (mine !== round) return
    answered = new Date()
    refusal = ""
    drawAway()
    drawHeader(path, status.attention)
    if (view) show(path, view)
  } catch (error) {
    if (mine !== round) return
    if (!(error instanceof Problem)) throw error
    drawAway(error.status === 401 ? undefined : error)
    if (error.status === 401) signedOut(refusal || error.message)
  } finally {
    if (mine === round && !document.hidden) timer = setTimeout(refresh, period)
  }
}

drawHeader("")
addEventListener("redraw", refresh)
addEventListener("hashchange", redraw)
document.addEventListener("visibilitychange", redraw)
redraw()
