package driver

import (
	"cmp"
	"time"

	"github.com/scheduler/scheduler/internal/config/setting"
	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// TurnTimeout leaves room for an agent's whole turn.
const TurnTimeout = setting.Duration(30 * time.Minute)

// The values of the field "conversation".
const (
	ConversationOpen   = "open"
	ConversationResume = "resume"
	ConversationNew    = "new"
)

// RolePlan is the one value of the field "role".
const RolePlan = "plan"

var (
	modelName  = lazyregexp.New(`^\w[[:graph:]]*$`)
	effortName = lazyregexp.New(`^\w[\w-]*$`)
)

// TurnSettings are the config fields of a type that can start turns, whose settings embed them.
// Once checked, they are all zero for a target that only reaches open conversations.
type TurnSettings struct {
	Conversation string           `json:"conversation" public:"true"`
	Model        string           `json:"model" public:"true"`  // empty for the host's choice
	Effort       string           `json:"effort" public:"true"` // likewise
	Role         string           `json:"role" public:"true"`   // empty for the host's own settings
	ReplyTo      string           `json:"replyTo" public:"true"`
	Timeout      setting.Duration `json:"timeout" public:"true"`
}

// Turns gives the embedded settings to those who do not know the type that embeds them.
func (s *TurnSettings) Turns() *TurnSettings { return s }

// StartsTurns reports whether the target may start a turn that nobody watches.
func (s *TurnSettings) StartsTurns() bool { return s.Conversation != "" }

// CheckTurns is the part of [Settings.Check] for these fields. It leaves replyTo to the
// reader of the whole config, who knows the other targets.
func (s *TurnSettings) CheckTurns() (err error) {
	s.Conversation, err = setting.OneOf("conversation", cmp.Or(s.Conversation, ConversationOpen), ConversationOpen, ConversationResume, ConversationNew)
	if err != nil {
		return err
	}
	if s.Conversation == ConversationOpen {
		s.Conversation = ""
		return s.refuseTurnFields()
	}
	if s.Model != "" && !modelName().MatchString(s.Model) {
		return setting.Invalid("model", s.Model, "not a model's name; write it as the host lists it")
	}
	if s.Effort != "" && !effortName().MatchString(s.Effort) {
		return setting.Invalid("effort", s.Effort, "not a level; write one word, such as low or high")
	}
	s.Timeout = cmp.Or(s.Timeout, TurnTimeout)
	if s.Role != "" {
		s.Role, err = setting.OneOf("role", s.Role, RolePlan)
	}
	return err
}

// refuseTurnFields keeps an operator from believing that an open conversation is held to them.
func (s *TurnSettings) refuseTurnFields() error {
	var field string
	switch {
	case s.Model != "":
		field = "model"
	case s.Effort != "":
		field = "effort"
	case s.Role != "":
		field = "role"
	case s.ReplyTo != "":
		field = "replyTo"
	case s.Timeout != 0:
		field = "timeout"
	default:
		return nil
	}
	return setting.Invalid(field, "", "applies only to a turn that the scheduler starts; add conversation: new or conversation: resume, or remove it")
}
