package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/term"
)

const (
	oldestMajor   = 15 // that the schema works on
	downloadMajor = 17 // for a new cluster

	downloadTimeout = 15 * time.Minute
)

// downloads lists the build that is fetched for each major version.
var downloads = map[int]embeddedpostgres.PostgresVersion{
	15: embeddedpostgres.V15, 16: embeddedpostgres.V16, 17: embeddedpostgres.V17, 18: embeddedpostgres.V18,
}

// usualPlaces are where packages put binaries that are not on PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian
	"/usr/pgsql-*/bin",                                   // Red Hat
	"/usr/libexec/postgresql*",                           // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
	"/usr/local/pgsql/bin",                               // make install
}

// binarySource is where binaries come from.
type binarySource struct {
	installed iter.Seq[string] // folders to try, best first
	download  embeddedpostgres.DownloadProvider
}

// thisMachine returns the source for everything but tests.
func thisMachine(ctx context.Context) *binarySource {
	return &binarySource{
		installed: binaryFolders(ctx),
		download:  embeddedpostgres.DownloadProvider{CacheDir: cacheDir(), Client: &http.Client{Timeout: downloadTimeout}},
	}
}

// cacheDir returns where downloads are kept, or "" if the user has no cache folder.
func cacheDir() string {
	if isRoot() {
		return "/var/cache/scheduler" // the account cannot enter root's own cache
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "scheduler")
}

// binaryFolders yields the folders on PATH, then the one that pg_config names, then usualPlaces.
func binaryFolders(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			if filepath.IsAbs(dir) && !yield(dir) {
				return
			}
		}
		out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output()
		if err == nil && !yield(strings.TrimSpace(string(out))) {
			return
		}
		for _, pattern := range usualPlaces {
			dirs, _ := filepath.Glob(pattern)           // it fails only for a malformed pattern
			for _, dir := range slices.Backward(dirs) { // newest first
				if !yield(dir) {
					return
				}
			}
		}
	}
}

// findBinaries returns the folder of a Postgres with this major version, or with any
// that we support if major is 0. It downloads one only if none is installed.
func (s *Server) findBinaries(ctx context.Context, major int) (string, error) {
	from := cmp.Or(s.source, thisMachine(ctx))
	var unfit []string // why each installed Postgres cannot be used
	for dir := range from.installed {
		found, err := s.majorOf(ctx, dir)
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case errors.Is(err, errNotInstalled):
		case err != nil:
			unfit = append(unfit, err.Error())
		case found >= oldestMajor && (major == 0 || found == major):
			return dir, nil
		default:
			unfit = append(unfit, fmt.Sprintf("%s has version %d", dir, found))
		}
	}
	dir, err := s.download(ctx, from.download, cmp.Or(major, downloadMajor))
	if err == nil {
		return dir, nil
	}
	need := fmt.Sprintf("Postgres %d or later is needed", oldestMajor)
	if major != 0 {
		need = fmt.Sprintf("the database in %s needs Postgres %d", s.data(), major)
	}
	slices.Sort(unfit)
	have := cmp.Or(strings.Join(slices.Compact(unfit), ", "), "none is installed")
	return "", fmt.Errorf("%s, but %s, and the download failed (%w); install it with apt-get, dnf or brew, or pass --database-url", need, have, err)
}

var (
	errNotInstalled = errors.New("postgres or initdb is missing")
	versionLine     = lazyregexp.New(`\(PostgreSQL\) (\d+)`)
)

// majorOf returns the major version of the Postgres in dir. It runs it as the
// account, which also shows that the account is able to.
func (s *Server) majorOf(ctx context.Context, dir string) (int, error) {
	for _, program := range []string{"postgres", "initdb"} {
		if _, err := os.Stat(filepath.Join(dir, program)); err != nil {
			return 0, errNotInstalled
		}
	}
	out, err := s.account.prepare(exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version")).CombinedOutput()
	match := versionLine().FindSubmatch(out)
	if err != nil || match == nil {
		cause := cmp.Or(term.Line(strings.TrimSpace(string(out))), fmt.Sprint(err))
		return 0, fmt.Errorf("the postgres in %s does not run as user %d: %s", dir, s.account.uid, cause)
	}
	return strconv.Atoi(string(match[1]))
}

// download returns the folder of a downloaded Postgres, and fetches it unless it
// is cached. The library refuses an archive whose checksum is not the one compiled in.
func (s *Server) download(ctx context.Context, provider embeddedpostgres.DownloadProvider, major int) (string, error) {
	version, ok := downloads[major]
	if !ok {
		return "", fmt.Errorf("there is none of version %d", major)
	}
	request := embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	cached := provider
	cached.Offline = true
	installation, err := cached.Acquire(ctx, request)
	if err != nil {
		s.Log.Info("no fitting Postgres is installed; downloading one", zap.Int("version", major), zap.String("folder", provider.CacheDir))
		installation, err = provider.Acquire(ctx, request)
		if err != nil {
			return "", err
		}
	}
	// Holding the installation would only keep it from being pruned, and nothing prunes this cache.
	if err := installation.Release(); err != nil {
		return "", err
	}
	if isRoot() {
		if err := errors.Join(os.Chmod(provider.CacheDir, 0o755), makeReadable(filepath.Dir(installation.Dir))); err != nil {
			return "", err
		}
	}
	bin := filepath.Join(installation.Dir, "bin")
	_, err = s.majorOf(ctx, bin)
	return bin, err
}

// makeReadable lets the account run what root unpacked, whatever the umask was.
func makeReadable(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if info.Mode()&0o100 != 0 { // a program or a folder
			mode = 0o755
		}
		if mode == info.Mode().Perm() {
			return nil
		}
		return os.Chmod(path, mode)
	})
}
