package doctor

import (
	"context"

	"github.com/scheduler/scheduler/internal/apitype"
)

// NoteReload is told how each reload of the config has ended.
func (d *Doctor) NoteReload(err error) { d.reloadFailed.Store(err != nil) }

// probeReload tells of a reload that failed, since a SIGHUP has no reply. It leaves the cause to the log, as that may quote the config.
func (d *Doctor) probeReload(context.Context) []apitype.Diagnosis {
	if !d.reloadFailed.Load() {
		return nil
	}
	return only(warn("the last reload failed, so the config from before it is in force", "the server's log has the cause; mend that, and reload again"))
}
