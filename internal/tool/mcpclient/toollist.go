package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// maxTools bounds a server's tools, and the pages of its list.
const maxTools = 10_000

var (
	// unusableInName matches the characters that become "_" in the name that scripts use.
	unusableInName = lazyregexp.New(`[^A-Za-z0-9_-]`)
	// withheldName matches the tools that schedule work or open terminals, under any prefix that a proxy adds.
	withheldName = lazyregexp.New(`(?i)(^|_)((schedule_(create|track|try|list|update|pause|resume|delete|tools|followup)|list_followups|cancel_followup)$|pty_)`)
)

// listTools reads every page of the server's tools, and returns them by the name that scripts use.
func (s *session) listTools(ctx context.Context) (map[string]*tool, error) {
	// Only stopping the link interrupts a write to a server that has stopped reading.
	unwatch := context.AfterFunc(ctx, s.beginStop)
	defer unwatch()

	tools := map[string]*tool{}
	seenCursors := map[string]bool{}
	cursor := ""
	for !seenCursors[cursor] {
		seenCursors[cursor] = true
		page, err := s.client.Load().ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, remote := range page.Tools {
			s.server.addTool(tools, remote)
		}
		if len(tools) > maxTools || len(seenCursors) > maxTools {
			return nil, fmt.Errorf("it has more than %d tools or pages", maxTools)
		}
		cursor = page.NextCursor
		if cursor == "" {
			return tools, nil
		}
	}
	return nil, errors.New("its pages go round in a circle")
}

// addTool adds a tool to tools, unless it is withheld or another has a better claim to its name.
func (s *Server) addTool(tools map[string]*tool, remote *mcp.Tool) {
	if remote == nil || remote.Name == "" {
		return
	}
	name := unusableInName().ReplaceAllString(remote.Name, "_")
	if withheldName().MatchString(strings.ReplaceAll(name, "-", "_")) {
		return
	}
	if existing, ok := tools[name]; ok {
		s.options.Log.Warn("two tools come to the same name, so one is left out", zap.String("tool", s.options.Mask(name)))
		if existing.keepsNameAgainst(remote.Name) {
			return
		}
	}
	tools[name] = &tool{
		server:      s,
		name:        name,
		remoteName:  remote.Name,
		description: cmp.Or(remote.Description, remote.Title),
		schema:      inputSchema(remote),
	}
}

// keepsNameAgainst settles a clash of names in a way that does not depend on the order of the list.
// A tool whose name needed no change wins, and otherwise the first in alphabetical order.
func (t *tool) keepsNameAgainst(rivalRemoteName string) bool {
	switch t.name {
	case t.remoteName:
		return true
	case rivalRemoteName:
		return false
	}
	return t.remoteName < rivalRemoteName
}

// inputSchema returns the tool's schema, or one for any object if it has none that we can use.
func inputSchema(remote *mcp.Tool) json.RawMessage {
	schema, err := json.Marshal(remote.InputSchema)
	if err != nil || schema[0] != '{' {
		return json.RawMessage(`{"type":"object"}`)
	}
	return schema
}
