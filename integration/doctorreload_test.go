package integration

import (
	"strings"
	"testing"
)

func TestDoctorWarnsOfAReloadThatFailed(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.configure("{}")
	server := site.serve()

	site.configure("bogus: 1")
	server.hangUp("the config was not reloaded")
	site.doctorSays(0, "warn config the last reload failed")

	site.configure("{}")
	server.hangUp("reloaded the config")
	if said := site.doctorSays(0); strings.Contains(said, "the last reload") {
		t.Errorf("after a good reload:\n%s", said)
	}
}
