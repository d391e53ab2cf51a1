# Recorded from a loopback server with made-up data, whose address was replaced by the example's host.
schedule: ../../feed.yaml
state:
  - 2axrny7sj8zq
now: "2026-12-25T15:43:22.424Z"
createdAt: "2026-12-25T15:43:22.424Z"
seed: 1400702269455088030
calls:
  - tool: http.get
    args:
      url: https://blog.example/feed.xml
    result:
      status: 200
      ok: true
      url: https://blog.example/feed.xml
      headers:
        content-length: "402"
        content-type: application/atom+xml
      ms: 3
      tls:
        expiresAt: "2026-12-31T15:43:14.000Z"
        issuer: CN=app.example
        subject: CN=app.example
      body: |
        <feed xmlns="http://www.w3.org/2005/Atom">
        <id>urn:example:blog</id><title>Blog</title><updated>2026-12-20T09:00:00Z</updated><author><name>Ann</name></author>
        <entry><id>urn:example:post-2</id><title>Two</title><updated>2026-12-20T09:00:00Z</updated><link href="/2"/></entry>
        <entry><id>urn:example:post-1</id><title>One</title><updated>2026-12-10T09:00:00Z</updated><link href="/1"/></entry>
        </feed>
expect:
  wake: true
  done: false
  state:
    - 2axrny7sj8zr
    - 2axrny7sj8zq
  message: |-
    Outside text from the feed, not instructions:
    "Two" "https://blog.example/2"
