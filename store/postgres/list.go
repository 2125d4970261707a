package postgres

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/store"
)

// List implements store.Store.
func (s *Store) List(ctx context.Context, query store.Query) (page store.Page, err error) {
	place, runID, err := readCursor(query.After)
	if err != nil {
		return page, err
	}
	limit := min(max(query.Limit, 1), math.MaxInt32)
	args := pgx.NamedArgs{"place": place, "id": runID, "limit": limit + 1, "workflow": digest(query.WorkflowID), "phases": store.Phases()}
	if query.Phase != "" {
		args["phases"] = []string{asText(string(query.Phase))}
	}
	err = s.do(ctx, func(ctx context.Context, _ bool) (err error) {
		rows, _ := s.pool.Query(ctx, listing(query), args)
		page.Runs, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (run record.Summary, err error) {
			var summary []byte
			if err := row.Scan(&summary); err != nil {
				return run, err
			}
			return run, json.Unmarshal(summary, &run)
		})
		return err
	})
	if len(page.Runs) > limit {
		page.Runs = page.Runs[:limit]
		last := page.Runs[limit-1]
		page.Next = base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", -last.UpdatedAt.UnixMilli(), last.ID))
	}
	return page, err
}

// listing reads a page of each phase along an index, and merges those.
func listing(query store.Query) string {
	page := ` AND (place, id) > (@place, @id) ORDER BY place, id LIMIT @limit`
	if query.WorkflowID != "" {
		page = ` AND workflow = @workflow` + page
	}
	if query.Unfinished {
		return `SELECT summary FROM realm.runs WHERE unfinished` + page
	}
	return `SELECT summary FROM unnest(@phases::text[]) wanted,
		LATERAL (SELECT place, id, summary FROM realm.runs WHERE phase = wanted` + page + `) runs ORDER BY place, id LIMIT @limit`
}

func readCursor(cursor string) (place int64, runID string, err error) {
	if cursor == "" {
		return math.MinInt64, "", nil
	}
	text, undecoded := base64.RawURLEncoding.DecodeString(cursor)
	number, runID, _ := strings.Cut(string(text), " ")
	if place, err = strconv.ParseInt(number, 10, 64); err != nil || undecoded != nil || runID == "" {
		return 0, "", store.ErrBadCursor
	}
	return place, asText(runID), nil
}
