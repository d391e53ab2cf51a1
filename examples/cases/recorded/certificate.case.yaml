# Recorded from a loopback server with made-up data, whose address was replaced by the example's host.
schedule: ../../certificate.yaml
now: "2026-12-25T15:43:23.252Z"
createdAt: "2026-12-25T15:43:23.252Z"
seed: 5642744942540522182
calls:
  - tool: http.get
    args:
      url: https://app.example/
      cache: false
    result:
      status: 200
      ok: true
      url: https://app.example/
      headers:
        content-length: "5"
        content-type: text/plain
      ms: 1
      tls:
        expiresAt: "2026-12-31T15:43:14.000Z"
        issuer: CN=app.example
        subject: CN=app.example
      body: Hello
expect:
  wake: true
  done: false
  state:
    expiresAt: "2026-12-31T15:43:14.000Z"
    stage: 2
  message: The certificate of https://app.example/ expires at 2026-12-31T15:43:14.000Z, in 6.0 days.
