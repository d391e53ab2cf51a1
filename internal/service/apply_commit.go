package service

import (
	"context"
	"errors"
	"slices"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// commit takes the steps, unless this is a dry run. It returns them, followed by one for each schedule that is pruned.
func (p *applyPlan) commit(ctx context.Context, tx store.Tx) ([]applyStep, error) {
	if err := tx.LockApplying(ctx); err != nil {
		return nil, err
	}
	if err := p.checkFresh(ctx, tx); err != nil {
		return nil, err
	}
	removals, err := p.planRemovals(ctx, tx)
	if err != nil {
		return nil, err
	}

	// The steps are copied, since a transaction that deadlocks is run again.
	steps := slices.Concat(p.steps, removals)
	if p.batch.DryRun {
		return steps, nil
	}
	byChange := map[string][]*applyStep{}
	for i := range steps {
		byChange[steps[i].change] = append(byChange[steps[i].change], &steps[i])
	}
	// Removals go first, since they make room in a session. Updates go last, since a locked schedule is not checked.
	phases := []struct {
		change string
		take   func(context.Context, store.Tx, []*applyStep) error
	}{
		{apitype.Removed, p.remove},
		{apitype.Created, p.create},
		{apitype.Unchanged, p.setSources},
		{apitype.Updated, p.update},
	}
	for _, phase := range phases {
		for chunk := range slices.Chunk(byChange[phase.change], applyChunk) {
			if err := phase.take(ctx, tx, chunk); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}

// checkFresh gives errStale unless each name still has the schedule that the plan was made from.
func (p *applyPlan) checkFresh(ctx context.Context, tx store.Tx) error {
	return eachNamed(ctx, tx, p.names, func(i int, present lifecycle.Record) error {
		if versionOf(&present) != p.steps[i].judged {
			return errStale
		}
		return nil
	})
}

// planRemovals finds what an earlier apply of the source made and this one lacks, if the batch prunes.
func (p *applyPlan) planRemovals(ctx context.Context, tx store.Tx) ([]applyStep, error) {
	if !p.batch.Prune {
		return nil, nil
	}
	made, err := tx.FromSource(ctx, p.batch.Source, agentFilter(p.req.Caller))
	if err != nil {
		return nil, err
	}
	matched := map[int64]bool{}
	for i := range p.steps {
		matched[p.steps[i].judged.key] = true
	}
	shown := p.shown
	var removals []applyStep
	for _, old := range made {
		if matched[old.Key] {
			continue
		}
		step := applyStep{change: apitype.Removed, id: old.ID, name: old.Name, judged: version{key: old.Key}}
		if p.batch.DryRun {
			found, err := tx.Get(ctx, old.ID)
			if err != nil {
				return nil, staleIfGone(err)
			}
			if err := shown.add(&step, found.Spec); err != nil {
				return nil, err
			}
		}
		removals = append(removals, step)
	}
	return removals, nil
}

func (p *applyPlan) remove(ctx context.Context, tx store.Tx, steps []*applyStep) error {
	records, err := lockAll(ctx, tx, steps)
	if err != nil {
		return err
	}
	return remove(ctx, tx, p.req.Caller, records...)
}

func (p *applyPlan) create(ctx context.Context, tx store.Tx, steps []*applyStep) error {
	made := make([]lifecycle.Record, len(steps))
	for i, step := range steps {
		made[i] = lifecycle.New(step.id, step.draft.Edit, p.now)
		made[i].Source = step.source
	}
	err := tx.InsertAll(ctx, made)
	if errors.Is(err, store.ErrNameTaken) {
		return blameTakenName(steps)
	}
	if err != nil {
		return err
	}
	records := make([]*lifecycle.Record, len(steps))
	for i, step := range steps {
		records[i] = &made[i]
		step.saved = versionOf(records[i])
	}
	if err := addTriggers(ctx, tx, steps, records); err != nil {
		return err
	}
	return p.checkQuotas(ctx, tx, steps)
}

// blameTakenName finds the step whose name another agent has. If there is none, the name was taken after the plan was made.
func blameTakenName(steps []*applyStep) error {
	for _, step := range steps {
		if step.nameIsTaken {
			return apitype.AtIndex(step.index, explainNameTaken(store.ErrNameTaken, step.draft.Spec))
		}
	}
	return errStale
}

// addTriggers gives a secret URL to each step that has made a heartbeat. The records are those of the steps.
func addTriggers(ctx context.Context, tx store.Tx, steps []*applyStep, records []*lifecycle.Record) error {
	var heartbeats []*lifecycle.Record
	for i, r := range records {
		if r.Spec.IsHeartbeat() && !steps[i].wasHeartbeat {
			heartbeats = append(heartbeats, r)
		}
	}
	made, err := offerTriggers(ctx, tx, heartbeats...)
	for i, r := range records {
		steps[i].trigger = made[r.Key]
	}
	return err
}

func (p *applyPlan) setSources(ctx context.Context, tx store.Tx, steps []*applyStep) error {
	var changes []store.SourceChange
	for _, step := range steps {
		if step.source != "" {
			changes = append(changes, store.SourceChange{Key: step.judged.key, Source: step.source})
		}
	}
	return tx.SetSources(ctx, changes)
}

// update opens no approval, since a batch that needs one has been refused.
func (p *applyPlan) update(ctx context.Context, tx store.Tx, steps []*applyStep) error {
	records, err := lockAll(ctx, tx, steps)
	if err != nil {
		return err
	}
	edits := make([]lifecycle.Edit, len(steps))
	wasDone := make([]bool, len(steps))
	for i, r := range records {
		if versionOf(r) != steps[i].judged {
			return errStale
		}
		r.Source = sourceAfterMatch(*r, p.batch.Source)
		edits[i] = steps[i].draft.Edit
		wasDone[i] = r.Status == schedule.Done
		steps[i].wasHeartbeat = r.Health.Heartbeat.Exists()
	}
	if err := withdrawApprovals(ctx, tx, p.req.Caller, records, editNotices); err != nil {
		return err
	}
	err = applyEdits(ctx, tx, records, edits)
	if errors.Is(err, store.ErrNameTaken) {
		return errStale // a done schedule was to go on, and a live one of its name has just been made
	}
	if err != nil {
		return err
	}

	if err := addTriggers(ctx, tx, steps, records); err != nil {
		return err
	}

	var revived []*applyStep
	for i, r := range records {
		steps[i].saved = versionOf(r)
		if wasDone[i] && r.Status != schedule.Done {
			revived = append(revived, steps[i])
		}
	}
	return p.checkQuotas(ctx, tx, revived)
}

// checkQuotas is checkQuota for steps that have each added a live schedule. It counts each
// session once, and blames the first step that does not fit.
func (p *applyPlan) checkQuotas(ctx context.Context, tx store.Tx, steps []*applyStep) error {
	room := map[string]int{} // by session, since an agent's schedules are all its own
	for _, step := range steps {
		session := step.name.SessionID
		if _, counted := room[session]; !counted {
			left, err := quotaLeft(ctx, tx, p.req, &step.draft.Spec)
			if err != nil {
				return err
			}
			room[session] = left
		}
		room[session]++
	}
	for _, step := range steps {
		session := step.name.SessionID
		room[session]--
		if room[session] < 0 {
			return apitype.AtIndex(step.index, quotaError(p.req, session))
		}
	}
	return nil
}

func lockAll(ctx context.Context, tx store.Tx, steps []*applyStep) ([]*lifecycle.Record, error) {
	records, err := tx.LockAll(ctx, idsOf(steps))
	return records, staleIfGone(err)
}

func staleIfGone(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return errStale
	}
	return err
}

func idsOf(steps []*applyStep) []string {
	ids := make([]string, len(steps))
	for i, step := range steps {
		ids[i] = step.id
	}
	return ids
}
