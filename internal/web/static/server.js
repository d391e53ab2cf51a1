// Talks to the server, and keeps the key of this browser's sign-in. A request needs both that key and the cookie.

const keyName = "scheduler.key"

/** A request that failed. Its message is for people; code reads its other properties. */
export class Problem extends Error {
  /**
   * @param {number} status 0 if no answer came.
   * @param {ProblemReply} reply
   */
  constructor(status, reply) {
    super(reply.detail ?? `Status ${status}.`)
    this.status = status
    this.code = reply.code
    this.field = reply.field
    this.index = reply.index
    this.asks = reply.asks
    this.summary = reply.summary
    this.laterGrants = reply.laterGrants ?? []
  }

  /** Whether the fault is the server's or the network's, so that the same request may work later. */
  get temporary() {
    return this.status === 0 || this.status >= 500
  }
}

/**
 * Sends JSON and returns the reply's. It throws a {@link Problem}.
 * @param {string} method
 * @param {string} path Relative to the page, so that a proxy may put it in a folder.
 * @param {unknown} [body]
 * @param {Fields} [headers]
 * @returns {Promise<any>}
 */
export async function request(method, path, body, headers) {
  let response, text
  try {
    response = await fetch(path, {
      method,
      headers: { "Scheduler-Page-Key": localStorage.getItem(keyName) ?? "none", "Content-Type": "application/json", ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal: method === "GET" ? AbortSignal.timeout(10_000) : undefined,
    })
    text = await response.text()
  } catch {
    throw new Problem(0, { detail: "The server does not answer." })
  }
  let value
  try {
    value = JSON.parse(text || "null")
  } catch {
    // The server always sends JSON, so this came from a proxy in front of it.
    throw new Problem(Math.max(response.status, 502), { detail: `The server does not answer (status ${response.status}).` })
  }
  if (!response.ok) throw new Problem(response.status, value ?? {})
  return value
}

/** Returns a key under which a request takes effect once. It avoids crypto.randomUUID, which a page without TLS may lack. */
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-")

/** @param {string} code From a link that `scheduler open` made. */
export async function signIn(code) {
  const { key } = await request("POST", "page/sign-in", { code })
  localStorage.setItem(keyName, key)
}

export async function signOut() {
  await request("POST", "page/sign-out")
  localStorage.removeItem(keyName)
}
