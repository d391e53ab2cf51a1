package service

import (
	"context"
	"errors"
	"slices"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/parallel"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// commit takes the steps, unless this is a dry run. It returns them, followed by one for each schedule that is pruned.
// A transaction that deadlocks is run again, so it changes nothing in a step that it does not set afresh each time.
func (p *applyPlan) commit(ctx context.Context, tx store.Tx) ([]*applyStep, error) {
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

	steps := make([]*applyStep, len(p.steps), len(p.steps)+len(removals))
	for i := range p.steps {
		steps[i] = &p.steps[i]
	}
	steps = append(steps, removals...)
	byChange := map[string][]*applyStep{}
	for _, step := range steps {
		byChange[step.change] = append(byChange[step.change], step)
	}
	if err := p.findWaitingEdits(ctx, tx, byChange[apitype.Updated]); err != nil {
		return nil, err
	}
	if p.batch.DryRun {
		return steps, nil
	}
	// Removals go first, since they make room in a session. Updates go last, since a locked schedule is not checked.
	var chunks [][]*applyStep
	for _, change := range []string{apitype.Removed, apitype.Created, apitype.Unchanged, apitype.Updated} {
		chunks = append(chunks, inChunks(byChange[change])...)
	}
	err = parallel.Pipeline(len(chunks), func(i int) (func() error, error) { return p.prepare(ctx, tx, chunks[i]) })
	return steps, err
}

// findWaitingEdits notes which of the operator's updates withdraw an edit that waits for approval.
func (p *applyPlan) findWaitingEdits(ctx context.Context, tx store.Tx, updates []*applyStep) error {
	if !p.req.Caller.Operator {
		return nil
	}
	for steps := range slices.Chunk(updates, writeChunk) {
		open, err := tx.OpenRequests(ctx, idsOf(steps)...)
		if err != nil {
			return err
		}
		for _, step := range steps {
			_, waits := open[step.id]
			step.withdraws = waits && !step.wasPending
		}
	}
	return nil
}

// prepare does what it can for steps of one kind without the database, which is busy with the chunk before. It returns the rest.
func (p *applyPlan) prepare(ctx context.Context, tx store.Tx, steps []*applyStep) (write func() error, err error) {
	switch steps[0].change {
	case apitype.Removed:
		return func() error { return p.remove(ctx, tx, steps) }, nil
	case apitype.Created:
		insertion, err := p.insertion(steps)
		return func() error { return p.create(ctx, tx, steps, insertion) }, err
	case apitype.Updated:
		edits, err := editsOf(steps)
		return func() error { return p.update(ctx, tx, steps, edits) }, err
	}
	return func() error { return p.setSources(ctx, tx, steps) }, nil
}

// inChunks divides steps into those that are written together.
func inChunks(steps []*applyStep) (chunks [][]*applyStep) {
	start, bytes := 0, 0
	for i, step := range steps {
		end := i + 1
		bytes += step.storedBytes
		if end == len(steps) || end-start == writeChunk || bytes >= writeChunkBytes {
			chunks = append(chunks, steps[start:end])
			start, bytes = end, 0
		}
	}
	return chunks
}

// checkFresh gives errStale unless each name still has the schedule that the plan was made from.
func (p *applyPlan) checkFresh(ctx context.Context, tx store.Tx) error {
	for steps := range slices.Chunk(p.steps, writeChunk) {
		present, err := tx.NamedVersions(ctx, namesOf(steps))
		if err != nil {
			return err
		}
		for i, version := range present {
			if version != steps[i].judged {
				return errStale
			}
		}
	}
	return nil
}

// planRemovals finds what an earlier apply of the source made and this one lacks, if the batch prunes.
func (p *applyPlan) planRemovals(ctx context.Context, tx store.Tx) ([]*applyStep, error) {
	if !p.batch.Prune {
		return nil, nil
	}
	made, err := tx.FromSource(ctx, p.batch.Source, agentFilter(p.req.Caller))
	if err != nil {
		return nil, err
	}
	matched := map[int64]bool{}
	for i := range p.steps {
		matched[p.steps[i].judged.Key] = true
	}
	var shown shownBytes
	shown.Store(p.shown.Load())
	var removals []*applyStep
	for _, old := range made {
		if matched[old.Key] {
			continue
		}
		step := &applyStep{change: apitype.Removed, id: old.ID, name: old.Name, judged: store.Version{Key: old.Key}}
		step.storedBytes = writeChunkBytes / readChunk // its size is not known
		if p.batch.DryRun {
			found, err := tx.Get(ctx, old.ID)
			if err != nil {
				return nil, staleIfGone(err)
			}
			if err := shown.add(step, found.Spec); err != nil {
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

func (p *applyPlan) insertion(steps []*applyStep) (store.Insertion, error) {
	edits, err := editsOf(steps)
	if err != nil {
		return store.Insertion{}, err
	}
	records := make([]*lifecycle.Record, len(steps))
	for i, step := range steps {
		records[i] = new(lifecycle.New(step.id, edits[i], p.now))
		records[i].Source = step.source
	}
	return store.NewInsertion(records), nil
}

func (p *applyPlan) create(ctx context.Context, tx store.Tx, steps []*applyStep, insertion store.Insertion) error {
	records := insertion.Records
	err := tx.InsertAll(ctx, insertion)
	if errors.Is(err, store.ErrNameTaken) {
		return blameTakenName(steps)
	}
	if err != nil {
		return err
	}
	for i, step := range steps {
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
			return apitype.AtIndex(step.index, explainNameTaken(store.ErrNameTaken, schedule.Spec{Name: step.name.Name, SessionID: step.name.SessionID}))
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
	keysOf := map[string][]int64{}
	for _, step := range steps {
		if step.source != "" {
			keysOf[step.source] = append(keysOf[step.source], step.judged.Key)
		}
	}
	for source, keys := range keysOf {
		if err := tx.SetSource(ctx, source, keys); err != nil {
			return err
		}
	}
	return nil
}

// update opens no approval, since a batch that needs one has been refused.
func (p *applyPlan) update(ctx context.Context, tx store.Tx, steps []*applyStep, edits []lifecycle.Edit) error {
	records, err := lockAll(ctx, tx, steps)
	if err != nil {
		return err
	}
	wasDone := make([]bool, len(steps))
	for i, r := range records {
		if versionOf(r) != steps[i].judged {
			return errStale
		}
		r.Source = sourceAfterMatch(r, p.batch.Source)
		wasDone[i] = r.Status == schedule.Done
		steps[i].wasHeartbeat = r.Health.Heartbeat.Exists()
	}
	if err := withdrawForEdits(ctx, tx, p.req.Caller, records, edits); err != nil {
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
			left, err := quotaLeft(ctx, tx, p.req, &schedule.Spec{SessionID: session, Agent: p.req.Caller.Agent})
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
