# Every field that this release reads in a case and 1d11048 did not.
- name: a recipe of one's own, and its health
  if: {recipe: queue, args: {limit: 10}}
  recipes: recipes
  edition: current
  calls: [{tool: http.get, result: {json: {waiting: 12}}}]
  expect: {up: false, message: "12 jobs wait"}

- name: the code of an error
  if:
    allow: [http.get]
    code: |
      const code = await tools.http.get("https://example.com/").catch(error => error.code)
      return {wake: false, state: code}
  calls: [{tool: http.get, error: too slow, code: timeout}]
  expect: {wake: false, state: timeout}

- name: a script that the first release stored
  if: {code: "return {wake: false, state: typeof Intl}"}
  edition: first
  expect: {state: undefined}

- name: a reply that is not text
  if: {url: "https://example.com/report.pdf"}
  state: {hash: other}
  edition: current
  calls: [{tool: http.get, result: {binary: {sha256: 2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae, size: 3}}}]
  expect: {wake: true, message: "***It is not text***"}
