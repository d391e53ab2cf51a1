package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"github.com/scheduler/scheduler/condition"
)

const maxMCPTools = 10_000

var (
	unusable = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	// withheld matches the tools that schedule work or open terminals, under any prefix that a proxy adds.
	withheld = regexp.MustCompile(`(?i)(^|_)((schedule_(create|try|list|update|pause|resume|delete|tools|followup)|list_followups|cancel_followup)$|pty_)`)
)

// mcpTool is a tool of an MCP server.
type mcpTool struct {
	server      *mcpServer
	name        string // as scripts write it
	remote      string // as the server does
	description string
	schema      json.RawMessage
}

// listInto reads every page of the session's tools.
func (s *mcpServer) listInto(ctx context.Context, c *catalog) error {
	defer context.AfterFunc(ctx, c.session.retire)() // frees a write to a server that has stopped reading
	c.changes, c.tools = c.session.changes.Load(), map[string]*mcpTool{}
	client := c.session.client.Load()
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		page, err := client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return err
		}
		for _, t := range page.Tools {
			s.offer(c.tools, t)
		}
		if len(c.tools) > maxMCPTools || len(seen) > maxMCPTools {
			return fmt.Errorf("it has more than %d tools or pages", maxMCPTools)
		}
		if cursor = page.NextCursor; cursor == "" {
			return nil
		}
	}
	return errors.New("its pages go round in a circle")
}

func (s *mcpServer) offer(tools map[string]*mcpTool, t *mcp.Tool) {
	if t == nil || t.Name == "" {
		return
	}
	name := unusable.ReplaceAllString(t.Name, "_")
	if withheld.MatchString(strings.ReplaceAll(name, "-", "_")) {
		return
	}
	if other := tools[name]; other != nil {
		s.log.Warn("two tools come to the same name, so one is left out", zap.String("tool", s.box.masker().Message(name)))
		if other.remote == name || t.Name != name && other.remote < t.Name { // the same one wins in any order
			return
		}
	}
	schema, err := json.Marshal(t.InputSchema)
	if err != nil || schema[0] != '{' {
		schema = []byte(`{"type":"object"}`)
	}
	tools[name] = &mcpTool{server: s, name: name, remote: t.Name, description: cmp.Or(t.Description, t.Title), schema: schema}
}

func (t *mcpTool) Info() condition.ToolInfo {
	info := condition.ToolInfo{Name: t.server.name + "." + t.name, Description: t.description, Arguments: t.schema}
	if t.remote != "" {
		info.Returns = "its structured content, else its text, parsed if it is JSON"
	}
	return info
}

func (t *mcpTool) arguments(raw json.RawMessage) (json.RawMessage, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return json.RawMessage("{}"), nil
	}
	if raw[0] == '{' {
		return raw, nil
	}
	var schema struct {
		Required []string `json:"required"`
	}
	if raw[0] == '"' && json.Unmarshal(t.schema, &schema) == nil && len(schema.Required) == 1 {
		return json.Marshal(map[string]json.RawMessage{schema.Required[0]: raw})
	}
	return nil, fmt.Errorf("the argument is %.60s; pass an object with the fields that `scheduler tools` shows", raw)
}

func (t *mcpTool) Call(ctx context.Context, _ *condition.Gate, raw json.RawMessage) (condition.Result, error) {
	args, err := t.arguments(raw)
	if err != nil {
		return condition.Result{}, err
	}
	for first := true; ; first = false {
		c, err := t.server.ready(ctx, t.server.patience.maxAge)
		if err != nil {
			return condition.Result{}, err
		}
		ctx, sent := track(ctx)
		result, err := c.session.call(ctx, &mcp.CallToolParams{Name: t.remote, Arguments: args})
		switch {
		case err == nil:
			return mcpResult(result)
		case ctx.Err() != nil:
			return condition.Result{}, ctx.Err()
		case sent.tooLarge.Load():
			return condition.Result{}, condition.ErrTooLarge
		case t.server.spec.URL != "" && first && (sent.refused.Load() || !sent.begun.Load()):
			c.session.retire() // the session is gone, and the call has certainly not run
		default:
			return condition.Result{}, c.session.failure(err)
		}
	}
}

// failure words the error of a call that is not repeated.
func (s *mcpSession) failure(err error) error {
	if _, ok := errors.AsType[*condition.UnreachableError](err); ok {
		return s.server.unavailable(s.link.explain(err))
	}
	if s.server.life.Err() != nil {
		return s.server.unavailable(errStopped)
	}
	if s.server.spec.URL == "" {
		if s.alive() && !brokenPipe(err) && !errors.Is(err, condition.ErrTooLarge) {
			return err // the server's own answer
		}
		s.retire()
		within(s.stopped) // for its exit status and last words
	}
	return fmt.Errorf("the MCP server %s gave no result, and the call may have run: %w", s.server.name, s.link.explain(err))
}

func mcpResult(r *mcp.CallToolResult) (condition.Result, error) {
	var parts []string
	for _, content := range r.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.EmbeddedResource:
			if c.Resource != nil && c.Resource.Text != "" {
				parts = append(parts, c.Resource.Text)
			}
		}
	}
	text := strings.Join(parts, "\n")
	structured, _ := r.StructuredContent.(string) // as keepStructured left it
	var value any
	size := len(cmp.Or(structured, text))
	switch {
	case r.NeedsInput():
		return condition.Result{}, errors.New("it asks for input, and nobody attends a check; pass what it needs as arguments")
	case r.IsError:
		return condition.Result{}, fmt.Errorf("%.4000s", cmp.Or(text, structured, "it failed and gave no reason"))
	case size > condition.MaxResult:
		return condition.Result{}, condition.ErrTooLarge
	case structured != "":
		value = json.RawMessage(structured)
	case json.Valid([]byte(text)):
		value = json.RawMessage(bytes.TrimSpace([]byte(text)))
	case len(parts) > 0:
		value = text
	}
	return condition.Result{Value: value, Summary: strconv.Itoa(size) + " bytes"}, nil
}
