# Every key that this release reads and 1d11048 did not. PEER is a loopback server.
heartbeatURL: "${PEER}/alive"
policy: work/policy.js
recipes: [work]
metrics: { perSchedule: true }
silences:
  - { cron: "0 2 * * sun", tz: Europe/Berlin, for: 2h, labels: { team: pay }, reason: maintenance }
agents:
  base: { shell: network, file: work/agent.md }
  derived: { extends: base }
viewers:
  wall: { token: a-token-for-the-wall-screen }
mcp:
  remote: { url: "${PEER}/mcp", oauth: { clientID: scheduler, clientSecret: a-client-secret, scopes: [read] } }
targets:
  inbox: { type: inbox, batch: 1m, budget: { wakes: 20, per: 1h } }
  desktop: { type: desktop }
  rotating: { type: webhook, url: "${PEER}/wakes", secret: a-signing-key, previousSecret: an-older-key, rate: { wakes: 30, per: 1m, burst: 5 } }
  unpaced: { type: webhook, url: "${PEER}/slack", format: slack, rate: none }
  pages: { type: webhook, url: "${PEER}/api/v2/alerts", format: alertmanager }
  oncall: { type: first, targets: [inbox, pages], after: 10m }
  everyone: { type: all, targets: [unpaced, oncall] }
  triage: { type: claude, command: ["true"], env: { LEVEL: info }, conversation: new, model: haiku, effort: low, role: plan, replyTo: unpaced, timeout: 5m }
  carry-on: { type: codex, command: ["true"], env: { CODEX_HOME: "${SCHEDULER_DATA_DIR}/codex" }, conversation: resume, model: small, effort: low, role: plan, replyTo: unpaced, timeout: 5m }
  open-thread: { type: codex, command: ["true"], env: { CODEX_HOME: "${SCHEDULER_DATA_DIR}/codex" }, conversation: open }
  opencode: { type: opencode, url: "${PEER}", conversation: new, model: local/small, effort: low, role: plan, replyTo: unpaced, timeout: 5m }
