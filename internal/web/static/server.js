// Talks to the server, and keeps this browser's half of the sign-in. The other half is the cookie.

const keyName = "scheduler.key"

/** A request that failed. Its status is 0 if no answer came. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {Ask[]} [asks] What the operator would have to approve.
   */
  constructor(status, message, asks) {
    super(message)
    this.status = status
    this.asks = asks
  }

  get away() {
    return this.status === 0 || this.status >= 500
  }
}

/**
 * @param {string} method
 * @param {string} path Relative to the page, so that a proxy may put it in a folder.
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function request(method, path, body) {
  let response, text
  try {
    response = await fetch(path, {
      method,
      headers: { "Scheduler-Page-Key": localStorage.getItem(keyName) ?? "none", "Content-Type": "application/json" },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal: method === "GET" ? AbortSignal.timeout(10_000) : undefined,
    })
    text = await response.text()
  } catch {
    throw new Problem(0, "The server does not answer.")
  }
  let value
  try {
    value = JSON.parse(text || "null")
  } catch {
    throw new Problem(Math.max(response.status, 502), `The server does not answer (status ${response.status}).`)
  }
  if (!response.ok) throw new Problem(response.status, value?.detail ?? `Status ${response.status}.`, value?.asks)
  return value
}

/** @param {string} code From a link that `scheduler open` made. */
export async function signIn(code) {
  localStorage.setItem(keyName, (await request("POST", "page/sign-in", { code })).key)
}

export async function signOut() {
  await request("POST", "page/sign-out")
  localStorage.removeItem(keyName)
}
