package target

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/scheduler/scheduler/internal/config"
	"github.com/scheduler/scheduler/internal/mask"
	"github.com/scheduler/scheduler/internal/outbound"
	"github.com/scheduler/scheduler/internal/term"
)

const (
	maxReply      = 64 << 10 // bytes of a reply that are read
	maxExcerpt    = 200      // characters of it that an error shows
	maxRetryAfter = 24 * time.Hour
	minSecret     = 4 // masking anything shorter would only garble the excerpt
)

type webhook struct {
	url     string
	origin  string // all of the URL that an error may show
	format  string
	headers http.Header
	signer  *standardwebhooks.Webhook // nil without a secret
	timeout time.Duration
	client  *http.Client
	mask    *mask.Masker
}

func newWebhook(t config.Target) (*webhook, error) {
	u, err := url.Parse(t.URL)
	if err != nil {
		return nil, errors.New("the url is not valid") // err quotes it
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	transport.MaxResponseHeaderBytes = maxReply
	roots, _ := outbound.Roots() // the tools log what was left out
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	w := &webhook{
		url:     t.URL,
		format:  t.Format,
		origin:  u.Scheme + "://" + u.Host,
		headers: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"scheduler"}},
		timeout: cmp.Or(t.Timeout, config.DefaultWebhookTimeout),
		mask:    masker(u, t),
		client: &http.Client{
			Transport: transport,
			// Following would turn the POST into a GET, whose 200 loses the wake.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	switch t.Format {
	case config.Discord:
		w.url = confirmed(*u)
	case config.Ntfy:
		w.headers.Set("Content-Type", "text/plain; charset=utf-8")
	}
	for name, value := range t.Headers {
		w.headers.Set(name, value)
	}
	w.signer, err = t.Signer()
	return w, err
}

func (w *webhook) Deliver(ctx context.Context, d Delivery) error {
	ctx, cancel := context.WithTimeoutCause(ctx, w.timeout, fmt.Errorf("no answer within %s", w.timeout))
	defer cancel()
	req, err := w.request(ctx, d)
	if err != nil {
		return w.failed(ctx, err)
	}
	res, err := w.client.Do(req)
	if err != nil {
		return w.failed(ctx, err)
	}
	defer res.Body.Close()
	// The status is the answer. The body is read to quote it and to keep the
	// connection, neither of which is worth a long wait.
	defer time.AfterFunc(time.Second, cancel).Stop()
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxReply))
	if res.StatusCode/100 == 2 {
		return nil
	}
	problem := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", w.origin, res.StatusCode, http.StatusText(res.StatusCode)))
	if res.StatusCode/100 == 3 {
		problem += "; redirects are not followed, so set the target's url to the final address"
	} else if excerpt := excerpt(w.mask, string(body)); excerpt != "" {
		problem += ": " + excerpt
	}
	return &Error{
		Err:        errors.New(problem),
		RetryAfter: retryAfter(res.Header, time.Now()),
		Pause:      res.StatusCode == http.StatusGone,
	}
}

func (w *webhook) request(ctx context.Context, d Delivery) (*http.Request, error) {
	body, err := payload(w.format, d.Wake)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	req.Header = w.headers.Clone()
	if w.format == config.Ntfy && req.Header.Get("Title") == "" {
		req.Header.Set("Title", ntfyTitle(d.Wake))
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	req.Header.Set(standardwebhooks.HeaderWebhookID, d.Wake.ID)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if w.signer != nil {
		signature, err := w.signer.Sign(d.Wake.ID, now, body)
		if err != nil {
			return nil, err
		}
		req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	return req, nil
}

func (w *webhook) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("POST to %s: %w", w.origin, context.Cause(ctx))
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	// The rest can still quote a malformed reply, which can echo the request.
	return fmt.Errorf("POST to %s: %s", w.origin, excerpt(w.mask, err.Error()))
}

func excerpt(m *mask.Masker, text string) string {
	text = strings.Join(strings.Fields(m.Text(text)), " ")
	if runes := []rune(text); len(runes) > maxExcerpt {
		text = string(runes[:maxExcerpt]) + "…"
	}
	return term.Line(text)
}

// retryAfter is capped, to keep a wrong value from burying a wake.
func retryAfter(h http.Header, now time.Time) time.Duration {
	return min(outbound.RetryAfter(h, now), maxRetryAfter)
}

// masker hides what a receiver may echo: many quote the path in a 404.
func masker(u *url.URL, t config.Target) *mask.Masker {
	password, _ := u.User.Password()
	secrets := []string{t.Secret, u.User.Username(), password, u.RequestURI(), u.RawQuery}
	secrets = append(secrets, strings.Split(u.Path+"/"+u.EscapedPath(), "/")...)
	secrets = append(secrets, strings.FieldsFunc(u.RawQuery, func(r rune) bool { return r == '&' || r == '=' })...)
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	for _, value := range t.Headers {
		secrets = append(append(secrets, value), strings.Fields(value)...)
	}
	return mask.New(slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecret }))
}
