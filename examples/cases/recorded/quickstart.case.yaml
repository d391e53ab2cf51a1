# Recorded from a real file.
schedule: ../../quickstart.yaml#thread
directory: ../..
state: 1
now: "2026-12-25T15:43:23.608Z"
createdAt: "2026-12-25T15:43:23.608Z"
seed: 5800795700239869382
calls:
  - tool: fs.stat
    args:
      path: thread.txt
    result:
      exists: true
      size: 24
      modifiedAt: "2026-12-25T15:43:21.235Z"
      type: file
  - tool: fs.read
    args:
      path: thread.txt
    result: |
      Ready?
      Looks good to me
expect:
  wake: true
  done: false
  state: 2
  message: Looks good to me
