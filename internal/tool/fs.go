package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/schedule"
)

type pathArgs struct {
	Path string `json:"path" suggest:"file,filePath,filename"`
}

func fsTools() []condition.Tool {
	schema := func(name string) json.RawMessage {
		return fmt.Appendf(nil, `{"type":"object","properties":{%[1]q:{"type":"string","description":`+
			`"Absolute, or relative to the schedule's directory."}},"required":[%[1]q],"additionalProperties":false}`, name)
	}
	return []condition.Tool{
		&builtin[globArgs]{main: "pattern", call: glob, info: condition.ToolInfo{
			Name: "fs.glob", Arguments: schema("pattern"), Returns: "the paths, sorted",
			Description: "List the paths that match a pattern with *, ?, **, [a-z] and {a,b}.",
		}},
		&builtin[pathArgs]{main: "path", call: read, info: condition.ToolInfo{
			Name: "fs.read", Arguments: schema("path"), Returns: "the text",
			Description: "Read a text file. A missing file throws.",
		}},
		&builtin[pathArgs]{main: "path", call: stat, info: condition.ToolInfo{
			Name: "fs.stat", Arguments: schema("path"), Returns: "{exists, size, modifiedAt, type}",
			Description: "Describe a file or folder. A missing one gives {exists: false}.",
		}},
	}
}

// permitted returns the real path, once the gate has permitted it.
func (a pathArgs) permitted(gate *condition.Gate) (string, error) {
	if a.Path == "" {
		return "", required("path", "logs/app.log")
	}
	path, err := gate.Resolve(a.Path)
	if err != nil {
		return "", err
	}
	return path, gate.Permit(path)
}

func read(_ context.Context, gate *condition.Gate, args pathArgs) (condition.Result, error) {
	path, err := args.permitted(gate)
	if err != nil {
		return condition.Result{}, err
	}
	raw, err := ReadFile(path)
	if err != nil {
		return condition.Result{}, fmt.Errorf("%q: %w", path, err)
	}
	text, err := decodeText(raw, "")
	return condition.Result{Value: text, Summary: strconv.Itoa(len(text)) + " bytes"}, err
}

type fileInfo struct {
	Exists     bool          `json:"exists"`
	Size       int64         `json:"size"`
	ModifiedAt schedule.Time `json:"modifiedAt"`
	Type       string        `json:"type"`
}

func stat(_ context.Context, gate *condition.Gate, args pathArgs) (condition.Result, error) {
	path, err := args.permitted(gate)
	if err != nil {
		return condition.Result{}, err
	}
	st, err := statReal(path)
	if missing(err) {
		return condition.Result{Value: json.RawMessage(`{"exists":false}`), Summary: "missing"}, nil
	}
	if err != nil {
		return condition.Result{}, fmt.Errorf("%q: %w", path, err)
	}
	info := fileInfo{Exists: true, Size: st.Size, ModifiedAt: schedule.Time{Time: time.Unix(st.Mtim.Unix())}, Type: "other"}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Type = "file"
	case unix.S_IFDIR:
		info.Type = "directory"
	}
	return condition.Result{Value: info, Summary: info.Type + ", " + strconv.FormatInt(info.Size, 10) + " bytes"}, nil
}

func missing(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }
