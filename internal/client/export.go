package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/scheduler/scheduler/internal/apitype"
)

// Export reads all the schedules with the filter's labels and session, and hands each page to use.
func (c Client) Export(ctx context.Context, f apitype.Filter, use func([]apitype.Exported)) error {
	path := exportPath
	query := selectionQuery(f)
	query.Set("limit", strconv.Itoa(pageSize))
	for {
		page, err := callInBulk[apitype.Page[apitype.Exported]](ctx, c, http.MethodGet, path, query, nil)
		if path == exportPath && apitype.CodeOf(err) == apitype.NotFound {
			path = "/v1/schedules" // An older server has only this list, which has the same fields and cursors.
			continue
		}
		if err != nil {
			return err
		}
		use(page.Items)
		if page.NextCursor == "" {
			return nil
		}
		query.Set("cursor", page.NextCursor)
	}
}
