// What the server sends. The Go types of the same names say what the fields mean.

type Outcome = "checked" | "fired" | "late" | "failed" | "skipped" | "missed" | "expired" | "answered" | "delivered" | "passed" | "dropped"

interface Page<T> { items: T[]; nextCursor?: string; total?: number }
interface Mark { outcome: Outcome; durationMs: number }
interface Call { tool: string; resource?: string; result?: string; error?: string; reply?: string; stderr?: string; durationMs: number }
interface Blocker { wakeID?: string; tooManyHeld?: boolean }
interface BlockingWake { sessionID: string; target: string; state: string; text: string; createdAt: string; lastError?: string; members?: number }
interface Trace { logs: string[]; calls: Call[]; error?: string; errorLine?: number; durationMs: number }
interface Ask { action: string; resource: string; grant: string }
interface Grant { grant: string; words: string; scope?: string; broad?: string; notes?: string[]; asked: boolean }
interface DiffLine { sign: "+" | "-" | " "; text: string }
interface Attention { approvals: number; down: number; failing: number; unread: number }
interface Totals { schedules: number; active: number; checks: number; wakes: number; quiet: number; up?: number; down?: number; unknown?: number }
interface Group { label: string; schedules: number; down: number; failing: number; unknown: number; up: number }
interface Groups { keys: string[]; items: Group[]; more: boolean }
interface Choices { targets: string[]; agents: string[]; defaultTarget: string; timezone: string; conditions: ConditionTable }
interface EditPreview { problem?: ProblemReply; losesState?: boolean; endsAt?: string }
interface Slots { problem?: ProblemReply; timing: string; tz: string; slots: string[]; endsAt?: string; warnings: string[] | null }

/** The body of a refusal. */
interface ProblemReply {
  detail?: string
  code?: string
  /** The field at fault, as a path such as "when.cron" or "if.allow[2]". */
  field?: string
  /** In a request with several schedules, the position of the one at fault. */
  index?: number
  /** What the operator would have to approve. */
  asks?: Ask[]
  /** With asks, what a recipe needs them for. */
  summary?: string
  /** With asks, the grants that a recipe's first check may add. */
  laterGrants?: string[]
}

interface ConditionTable { forms: ConditionForm[]; controls: ConditionControl[]; recipes: Recipe[] }
interface ConditionForm { name: string; label: string; type: string; requires?: string[]; options?: string[]; setsSlots?: boolean; subjects: string[]; usesDirectory: boolean }

interface ConditionControl {
  name: string
  type: "string" | "integer" | "boolean" | "array" | "object" | "duration"
  forms: string[]
  label: string
  placeholder?: string
  hint?: string
  default?: string
  rows?: number
  inputMode?: string
  choices?: Record<string, string>
  required?: boolean
  replaces?: string[]
  options?: string[]
}

interface ArgSchema { type?: string; description?: string; default?: unknown; enum?: unknown[]; items?: ArgSchema }
interface Recipe { name: string; description: string; every?: string; prompt?: string; args: { properties?: Record<string, ArgSchema>; required?: string[] } }
interface TrackChoice { problem?: string; recipes?: string[]; subjectArg?: string; notes?: string[] }
interface Tracked extends Schedule { existed?: boolean; notes?: string[] }

/** A schedule that is being written: the one that the form started from, the text of its controls, and the key that creates it once. */
interface Draft { base: Spec; key: string; values: Record<string, string>; table: ConditionTable }

/** An object of which the page knows some fields, and keeps the others. */
type Fields = Record<string, any>

interface Spec {
  name?: string
  sessionID?: string
  target?: string
  agent?: string
  directory?: string
  labels?: Record<string, string>
  when: Fields
  if?: Fields
  until?: Fields
  ends?: Fields
  maxLate?: string
  cooldown?: string
  context?: { task?: string; files?: string[] }
  action: { prompt: string }
}

interface Schedule extends Spec {
  id: string
  tz: string
  status: "pending" | "active" | "paused" | "done"
  timing: string
  recent: Mark[]
  uptime?: number
  upcoming: string[]
  health?: { status: "up" | "down" | "unknown"; since: string; cause: string }
  heartbeat?: { lastCallAt?: string; failed?: boolean; dueAt?: string; deadline?: string; grace: string }
  trigger?: { path: string }
  held?: { count: number; reason?: string; until?: string }
  silencedUntil?: string
  members?: { target: string; wakeID: string; state: string; error?: string }[]
  createdAt: string
  nextDueAt?: string
  retryAt?: string
  backingOff?: boolean
  blockedBy?: Blocker
  endsAt?: string
  lastFiredAt?: string
  remainingRuns?: number
  runCount: number
  checkCount: number
  failures: number
  lastOutcome?: Outcome
  lastError?: string
  approvalID?: string
  source?: string
  summary?: string
  warnings?: string[]
}

interface Entry extends Trace {
  outcome: Outcome
  count: number
  dueAt: string
  startedAt: string
  text?: string
  wakeID?: string
  leftOut?: string[]
  code?: string
  turn?: Turn
}

interface Turn {
  conversationID: string
  answer?: string
  usage?: { inputTokens: number; cachedTokens: number; outputTokens: number; costUSD?: number; cumulative?: boolean }
}

interface Trial extends Trace { ok: boolean; wake: boolean; up?: boolean; done?: boolean; state: unknown; message?: string; value?: string }

interface Approval {
  id: string
  kind: "schedule" | "edit" | "try" | "ask"
  status: "open" | "approved" | "rejected" | "expired" | "withdrawn"
  scheduleID?: string
  name?: string
  sessionID: string
  agent: string
  directory?: string
  leadsTo?: string
  if?: Fields
  schedule?: Spec
  previous?: Spec
  description?: string
  save?: { action: string; resource: string }[]
  createdAt: string
  expiresAt: string
  message?: string
  asks: Ask[]
  rejectedWith?: string[]
  reach: Grant[]
  condition?: string
  args?: string[]
  summary?: string
  timing?: string
  settings?: string[]
  changes?: DiffLine[]
  codeChanges?: DiffLine[]
}

interface Wake {
  id: string
  sessionID: string
  text: string
  createdAt: string
  metadata: {
    schedule?: { id: string; name?: string; run?: number; late: boolean; notice?: string; check?: { message?: string } }
    digest?: Wake[]
    alert?: { kind: string; scheduleID?: string; approvalID?: string }
  }
}

/** Without a tz, its times are shown in the browser's zone. */
interface Chart<Bar> { widthMs: number; tz?: string; bars: Bar[] }
interface Activity { start: string; checks: number; failed: number; wakes: number }
interface UptimeBar { start: string; upMs: number; checkedMs: number }
interface Latency { start: string; replies: number; totalMs: number; longestMs: number }
type UptimeSpan = "24h" | "7d" | "30d"
interface HealthCharts { uptime: Record<UptimeSpan, Chart<UptimeBar>>; latency?: Chart<Latency> }
interface Incident { startedAt: string; endedAt: string | null; cause: string }
interface Incidents extends Page<Incident> { uptime: Record<UptimeSpan, number | null>; checkedMs: Record<UptimeSpan, number> }

interface Overview { schedules: Page<Schedule>; down: Page<Schedule>; failing: Page<Schedule>; groups: Groups; approvals: Page<Approval>; totals: Totals }
interface Detail { schedule: Schedule; history: Page<Entry>; state: string; condition?: string; args?: string[]; grants: Grant[] }

/** Strings and numbers always become text. */
type Child = Node | string | number | false | null | undefined | Child[]

/** Where the browser is: the parts of the path, and the query after it. */
interface Place { id: string; query: URLSearchParams }

/** What a view gives for a place. One that is `still` is drawn once, since the user is writing in it. */
interface Drawn { title: string; content: Child; still?: boolean }

interface WakeSummary {
  id: string
  sessionID: string
  target: string
  copy?: boolean
  agent?: string
  scheduleID?: string
  name?: string
  state: "held" | "undelivered" | "unread" | "read" | "dropped"
  createdAt: string
  reason?: string
  until?: string
  failures?: number
  lastError?: string
  retryAt?: string
  members?: number
  excerpt?: string
}

interface WakeDetail extends WakeSummary { digestID?: string; text: string; metadata: Wake["metadata"] }
interface WakesChanged { changed: number; refused: number; refusals: { refusal: string }[] }

interface TargetState {
  name: string
  type?: string
  members?: string[]
  batch?: string
  budgetWakes?: number
  budgetPer?: string
  held: number
  undelivered: number
  unread: number
  failing: number
  lastError?: string
  downSince?: string
  pacedUntil?: string
  paceCause?: string
}

interface Silence {
  id: string
  scheduleID?: string
  name?: string
  labels?: Record<string, string>
  agent?: string
  reason?: string
  active: boolean
  startsAt: string
  endsAt: string
  cron?: string
  tz?: string
}
