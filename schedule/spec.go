package schedule

// Spec is a schedule as its author writes it. [Parse] reads one from JSON.
type Spec struct {
	Name      string     `json:"name,omitempty" doc:"Unique among the session's schedules that are not done."`
	SessionID string     `json:"sessionID,omitempty" suggest:"session" doc:"Who is woken. The default is \"default\"."`
	Target    string     `json:"target,omitempty" doc:"How the wake travels: a target's name."`
	Agent     string     `json:"agent,omitempty" doc:"Whose permission rules apply."`
	Directory string     `json:"directory,omitempty" suggest:"cwd,folder" doc:"Where relative paths start."`
	When      When       `json:"when" suggest:"schedule,trigger"`
	If        *Condition `json:"if,omitempty" suggest:"condition,check,unless"`
	Until     *Condition `json:"until,omitempty" suggest:"waitFor" doc:"Instead of if: wake once when the condition is true, then end. By default it is checked now and every 30s, for 24h."`
	Ends      *Ends      `json:"ends,omitempty"`
	MaxLate   Duration   `json:"maxLate,omitempty" doc:"A slot later than this is recorded as missed and not run."`
	Context   *Context   `json:"context,omitempty" doc:"Markdown files from .opencode/context/ in the directory, read afresh and added to each wake."`
	Action    Action     `json:"action"`
}

// Check returns the schedule's condition, If or Until, or nil if it has none.
func (s Spec) Check() *Condition {
	if s.If != nil {
		return s.If
	}
	return s.Until
}

// When gives the slots. Exactly one of In, At, Every and Cron is set.
type When struct {
	In        Duration `json:"in,omitempty" doc:"Once, this long from now."`
	At        string   `json:"at,omitempty" doc:"Once, at an instant with an offset or a wall time in tz."`
	Every     Duration `json:"every,omitempty" doc:"Repeatedly, this far apart."`
	Cron      string   `json:"cron,omitempty" doc:"Five fields, or six with seconds first."`
	TZ        string   `json:"tz,omitempty" suggest:"timezone,zone" doc:"An IANA zone name."`
	Jitter    Duration `json:"jitter,omitempty" doc:"Delays the slots by a fixed amount below this."`
	Immediate *bool    `json:"immediate,omitempty" doc:"Adds a first slot now. The default for every with a condition."`
}

// Ends stops a schedule at the first limit reached.
type Ends struct {
	After Duration `json:"after,omitempty"`
	At    string   `json:"at,omitempty"`
	Times int      `json:"times,omitempty" suggest:"count,runs,maxRuns" doc:"A number of wakes."`
}

// Action is what a wake asks for. Its one type is "prompt".
type Action struct {
	Type   string `json:"type,omitempty"`
	Prompt string `json:"prompt" suggest:"text,message"`
}

// Condition decides whether a slot wakes the session. It is a script (Code) or
// a watch: of a Command or Run, a URL, or a Path.
type Condition struct {
	Type  string   `json:"type,omitempty" doc:"code, shell, http or file. It follows from the other fields, so it may be left out."`
	Code  string   `json:"code,omitempty" suggest:"script,source" doc:"The body of an async JavaScript function."`
	Allow []string `json:"allow,omitzero" suggest:"tools,grants,permissions" doc:"For code, the grants: a tool, optionally a space and a scope. If left out, the tools that the code names literally; [] grants none. A watch's grants follow from its fields; for url, this adds http.get grants for where it redirects."`

	Command string `json:"command,omitempty" suggest:"cmd,shell" doc:"A shell command to watch. It wakes when the command comes to exit 0, unless is, matches or changes tests its output."`
	Run     string `json:"run,omitempty" doc:"Like command, but it wakes at every check at which the test holds, and adds the output to the prompt as it is."`
	URL     string `json:"url,omitempty" suggest:"uri,href,page" doc:"An http or https URL to watch. It wakes when the text changes, unless is, matches or status is set. The text of an HTML page is what a reader sees, without markup."`
	Path    string `json:"path,omitempty" suggest:"file,files,glob" doc:"A file or a glob to watch; a final / means the folder's entries. It wakes when a match appears, changes in size or time, or goes."`

	Headers map[string]string `json:"headers,omitempty" doc:"For url: request headers. Keep secrets in the config's credentials instead."`
	Select  string            `json:"select,omitempty" suggest:"selector,css" doc:"For url: a CSS selector. Only the text of its matches is watched, and finding none is a failure."`
	JQ      string            `json:"jq,omitempty" suggest:"filter,query,jsonpath" doc:"For url or command: a jq filter for the JSON, applied after select. Strings come out without quotes."`
	Ignore  Patterns          `json:"ignore,omitempty" suggest:"exclude" doc:"For url or command: regular expressions (RE2) whose matches are removed from the text, after select and jq."`

	Changes *bool    `json:"changes,omitempty" suggest:"changed" doc:"true wakes with a diff when the text changes. Key order, white space and one blank reply are not changes."`
	Is      *Literal `json:"is,omitempty" suggest:"equals,value" doc:"Wakes when the text comes to be exactly this, white space aside."`
	Matches string   `json:"matches,omitempty" suggest:"regex,pattern,contains" doc:"Wakes when this regular expression (RE2) comes to match the text. ^ and $ match at each line."`
	Not     bool     `json:"not,omitempty" suggest:"invert,negate" doc:"Inverts is, matches, status or a command's exit 0."`
	Repeat  Repeat   `json:"repeat,omitempty" doc:"Wakes again while the test holds or the URL is down: \"always\", or a duration such as \"1h\"."`

	Status       int      `json:"status,omitempty" suggest:"statusCode" doc:"For url: the status of a good check, such as 200. It wakes when the URL goes down and when it comes back."`
	WakeOn       string   `json:"wakeOn,omitempty" doc:"For status: both (the default), down, or up (the default under until), which also wakes if the URL is up from the start."`
	FailAfter    *int     `json:"failAfter,omitempty" doc:"For status: the bad checks in a row that mean down. The default is 3."`
	RecoverAfter *int     `json:"recoverAfter,omitempty" doc:"For status: the good checks in a row that mean up. The default is 2, or 1 with wakeOn up."`
	Timeout      Duration `json:"timeout,omitempty" doc:"For url: how long the request may take. For status the default is 10s, and a slower reply is a bad check."`
}
