package apitype

import (
	"slices"

	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// What an approval is about.
const (
	AboutSchedule = "schedule"
	AboutEdit     = "edit"
	AboutTry      = "try"
	AboutAsk      = "ask"
)

// Where an approval stands.
const (
	Open      = "open"
	Approved  = "approved"
	Rejected  = "rejected"
	Expired   = "expired"
	Withdrawn = "withdrawn"
)

// The operator's replies.
const (
	Once   = "once"
	Always = "always"
	Reject = "reject"
)

// Approval is a question for the operator.
type Approval struct {
	ID          string              `json:"id"`
	Kind        string              `json:"kind" enum:"schedule,edit,try,ask"`
	Status      string              `json:"status" enum:"open,approved,rejected,expired,withdrawn"`
	ScheduleID  string              `json:"scheduleID,omitempty"`
	Name        string              `json:"name,omitempty"`
	SessionID   string              `json:"sessionID"`
	Agent       string              `json:"agent"`
	Directory   string              `json:"directory,omitempty"`
	LeadsTo     string              `json:"leadsTo,omitempty" doc:"The real path of the directory, if that is another."`
	If          *schedule.Condition `json:"if,omitempty"`
	Summary     string              `json:"summary,omitempty" doc:"For a recipe, what it does, in words."`
	Grants      []string            `json:"grants,omitempty" doc:"All that the condition may reach, with wildcards in tool names spelt out."`
	LaterGrants []string            `json:"laterGrants,omitempty" doc:"The grants that a recipe's first check may add, with a placeholder for each value that it finds."`
	Asks        []permission.Ask    `json:"asks" doc:"What the rules leave to a person."`
	Schedule    *schedule.Spec      `json:"schedule,omitempty" doc:"The whole schedule as it would be."`
	Previous    *schedule.Spec      `json:"previous,omitempty" doc:"The schedule as it runs until an edit is approved."`
	Description string              `json:"description,omitempty"`
	Save        []Allow             `json:"save,omitempty" doc:"What the reply \"always\" would save."`
	CreatedAt   schedule.Time       `json:"createdAt"`
	ExpiresAt   schedule.Time       `json:"expiresAt"`
	Reply       string              `json:"reply,omitempty" enum:"once,always,reject"`
	Message     string              `json:"message,omitempty" doc:"The operator's feedback."`

	RejectedWith []string `json:"rejectedWith,omitempty" doc:"In the reply to a rejection, the ids of the other approvals that it rejected."`
}

// SavedRecipes returns what the reply "always" would save of the approval's recipe.
func (a Approval) SavedRecipes() []Allow {
	return slices.DeleteFunc(slices.Clone(a.Save), func(allow Allow) bool { return !allow.IsRecipe(a.If) })
}

// Answer is the operator's reply to an approval.
type Answer struct {
	Reply   string `json:"reply" enum:"once,always,reject"`
	Message string `json:"message,omitempty" doc:"Feedback, which the session is told."`
	// Others is a pointer, since an empty list means none.
	Others *[]string `json:"others,omitempty" doc:"With reject, the ids of the session's other approvals to reject too. The default is those of the same agent."`
}

// PermissionRequest asks whether an agent may do something now, with a person at hand.
type PermissionRequest struct {
	Action      string   `json:"action" doc:"A tool's name, or a second check."`
	Resources   []string `json:"resources" doc:"URLs, paths or commands. The default is \"*\"." required:"false"`
	Save        []string `json:"save,omitempty" doc:"Patterns that the reply \"always\" saves for this agent and directory."`
	Description string   `json:"description,omitempty" doc:"Shown to the operator."`
	SessionID   string   `json:"sessionID,omitempty"`
	Agent       string   `json:"agent,omitempty"`
	Directory   string   `json:"directory,omitempty"`
	Workdir     string   `json:"workdir,omitempty" doc:"For shell.run: the absolute path of where the commands run, if not in directory."`
	Key         string   `json:"key,omitempty" doc:"With a key, the same request again finds its question if that is open, and spends its approval if it has one."`
}

// Ruling answers a [PermissionRequest].
type Ruling struct {
	Effect permission.Effect `json:"effect" enum:"allow,ask" doc:"ask means that the approval is still open. A denial is a 403."`
	ID     string            `json:"id,omitempty" doc:"The approval, if one was needed."`
}

// Allow is an action and a pattern for its resources.
type Allow struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
}

// IsRecipe reports whether the allow, as offered with the approval of a condition, saves its recipe. c may be nil.
func (a Allow) IsRecipe(c *schedule.Condition) bool {
	return c != nil && c.Recipe != "" && a.Action == permission.ActionRecipe
}

// SavedAllow is what the reply "always" left behind.
type SavedAllow struct {
	ID        string `json:"id"`
	Agent     string `json:"agent"`
	Directory string `json:"directory" doc:"\"*\" for a recipe, whose resource is its name and where it may reach."`
	Allow
	CreatedAt schedule.Time `json:"createdAt"`
}
