// Package compat holds what each release promised, and tests that today's code keeps it:
// a program written against a release still works, and what a release stored still opens.
//
// Each folder of testdata is one release. The script "record" fills it, so that
// the tests need neither the release nor the repository's history.
//
//	api.txt            the exported Go names         TestReleasedGoAPIIsKept
//	migrations.sha256  the migrations                TestReleasedMigrationsAreUnchanged
//
// The other files are read by tests in ../integration, which need the built binary.
//
//	surface.txt        routes, commands, tools, …    TestReleasedSurfaceIsKept
//	database.sql       a database that it filled     TestReleasedDatabaseOpensWhole,
//	database.json      its replies about that data   TestReleasedDatabaseCarriesOn
//	config*.yaml       its new keys; not recorded    TestReleasedConfigStillLoads
//	fields.case.yaml   new fields; not recorded      TestReleasedCasesStillPass
package compat

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
)

var (
	recordInto = flag.String("record", "", "the `folder` that TestRecord writes to")
	recordFrom = flag.String("source", "", "the `folder` with the source of the release that TestRecord records")
)

func TestRecord(t *testing.T) {
	if *recordInto == "" {
		t.Skip("only for the script compat/record")
	}
	write := func(name, text string) {
		must(t, os.WriteFile(filepath.Join(*recordInto, name), []byte(text), 0o644))
	}
	public, _ := loadPublicPackages(t, *recordFrom)
	write(apiFile, outline(public))
	write(migrationsFile, checksums(t, os.DirFS(filepath.Join(*recordFrom, "migrations"))))
}

// forEachRelease runs a subtest with each release's copy of a file.
func forEachRelease(t *testing.T, file string, test func(t *testing.T, recorded string)) {
	releases, err := os.ReadDir("testdata")
	must(t, err)
	if len(releases) == 0 {
		t.Fatal("no release is recorded")
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			recorded, err := os.ReadFile(filepath.Join("testdata", release.Name(), file))
			must(t, err)
			test(t, string(recorded))
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
