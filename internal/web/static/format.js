// Numbers and times as people read them.

import { h } from "./dom.js"

let skew = 0

/** Makes "in 5 min" follow the server's clock. @param {string} now */
export function setClock(now) {
  skew = Date.parse(now) - Date.now()
}

/** @param {number} n */
export const number = n => n.toLocaleString("en")

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`

/** @param {number} ms */
export const took = ms => (ms < 1000 ? `${ms} ms` : `${+(ms / 1000).toFixed(1)} s`)

/** @param {string} time */
export function relative(time) {
  const ahead = (Date.parse(time) - Date.now() - skew) / 1000
  const s = Math.round(Math.abs(ahead))
  if (s < 2) return "now"
  const span = s < 90 ? `${s} s` : s < 5400 ? `${Math.round(s / 60)} min` : s < 129_600 ? `${Math.round(s / 3600)} h` : `${Math.round(s / 86_400)} days`
  return ahead > 0 ? `in ${span}` : `${span} ago`
}

/**
 * @param {string} time
 * @param {string} [timeZone] By default the browser's.
 * @returns {string}
 */
export function clock(time, timeZone) {
  const date = new Date(time)
  try {
    return date.toLocaleString("en-GB", {
      weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit", timeZone, timeZoneName: "short",
      year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    })
  } catch {
    return clock(time, "UTC") // the server may know more zones than the browser
  }
}

/** A time by its distance from now. @param {string} time */
export const since = time => h("time", { datetime: time, title: clock(time) }, relative(time))

/**
 * A time both ways.
 * @param {string} time
 * @param {string} [timeZone]
 */
export const moment = (time, timeZone) => [h("time", { datetime: time }, clock(time, timeZone)), " ", h("span.quiet.whole", {}, relative(time))]
