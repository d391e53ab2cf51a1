package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/scheduler/scheduler/internal/engine"
)

const signInLinksPath = "/v1/sign-in-links"

// ServeSignInLinks adds the route by which the operator gets a link to the page.
func (h *Handler) ServeSignInLinks(newLink func(context.Context) (path string, err error)) {
	register(h, route{
		id: "createSignInLink", method: http.MethodPost, path: signInLinksPath, status: http.StatusCreated,
		summary: "Make a link that signs one browser in to the page, as the operator",
	}, func(ctx context.Context, req request, _ *struct{}) (*reply[secretPath], error) {
		if !req.caller.Operator {
			return nil, &engine.Error{Code: engine.Forbidden, Message: "the page can approve, so only the operator may sign in; use the operator's token"}
		}
		path, err := newLink(ctx)
		return answer(secretPath{path}, err)
	})
}

// SignInLink returns a URL that signs one browser in to the page.
func (c Client) SignInLink(ctx context.Context) (string, error) {
	return c.secretURL(ctx, signInLinksPath)
}

func (c Client) secretURL(ctx context.Context, route string) (string, error) {
	made, err := call[secretPath](ctx, c, http.MethodPost, route, nil, nil)
	if err != nil {
		return "", err
	}
	return strings.TrimRight(c.URL, "/") + made.Path, nil
}
