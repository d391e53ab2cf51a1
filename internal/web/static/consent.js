// Asks the operator about what the rules leave to a person.

import { confirm } from "./act.js"
import { h } from "./dom.js"
import { grantList } from "./parts.js"
import { request } from "./server.js"

/**
 * Shows the asks of a refusal in words, and what a recipe's first check may add to them.
 * @param {import("./server.js").Problem} refusal
 * @param {string} directory Where relative paths start.
 * @returns {Promise<boolean>} Whether they are allowed.
 */
export async function askConsent(refusal, directory) {
  const query = new URLSearchParams({ directory })
  for (const grant of refusal.laterGrants) query.append("later", grant)
  const grants = await request("POST", `page/grants?${query}`, refusal.asks)
  const reach = [refusal.summary && h("p.prose", {}, refusal.summary), grantList(grants)]
  return confirm("Allow this check to do the following?", reach, "Allow", "primary")
}
