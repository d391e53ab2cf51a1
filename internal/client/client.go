// Package client calls the HTTP API of a server. The commands and the tools for
// agents reach a server only through it.
//
// It follows no redirect. It repeats only a request whose token has been replaced, which the server
// has not carried out, and the creation of a schedule, which the server carries out once.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	quickjson "github.com/segmentio/encoding/json"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/datadir"
)

const (
	applyPath       = "/v1/apply"
	approvalsPath   = "/v1/approvals"
	callerPath      = "/v1/caller"
	doctorPath      = "/v1/doctor"
	exportPath      = "/v1/export"
	savedPath       = "/v1/permissions/saved"
	signInLinksPath = "/v1/sign-in-links"
)

// pageSize is what the client asks for when it wants everything.
const pageSize = 1000

// Client calls a server. Its errors are an [*apitype.Error] if the server refused and
// an [*Unreachable] if no whole answer came.
type Client struct {
	URL   string
	Token string
	// DataDir is set if Token is the operator's from that folder. It is read again when the server refuses it.
	DataDir string
	// Transport carries the requests. Nil means the network.
	Transport http.RoundTripper

	idempotencyKey string // set on the copy that makes one request and its repeats
}

// Unreachable means that no server answered. The request may have been carried
// out all the same, if the connection broke afterwards.
type Unreachable struct {
	URL string
	Err error
}

func (u *Unreachable) Error() string { return fmt.Sprintf("no server answers at %s: %v", u.URL, u.Err) }
func (u *Unreachable) Unwrap() error { return u.Err }

func approvalPath(id string) string   { return approvalsPath + "/" + segment(id) }
func schedulePath(id string) string   { return "/v1/schedules/" + segment(id) }
func sessionPath(id string) string    { return "/v1/sessions/" + segment(id) }
func inboxPath(session string) string { return sessionPath(session) + "/inbox" }

// segment escapes dots too, so that ".." stays a name.
func segment(s string) string { return strings.ReplaceAll(url.PathEscape(s), ".", "%2E") }

func consentQuery(consent apitype.Consent) url.Values {
	query := waitQuery(consent.Wait)
	if consent.Approve {
		query.Set("approve", "true")
	}
	if consent.NoPending {
		query.Set("pending", "false")
	}
	if consent.Hosted {
		query.Set("host", apitype.OpencodeHost)
	}
	return query
}

func waitQuery(wait time.Duration) url.Values {
	if wait < time.Millisecond {
		return url.Values{}
	}
	return url.Values{"wait": {fmt.Sprintf("%dms", wait.Milliseconds())}}
}

// collect reads pages until it has limit items. A zero limit means all.
func collect[T any](ctx context.Context, c Client, path string, query url.Values, limit int) ([]T, error) {
	var pages [][]T
	count := 0
	for {
		size := pageSize
		if limit > 0 {
			size = min(size, limit-count)
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := call[apitype.Page[T]](ctx, c, http.MethodGet, path, query, nil)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page.Items)
		count += len(page.Items)
		if page.NextCursor == "" || limit > 0 && count >= limit {
			break
		}
		query.Set("cursor", page.NextCursor)
	}
	items := make([]T, 0, count)
	for _, page := range pages {
		items = append(items, page...)
	}
	return items, nil
}

// httpClient follows no redirect: one would turn a POST into a GET that seems to succeed.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// call makes a request, and decodes the reply as a T.
func call[T any](ctx context.Context, c Client, method, path string, query url.Values, body any) (T, error) {
	reply, err := c.send(ctx, method, path, query, body)
	return decode[T](c, reply, err, json.Unmarshal)
}

// callInBulk is [call] for replies about very many schedules, which encoding/json takes four times as long to decode.
func callInBulk[T any](ctx context.Context, c Client, method, path string, query url.Values, body any) (T, error) {
	reply, err := c.send(ctx, method, path, query, body)
	return decode[T](c, reply, err, quickjson.Unmarshal)
}

// decode takes the results of [Client.send].
func decode[T any](c Client, reply []byte, sendErr error, unmarshal func([]byte, any) error) (result T, err error) {
	if sendErr != nil || reply == nil {
		return result, sendErr
	}
	if err := unmarshal(reply, &result); err != nil {
		return result, fmt.Errorf("read the answer from %s: %w", c.URL, err)
	}
	return result, nil
}

// send makes a request, and returns the reply's body. That is nil if the status is 204.
func (c Client) send(ctx context.Context, method, path string, query url.Values, body any) ([]byte, error) {
	reply, err := c.sendOnce(ctx, method, path, query, body)
	if c.DataDir == "" || apitype.CodeOf(err) != apitype.Unauthorized {
		return reply, err
	}
	stored, _ := datadir.Read(c.DataDir, datadir.TokenFile) // without another token, the refusal stands
	if stored == "" || stored == c.Token {
		return reply, err
	}
	c.Token = stored
	return c.sendOnce(ctx, method, path, query, body)
}

func (c Client) sendOnce(ctx context.Context, method, path string, query url.Values, body any) (reply []byte, err error) {
	var payload bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&payload)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, fmt.Errorf("encode the request: %w", err)
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, &payload)
	if err != nil {
		return nil, fmt.Errorf("address the server: %w", err)
	}
	req.URL.RawQuery = query.Encode()
	req.Header.Set("Authorization", "Bearer "+c.Token)
	req.Header.Set("Content-Type", "application/json")
	if c.idempotencyKey != "" {
		req.Header.Set(apitype.IdempotencyHeader, c.idempotencyKey)
		req.GetBody = nil // or the transport would repeat it unseen, and a lost reply could pass for a refused connection
	}

	status, text, err := c.exchange(req)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return nil, &Unreachable{URL: c.URL, Err: err}
	case status >= http.StatusMultipleChoices:
		return nil, c.refusal(status, text)
	case status == http.StatusNoContent:
		return nil, nil
	}
	return text, nil
}

func (c Client) exchange(req *http.Request) (status int, body []byte, err error) {
	sender := *httpClient
	sender.Transport = c.Transport
	resp, err := sender.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err = io.ReadAll(resp.Body)
	return resp.StatusCode, body, err
}

// refusal reads the reply to a request that failed. It may come from a proxy, and so have no code or not be JSON.
func (c Client) refusal(status int, body []byte) *apitype.Error {
	var problem apitype.Error
	if json.Unmarshal(body, &problem) != nil || problem.Detail == "" {
		problem = apitype.Error{
			Title:  http.StatusText(status),
			Detail: fmt.Sprintf("%s answered %d %s; is that a scheduler's address?", c.URL, status, http.StatusText(status)),
		}
	}
	problem.Status = status
	problem.Code = cmp.Or(problem.Code, apitype.CodeOfStatus(status))
	return &problem
}
