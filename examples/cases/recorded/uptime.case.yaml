# Recorded from a loopback server with made-up data, whose address was replaced by the example's host.
schedule: ../../uptime.yaml
state:
  status: up
  good: false
  inARow: 2
now: "2026-12-25T15:43:23.119Z"
createdAt: "2026-12-25T15:43:23.119Z"
seed: 1111489351383504172
calls:
  - tool: http.get
    args:
      url: https://app.example/health
      timeout: 10s
      cache: false
    result:
      status: 503
      ok: false
      url: https://app.example/health
      headers:
        content-length: "10"
        content-type: text/plain
      ms: 4
      tls:
        expiresAt: "2026-12-31T15:43:14.000Z"
        issuer: CN=app.example
        subject: CN=app.example
      body: No backend
expect:
  wake: true
  done: false
  state:
    status: down
    good: false
    inARow: 3
    wokeAt: 1798213403119
  message: 'https://app.example/health is DOWN: status 503, not 200.'
