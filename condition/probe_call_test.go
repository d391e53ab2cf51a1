package condition

import (
	"errors"
	"testing"
)

func TestABadCheckQuotesTheErrorWithoutTheToolAndTheAddress(t *testing.T) {
	t.Parallel()
	const tool, address = "http.get", "https://app.example/"
	for _, c := range []struct {
		cause error
		want  string
	}{
		{errors.New(address + ": connection refused"), "connection refused"},
		// A denial has no name in front, so the one that it has is part of what it says.
		{recordedDenial("after a redirect, http.get: it is denied"), "after a redirect, http.get: it is denied"},
	} {
		err := &callError{tool: tool, err: &ToolError{Code: CodeRedirect, Err: c.cause}}
		probe, failure := probeOfError(&Check{probeTool: tool}, address, err)
		if failure != nil || probe.Quoted != c.want {
			t.Errorf("%v came to %+v, %v; want %q", err, probe, failure, c.want)
		}
	}
}
