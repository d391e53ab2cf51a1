package apitype

import "github.com/scheduler/scheduler/schedule"

// Exported is the part of a [schedule.Schedule] that an export needs, under the same names.
type Exported struct {
	ID string `json:"id"`
	schedule.Spec
	Status    schedule.Status `json:"status" enum:"pending,active,paused,done"`
	Damaged   bool            `json:"damaged,omitempty" doc:"Its stored definition cannot be read."`
	LastError string          `json:"lastError,omitempty" doc:"If it is damaged, what to do."`
}
