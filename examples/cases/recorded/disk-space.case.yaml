# Recorded from a real df. The device's name was replaced.
schedule: ../../disk-space.yaml
directory: ../..
now: "2026-12-25T15:43:23.395Z"
createdAt: "2026-12-25T15:43:23.395Z"
seed: 597672399056028174
calls:
  - tool: shell.run
    args:
      command: df -Pk /
    result:
      exitCode: 0
      stdout: |
        Filesystem     1024-blocks     Used Available Capacity Mounted on
        /dev/disk        264212084 23873256  71628008      25% /
      stderr: ""
expect:
  wake: false
  done: false
  state: []
  message: ""
