// ---
// description: Is down while too many jobs wait. It is for fields.case.yaml.
// summary: Is down while over {limit} jobs wait.
// args:
//   type: object
//   required: [limit]
//   properties:
//     limit: { type: integer }
// allow:
//   - http.get https://example.com/stats
// every: 1m
// failAfter: 1
// recoverAfter: 1
// prompt: Find out what holds up the queue.
// ---
const { waiting } = (await tools.http.get("https://example.com/stats")).json
return { up: waiting <= input.args.limit, message: `${waiting} jobs wait` }
